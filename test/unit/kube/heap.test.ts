import { expect, test } from 'vitest';
import { higherCeiling } from '../../../src/commands/common/heap.ts';

const MIB = 2 ** 20;

test.each([
  ["the chart's limit", 512 * MIB, 259 * MIB, '', 409],
  ['a large limit', 16_384 * MIB, 4144 * MIB, '', 13_107],
  ['a ceiling that is high enough', 512 * MIB, 448 * MIB, '', undefined],
  ["the user's own ceiling", 512 * MIB, 131 * MIB, '--max-old-space-size=128', undefined],
  ['no limit, as zero', 0, 4144 * MIB, '', undefined],
  ['no limit, as the largest number', 2 ** 64, 4144 * MIB, '', undefined],
])('the heap under %s', (_, limit, ceiling, flags, expected) => {
  expect(higherCeiling(limit, ceiling, flags)).toBe(expected);
});
