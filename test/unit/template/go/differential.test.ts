import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { GENERATED } from '../../../../src/template/go/functions/generated.ts';
import { FUNCTIONS } from '../../../../src/template/go/functions/library.ts';
import { Lexer } from '../../../../src/template/go/syntax/lexer.ts';
import { CALLS, ERRORS, LANGUAGE } from './cases.ts';
import { GENERATORS } from './generate.ts';
import { disagreements, helm, ours } from './helm.ts';

const seed = Number(process.env.SEED ?? 1);

function wordsOf(template) {
  const lexer = new Lexer(template);
  const words = [];
  for (let token = lexer.next(); token.kind !== 'end of template'; token = lexer.next()) {
    if (token.kind === 'word') words.push(token.text);
  }
  return words;
}

describe('the same output as helm template', () => {
  test('for each construct', async () => expect(await disagreements(LANGUAGE)).toEqual([]));

  test('for each function', async () => expect(await disagreements(CALLS)).toEqual([]));

  test('for buildCustomCert', async () => {
    const [pair] = await helm(['{{ with genCA "test" 1 }}"{{ b64enc .Cert }}" "{{ b64enc .Key }}"{{ end }}']);
    expect(await disagreements([`{{ with buildCustomCert ${pair} }}{{ .Cert }}{{ .Key }}{{ end }}`])).toEqual([]);
  });

  test('with no function left out', () => {
    const called = new Set([...LANGUAGE, ...CALLS].flatMap(wordsOf));
    // No value can be called, so `call` is among the errors; `buildCustomCert` is tested above.
    // The others are ours, which Helm lacks, or give random values.
    expect([...FUNCTIONS.keys()].filter((name) => !called.has(name))).toEqual([
      'call',
      'reject',
      'mustLookup',
      'lookupAll',
      'contentSize',
      'slug',
      'before',
      'buildCustomCert',
      ...Object.keys(GENERATED),
    ]);
  });

  test.each(Object.keys(GENERATORS))('for generated %s', async (name) => {
    expect(await disagreements(fc.sample(GENERATORS[name], { seed, numRuns: 400 }))).toEqual([]);
  });
});

// Helm stops at the first error, so each of these needs a run of its own.
test.concurrent.each(ERRORS)('%s fails as in Helm', async (template) => {
  expect(ours(template)).toMatchObject({ line: 1 });
  await expect(helm([template])).rejects.toThrow(/error calling tpl|execution error/);
});
