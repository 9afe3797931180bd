import { expect, test } from 'vitest';
import { digestOfFields } from '../../../src/enforce/requests/creation.ts';

const digestOf = (spec) => digestOfFields({ metadata: { labels: {}, annotations: {} }, spec });

test.each([
  ['a value', { replicas: 1 }, { replicas: 2 }],
  [
    'a value in a list item',
    { containers: [{ name: 'a', image: 'x:1' }] },
    { containers: [{ name: 'a', image: 'x:2' }] },
  ],
])('changing %s drops no field', (_, before, after) => {
  expect(digestOf(after)).toBe(digestOf(before));
});

test.each([
  ['a field', { replicas: 1, paused: true }, { replicas: 1 }],
  ["an item's field", { containers: [{ name: 'a', tty: true }] }, { containers: [{ name: 'a' }] }],
  ['an item', { containers: [{ name: 'a' }, { name: 'b' }] }, { containers: [{ name: 'a' }] }],
  ['a member of a set', { names: ['a'] }, { names: ['b'] }],
  [
    'a field that moves to another item',
    { containers: [{ name: 'a', tty: true }, { name: 'b' }] },
    { containers: [{ name: 'b', tty: true }, { name: 'a' }] },
  ],
])('dropping %s shows', (_, before, after) => {
  expect(digestOf(after)).not.toBe(digestOf(before));
});

test('labels and annotations do not count', () => {
  const metadata = { labels: { a: '1' }, annotations: { b: '2' } };
  expect(digestOfFields({ metadata, spec: {} })).toBe(digestOf({}));
});
