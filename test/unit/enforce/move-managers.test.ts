import { expect, test } from 'vitest';
import { moveManagers } from '../../../src/enforce/requests/managers.ts';

test("a manager's entries of two versions both get all of its fields, since the server keeps only one", () => {
  const entry = (manager, apiVersion, spec) => ({
    manager,
    operation: 'Update',
    apiVersion,
    fields: { 'f:spec': spec },
  });
  const managers = [
    entry('patch', 'x/v1', { 'f:a': {}, 'f:map': {} }),
    entry('tenant', 'x/v2', { 'f:c': {} }),
    entry('patch', 'x/v2', { 'f:b': {}, 'f:map': { 'f:key': {} } }),
  ];
  const operations = moveManagers({ apiVersion: 'x/v2', resourceVersion: '1', managers });
  const value = { 'f:spec': { 'f:a': {}, 'f:b': {}, 'f:map': { '.': {}, 'f:key': {} } } };
  expect(operations).toContainEqual({ op: 'add', path: '/metadata/managedFields/0/apiVersion', value: 'x/v2' });
  expect(operations.filter(({ path }) => path.endsWith('fieldsV1'))).toEqual(
    [0, 2].map((i) => ({ op: 'add', path: `/metadata/managedFields/${i}/fieldsV1`, value })),
  );
});
