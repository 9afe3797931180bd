import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sameJson } from '../../../../src/api/object.ts';
import { asPatternSees, isPartOf } from '../../../../src/commands/test/match.ts';

test.each([
  [{ a: 1 }, { a: 1, b: 2 }, true],
  [{ a: 1 }, { a: '1' }, false],
  [{ a: null }, { b: 1 }, true],
  [{ a: null }, { a: false }, false],
  [{ constructor: null }, { a: 1 }, true],
  [{ a: {} }, { a: {} }, true],
  [{ a: {} }, { a: { b: 1 } }, false],
  [{ a: [] }, { a: [{}] }, false],
  [{ a: [] }, { b: 1 }, false],
  [['b', 'a'], ['a', 'b', 'c'], true],
  [[{ a: 1, b: 2 }], [{ a: 1 }, { b: 2 }], false],
  [['a'], 'a', false],
])('%j is part of %j: %s', (pattern, actual, expected) => {
  expect(isPartOf(pattern, actual)).toBe(expected);
});

test('a list item is compared with the one of its name', () => {
  const actual = [
    { name: 'a', image: '1', port: 1 },
    { name: 'b', image: '2', port: 2 },
  ];
  expect(asPatternSees([{ name: 'b', image: '1' }], actual)).toEqual([{ name: 'b', image: '2' }]);
});

test('a diff is empty exactly when the pattern matches', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, '1', null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(fc.constantFrom('a', 'b'), tie('value')),
    ),
  }));
  const agrees = (pattern, actual) => sameJson(asPatternSees(pattern, actual), pattern) === isPartOf(pattern, actual);
  fc.assert(fc.property(value, value, agrees), { seed: 1, numRuns: 3000 });
});
