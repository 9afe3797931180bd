import { expect, test } from 'vitest';
import { isImmutable } from '../../../src/controller/decide/apply/recreate.ts';
import { outcomeOfError } from '../../../src/controller/decide/errors.ts';
import { ApiError } from '../../../src/kube/errors.ts';

test.each([
  'impersonate resource "serviceaccounts" in API group ""',
  'impersonate-on:serviceaccount:create resource "secrets" in API group ""',
  'impersonate:serviceaccount resource "serviceaccounts" in API group "authentication.k8s.io"',
])('"cannot %s" names the right to impersonate', (words) => {
  const { message } = outcomeOfError(new ApiError(403, { message: `x is forbidden: User "nco" cannot ${words}` }));
  expect(message).toBe('Forbidden: grant nco the verb impersonate on the resource serviceaccounts in the API group ""');
});

test.each([
  'field cannot be set once created',
  'field cannot be cleared once set',
  'field cannot be modified once set',
])('"%s" means that the field is immutable', (words) => {
  expect(isImmutable(new ApiError(422, { message: `spec.x: Invalid value: null: ${words}` }))).toBe(true);
});
