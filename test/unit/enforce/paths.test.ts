import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ANY, formatPath, parsePath, toPointer } from '../../../src/enforce/compare/paths.ts';
import { compilePolicies } from '../../../src/enforce/policy.ts';

test.each([
  ['.a.b', ['a', 'b']],
  ['$.a.b', ['a', 'b']],
  ['a.b', ['a', 'b']],
  ['/a/b', ['a', 'b']],
  ['.a[0].b', ['a', '0', 'b']],
  ['.a.0.b', ['a', '0', 'b']],
  ['.a[*].b', ['a', ANY, 'b']],
  [".a['x.y/z']", ['a', 'x.y/z']],
  [`$['a']["*"]`, ['a', '*']],
  ['/a/x.y~1z', ['a', 'x.y/z']],
  [' .a\t', ['a']],
])('%j is a path', (text, steps) => {
  expect(parsePath(text)).toEqual(steps);
});

test.each(['', '.', '$', '/', '.a..b', '.a.', '.a[', '.a[x]', ".a['x]", '.a[?(@.b==1)]', '.a b', '/a//b', '.a[0]b'])(
  '%j is refused',
  (text) => {
    expect(() => parsePath(text)).toThrow('is not a path');
  },
);

test('a printed path reads back as the same path', () => {
  const step = fc.oneof(fc.nat(20), fc.stringMatching(/^[a-zA-Z0-9_./~ -]{1,8}[a-z]$/));
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), (path) => {
      expect(parsePath(formatPath(path))).toEqual(path.map(String));
      expect(parsePath(toPointer(path))).toEqual(path.map(String));
    }),
    { seed: 1 },
  );
});

test('the longer path wins, and enforcement wins a tie', () => {
  const [{ rules }] = compilePolicies({
    templates: [
      {
        objectTemplate: '',
        excludedPaths: ['.spec', '.spec.a.b', '.stringData.k'],
        enforcedPaths: ['.spec.a', '.spec.replicas'],
      },
    ],
  });
  const verdict = (...path) => path.reduce((at, step) => at.at(step), rules).verdict;
  expect(verdict('spec', 'other')).toBe('excluded');
  expect(verdict('spec', 'a', 'c')).toBe('enforced');
  expect(verdict('spec', 'a', 'b', 'c')).toBe('excluded');
  expect(verdict('spec', 'replicas')).toBe('enforced');
  expect(verdict('data', 'k')).toBe('excluded');
  expect(verdict('data', 'other')).toBe('enforced');
});

test('a malformed path names its template, and maxPending needs a delay', () => {
  const templates = [{ objectTemplate: '' }, { objectTemplate: '', enforcedPaths: ['.a['] }];
  expect(() => compilePolicies({ templates })).toThrow('spec.templates[1].enforcedPaths');
  expect(() => compilePolicies({ prune: { maxPending: 0 } })).toThrow('needs spec.prune.delaySeconds');
});
