import { expect, test } from 'vitest';
import { isRespelling, lacksPart } from '../../../src/enforce/compare/respelling.ts';

test.each([
  [0.5, '500m', 'respelt'],
  ['1024Mi', '1Gi', 'respelt'],
  ['1e3', '1k', 'respelt'],
  ['0m', '0', 'respelt'],
  [{ a: false, b: {} }, undefined, 'respelt'],
  [[{ name: 'a' }], [{ name: 'b' }, { name: 'a', kind: 'User' }], 'respelt'],
  ['1G', '1Gi', 'replaced'],
  ['web:1', 'mirror/web:1', 'replaced'],
  [true, undefined, 'dropped'],
  [[{ name: 'a', size: 1 }], [{ name: 'a' }], 'dropped'],
])('%j stored as %j is %s', (sent, stored, verdict) => {
  expect([isRespelling(sent, stored), lacksPart(sent, stored)]).toEqual([verdict === 'respelt', verdict === 'dropped']);
});
