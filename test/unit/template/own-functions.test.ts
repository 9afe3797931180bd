import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { slug } from '../../../src/template/slug.ts';
import { groupSource, HEAD, useEngine } from './rendering.ts';

const engines = { Go: useEngine('Go'), Nunjucks: useEngine('Nunjucks') };

describe('slug', () => {
  test.each([
    [63, 'payments-team', /^payments-team$/],
    [63, 'Zoë@Example.com', /^zoe-example-com-[0-9a-f]{8}$/],
    [14, 'team-payments-europe', /^team-[0-9a-f]{8}$/],
    [63, '支払い', /^[0-9a-f]{8}$/],
    [3, '', /^e3b$/],
  ])('of at most %i from %j', (max, text, expected) => {
    expect(slug(max, text)).toMatch(expected);
  });

  test.each(['k.team', '支払い', 'a'.repeat(70)])('of the slug of %s is another slug', (text) => {
    expect(slug(30, slug(30, text))).not.toBe(slug(30, text));
  });

  test.each(['team-2024', 'a--12345678', 'team-1234567g', 'x12345678'])('leaves %s, which no hash gives', (text) => {
    expect(slug(30, text)).toBe(text);
  });

  test('is always a DNS label that fits, and keeps texts apart', () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string({ unit: fc.constantFrom(...'aA-. '), size: 'medium' }),
    );
    const property = fc.property(fc.integer({ min: 1, max: 100 }), text, text, (max, one, other) => {
      expect(slug(max, one)).toMatch(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/);
      expect(slug(max, one).length).toBeLessThanOrEqual(max);
      if (max >= 8 && one !== other) expect(slug(max, one)).not.toBe(slug(max, other));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test.each([
    ['Go', '{{ slug 30 .Name }}'],
    ['Nunjucks', '{{ slug(30, name) }}'],
    ['Nunjucks', '{{ name | slug(30) }}'],
  ])('in %s: %s', async (engine, call) => {
    const [{ value }] = await engines[engine].objects(`${HEAD}value: ${call}`, groupSource({ name: 'Équipe A' }));
    expect(value).toBe(slug(30, 'Équipe A'));
    expect((await engines[engine].failure(call.replace('30', '0'))).message).toContain('at least 1');
  });
});

describe.each([
  ['Go', (name) => `${HEAD}value: {{ mustLookup "v1" "ConfigMap" "platform" "${name}" | toJson }}`],
  ['Nunjucks', (name) => `${HEAD}value: {{ mustLookup("v1", "ConfigMap", "platform", "${name}") | toJson }}`],
])('mustLookup in %s', (engine, text) => {
  const { objects, failure } = engines[engine];

  test('gives an object, or a list even when it is empty', async () => {
    expect((await objects(text('ca'), groupSource(), async () => ({ data: 1 })))[0].value).toEqual({ data: 1 });
    expect((await objects(text(''), groupSource(), () => ({ items: [] })))[0].value).toEqual({ items: [] });
  });

  test('names what it did not find', async () => {
    const message = 'mustLookup: the ConfigMap platform/ca was not found';
    expect(await failure(text('ca'))).toEqual({ cause: 'evaluation', line: 5, message });
  });
});
