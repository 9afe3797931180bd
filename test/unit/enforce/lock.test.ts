import { expect, test } from 'vitest';
import type { TemplateSpec } from '../../../src/api/spec.ts';
import { compilePolicies } from '../../../src/enforce/policy.ts';

const lockOf = (fields: Partial<TemplateSpec>) =>
  compilePolicies({ templates: [{ objectTemplate: '', protect: true, ...fields }] })[0]?.lock;

test.each([
  [{}, 'content'],
  [{ mode: 'Exact' }, 'content'],
  [{ excludedPaths: ['.metadata', '.status', '.spec.replicas', '.metadata.labels.a'] }, 'content'],
  [{ mode: 'CreateOnly' }, 'deletion'],
  [{ excludedPaths: ['.rules[0]'] }, 'deletion'],
  [{ excludedPaths: ['.spec.ports[*].nodePort'] }, 'deletion'],
  [{ excludedPaths: ['.spec'], enforcedPaths: ['.spec.ports[0].port'] }, 'deletion'],
] as [Partial<TemplateSpec>, string][])('%j gives the lock %s', (fields, name) => {
  expect(lockOf(fields)?.name).toBe(name);
});

test("a lock's name depends on what is held, and not on how the paths are spelt", () => {
  const nameOf = (...excludedPaths: string[]) => lockOf({ excludedPaths })?.name;
  expect(nameOf('.data.a', '.data.b')).toMatch(/^[0-9a-f]{16}$/);
  expect(nameOf('.data.a', '.data.b')).toBe(nameOf('/data/b', "$.data['a']"));
  expect(nameOf('.data[*]')).toBe(nameOf('.data'));
  expect(nameOf('.data.a')).not.toBe(nameOf('.data.b'));
});

test('owners are held unless a path names them', () => {
  const holdsOwners = (fields: Partial<TemplateSpec>) => JSON.stringify(lockOf(fields)).includes('ownerReferences');
  expect(holdsOwners({ mode: 'CreateOnly' })).toBe(true);
  expect(holdsOwners({ excludedPaths: ['.metadata'] })).toBe(true);
  expect(holdsOwners({ excludedPaths: ['.metadata.ownerReferences'] })).toBe(false);
});

test.each(['Once', 'Patch', 'Audit'] as const)('protect is invalid with %s', (mode) => {
  expect(() => lockOf({ mode })).toThrow(`spec.templates[0]: protect cannot be used with mode ${mode}`);
  expect(lockOf({ mode, protect: false })).toBeUndefined();
});
