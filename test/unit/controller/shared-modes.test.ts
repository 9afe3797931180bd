import { expect, test } from 'vitest';
import type { ConfigSpec } from '../../../src/api/spec.ts';
import { share } from '../../../src/controller/decide/apply/sharing.ts';
import { compilePolicies } from '../../../src/enforce/policy.ts';

const desired = { body: '{"data":{"a":"b"}}', metadata: '{"labels":{},"annotations":{}}' };

test.each([
  ['CreateOnly', 'Enforce', 'Enforce'],
  ['CreateOnly', 'Exact', 'Exact'],
  ['CreateOnly', 'CreateOnly', 'CreateOnly'],
  ['Once', 'Enforce', 'Enforce'],
  ['Enforce', 'CreateOnly', 'Enforce'],
  ['Enforce', 'Exact', 'Enforce'],
])('what %s holds and %s shares is kept as %s', (holder, sharer, kept) => {
  const spec = { templates: [holder, sharer].map((mode) => ({ mode, objectTemplate: mode })) } as ConfigSpec;
  const claims = compilePolicies(spec).map((policy) => ({ policy, desired }));
  const { policy } = share(claims[0] as (typeof claims)[0], claims, ({ policy }) => String(policy.index));
  expect(policy).toMatchObject({ mode: kept, index: 0 });
});
