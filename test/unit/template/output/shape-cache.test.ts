import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfined } from '../../../../src/template/output/confine.ts';
import { ShapeCache } from '../../../../src/template/output/shape-cache.ts';
import { jsonOf } from '../../../../src/template/yaml/value.ts';

/** `@` prints a value, and `%` prints it quoted. */
function print(template, values) {
  const spans = [];
  let text = '';
  for (const character of template) {
    const value = values[spans.length % values.length];
    const printed = { '@': value, '%': JSON.stringify(value) }[character];
    const trust = character === '@' ? 'untrusted' : 'encoded';
    if (printed) spans.push({ start: text.length, end: text.length + printed.length, trust });
    text += printed ?? character;
  }
  return { text, spans, lineAt: () => 1 };
}

const parsed = ({ text, spans }) => parseConfined(text, spans).documents.map(jsonOf);

const LINES = [
  ...[
    'a: @',
    'b: x@y',
    '@: c',
    '@@: @-@',
    'd: "@"',
    "e: '@ @'",
    'f: %',
    '%: %',
    'g: [@, %, {@: @}]',
    'h: @ # @',
    '# @',
  ],
  ...[
    'i: |\n  @\n   @',
    'j: >- # @\n  @\n  @',
    'k: @\n  @',
    'l: &l [@]\nm: *l',
    '<<: {a: @}',
    'n: !!int @',
    'o: !!str @',
  ],
  ...[
    'p: "\\x01@"',
    'q: "\\@"',
    'r: -@',
    's: .@',
    't: @.5',
    'u:\n- @: 1\n  @: 2',
    'v: |@\n  x',
    'w: &@ x',
    '---',
    'x: x%',
    'z: "%"',
  ],
];
const noise = fc.string({ unit: fc.constantFrom(...'@@@%a1-: \n#"\'[]{},<.?'), maxLength: 6 });
const template = fc.array(
  fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom(...LINES) },
    noise.map((text) => `y: ${text}`),
    noise,
  ),
  { minLength: 1, maxLength: 3 },
);
const value = fc.oneof(
  fc.constantFrom(
    'team-a',
    '123',
    'no',
    'null',
    '0x1f',
    '1e3',
    'inf',
    '__proto__',
    'a',
    'n',
    'Ann Lee',
    'system:admin',
    'a@b.c',
  ),
  fc.string({ unit: fc.constantFrom(...'ab1_.-:/=+ #,\'"\\é'), maxLength: 4 }),
);

test('a filled shape equals a full parse, whatever was cached before', () => {
  let filled = 0;
  const property = fc.property(
    template,
    fc.array(fc.array(value, { minLength: 1, maxLength: 3 }), { minLength: 4, maxLength: 4 }),
    (lines, rounds) => {
      const cache = new ShapeCache();
      for (const values of rounds) {
        const output = print(lines.join('\n'), values);
        const documents = cache.documentsOf(output);
        if (documents === undefined) continue;
        filled++;
        expect(JSON.stringify(documents)).toBe(JSON.stringify(parsed(output)));
      }
    },
  );
  fc.assert(property, { seed: 3, numRuns: Number(process.env.PROPERTY_RUNS ?? 1500) });
  expect(filled).toBeGreaterThan(1500);
});

test('outputs that differ in names share their fixed parts, until too many other shapes have come by', () => {
  const cache = new ShapeCache();
  const specFor = (name) => cache.documentsOf(print('name: @\nalias: %\nspec: {a: 1}', [name]))[0].spec;
  const first = specFor('a');
  expect(specFor('b')).toBe(first);
  for (let i = 0; i < 100; i++) cache.documentsOf(print(`other: ${i}`, ['a']));
  expect(specFor('c')).not.toBe(first);
});
