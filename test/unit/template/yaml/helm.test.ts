import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { YamlError } from '../../../../src/template/yaml/error.ts';
import { readYaml } from '../../../../src/template/yaml/read.ts';
import { writeYaml } from '../../../../src/template/yaml/write.ts';
import { toolPath } from '../../../support/tools.ts';

const helm = await toolPath('helm');

/** Helm's fromYaml is the parser that Kubernetes uses. */
function readByHelm(texts) {
  const chart = mkdtempSync(join(tmpdir(), 'nco-yaml-'));
  try {
    mkdirSync(join(chart, 'templates'));
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: oracle\nversion: 0.1.0\n');
    writeFileSync(join(chart, 'texts'), texts.map((text) => Buffer.from(text).toString('base64')).join(','));
    const each =
      '{{ range splitList "," (.Files.Get "texts") }}\n# ={{ b64dec . | fromYaml | toJson | b64enc }}{{ end }}';
    writeFileSync(join(chart, 'templates/out.yaml'), `a: b${each}`);
    const output = execFileSync(helm, ['template', chart], { encoding: 'utf8', maxBuffer: 2 ** 26 });
    const values = [...output.matchAll(/^# =(.*)$/gm)].map(([, json]) =>
      JSON.parse(Buffer.from(json, 'base64').toString()),
    );
    expect(values).toHaveLength(texts.length);
    return values.map((value) => (value.Error ? 'error' : value));
  } finally {
    rmSync(chart, { recursive: true });
  }
}

function readByUs(text) {
  try {
    return readYaml(text)[0];
  } catch (error) {
    if (error instanceof YamlError) return 'error';
    throw error;
  }
}

function differences(texts) {
  const canonical = (value) =>
    JSON.stringify(value, (_, v) => (v?.constructor === Object ? Object.entries(v).sort() : v));
  return readByHelm(texts)
    .map((theirs, i) => ({ text: texts[i], theirs, ours: readByUs(texts[i]) }))
    .filter(({ theirs, ours }) => canonical(theirs) !== canonical(ours));
}

const joined = (parts, maxLength) => fc.string({ unit: fc.constantFrom(...parts), minLength: 1, maxLength });

test('unquoted scalars get the types that Kubernetes gives them', () => {
  const words = 'y n yes no on off true false null nan inf'.split(' ');
  const cased = words.flatMap((word) => [
    word,
    word.toUpperCase(),
    word[0].toUpperCase() + word.slice(1),
    word[0] + word.slice(1).toUpperCase(),
  ]);
  const edges =
    '~ = << 0x 0b-1 0B11 0O17 1e308 1e309 9223372036854775808 0xFFFFFFFFFFFFFFFF 0x10000000000000000 -0x8000000000000000 2001-12-14t21:59:43.10-05:00 190:20:30 1.2.3 10Gi 100m';
  const numeric = joined([...'0000112789__..eE+-xob:fA', '0x', '0o', '0b'], 6);
  const scalars = [
    ...cased.flatMap((word) => [word, `.${word}`, `-.${word}`]),
    ...edges.split(' '),
    ...fc.sample(numeric, { seed: 1, numRuns: 8000 }),
  ];
  expect(differences([...new Set(scalars)].map((scalar) => `a: ${scalar}\n`))).toEqual([]);
});

test('other forms are read as Kubernetes reads them', () => {
  const texts = [
    'a:\n  b: "x\ny"\n  c: [\n1,\n{d: e}\n]\n',
    'a: "x"#c\nb: \'y\'#c\nc: [z]#c\n',
    String.raw`a: "it\'s \x41 \u00e9 \e \N"`,
    'a: 1\n<<: {a: 2, b: 2}\nb: 3\n',
    '<<: [{a: 1}, {a: 2, b: 2}]\n',
    '"<<": {a: 1}\n',
    '<<: 1\n',
    'a: !!binary aGk=\nb: !!str 1\nc: !!float 1\nd: !custom 1\ne: !!null ""\nf: ! 1\n',
    'a: !!int x\n',
    'yes: 1\n0x10: 2\n1.5: 3\n',
    '~: 1\n',
    '[a]: 1\n',
    'a: *missing\n',
    'a: |+\n  x\n\nb: >-\n  p\n  q\n\n  r\nc: |2\n    s\n',
    'a: |\r\n  x\r\n  y\r\nb: "p\r\n  q"\r\n',
    '\ufeffa: 1\t\nb:\t\n  - c\t\n',
    'a: |\n  no final line break',
    'a: >\n  no final line break',
    'a: |\n  x\n  ',
    'a: |+\n  x\n  ',
    'a: |+\n  x',
    'a: |\nb: 1\n',
    'a:\n\tb: 1\n',
    'a: {b, c: }\n',
    'a: [b: c, http://d/e]\n',
  ];
  expect(differences(texts)).toEqual([]);
});

test.each([true, false])('Kubernetes reads back what is written, with blocks: %s', (blocks) => {
  const parts = [
    ...'a10.-_:#"\'\\|>{}[],&*!%@`?~=é😀 \t\r\n\n\0\x7f\x85\xa0\u2028\ufeff',
    '<<',
    'no',
    '0o7',
    '---',
    '...',
    '1e3',
  ];
  const text = joined(parts, 5);
  const values = fc.sample(
    fc.dictionary(text, fc.oneof(text, fc.array(text, { maxLength: 2 })), {
      minKeys: 1,
      maxKeys: 2,
      noNullPrototype: true,
    }),
    { seed: 2, numRuns: 1500 },
  );
  const texts = values.map((value) => writeYaml(value, { blocks }));
  expect(texts.map(readByUs)).toEqual(values);
  expect(differences(texts)).toEqual([]);
});
