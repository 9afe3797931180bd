import { describe, expect, test } from 'vitest';
import { prunePolicies } from '../../../src/enforce/policy.ts';
import { disposalOf } from '../../../src/enforce/prune/disposal.ts';
import { digest } from '../../../src/enforce/records/digest.ts';
import { decodeRecord, encodeRecord, isOurCreation, readOwnership } from '../../../src/enforce/records/record.ts';
import { Snapshots } from '../../../src/enforce/snapshot.ts';

// Format 1, as clusters hold it. This must stay readable for ever.
const IDENTITY = 'Namespace//team-build';
const STORED =
  '{"v":1,"id":"KnoCxrWp","config":"GroupConfig/teams","source":"team","template":"0/2","text":"Zm9vYmFy",' +
  '"policy":"Orphan","shared":["GroupConfig/other"],"labels":{"a":"a4ayc_80"},"annotations":{"b":"a4ayc_80"},' +
  '"items":{"secrets":["pull"]},"round":1,"keep":true,"unwantedSince":"2026-01-01T00:00:00.000Z"}';

function live(record, ...managers) {
  const annotation = 'nco.redhatcop.redhat.io/record';
  const owning = { 'f:metadata': { 'f:annotations': { [`f:${annotation}`]: {} } } };
  const managedFields = managers.map((manager, i) => ({
    manager,
    operation: 'Apply',
    fieldsV1: i === 0 ? owning : {},
  }));
  const metadata = { name: 'team-build', uid: 'u', annotations: { [annotation]: record }, managedFields };
  return new Snapshots().live({ apiVersion: 'v1', kind: 'Namespace', metadata });
}

describe('the record', () => {
  test('format 1 reads whole and is written back unchanged', () => {
    expect(digest('1')).toBe('a4ayc_80');
    expect(encodeRecord(decodeRecord(STORED, IDENTITY))).toBe(STORED);
    expect(readOwnership(live(STORED, 'nco'), IDENTITY)).toEqual({ uid: 'u', adopted: false, record: STORED });
    expect(readOwnership(live(STORED, 'nco-adopted'), IDENTITY).adopted).toBe(true);
  });

  test('a copy, a forgery and nonsense are not ours', () => {
    expect(readOwnership(live(STORED, 'nco'), 'Namespace//elsewhere')).toBeUndefined();
    expect(readOwnership(live(STORED, 'kubectl'), IDENTITY)).toBeUndefined();
    const edits = [
      { v: 3 },
      { config: 1 },
      { shared: 'x' },
      { labels: [] },
      { items: { secrets: 1 } },
      { unwantedSince: 'soon' },
    ];
    for (const text of [
      '',
      'null',
      '[]',
      '{',
      ...edits.map((edit) => JSON.stringify({ ...JSON.parse(STORED), ...edit })),
    ]) {
      expect(decodeRecord(text, IDENTITY)).toBeUndefined();
    }
  });

  test('an edited record still ties the object to its config, but cannot hasten a deletion', () => {
    const edited = readOwnership(live(STORED.replace('Orphan', 'Delete'), 'kubectl', 'nco-adopted'), IDENTITY);
    expect(edited.adopted).toBe(true);
    expect(JSON.parse(edited.record)).toEqual({ ...JSON.parse(STORED), unwantedSince: undefined });
  });

  test('without a record, the field managers tell who made the object', () => {
    const other = 'ConfigMap/a/b';
    expect(isOurCreation(live('garbled', 'tenant', 'nco'), other, undefined)).toBe(true);
    expect(isOurCreation(live('garbled', 'tenant', 'nco'), IDENTITY, undefined)).toBe(false);
    expect(isOurCreation(live(undefined, 'nco', 'nco-adopted'), other, undefined)).toBe(false);
    expect(isOurCreation(live(STORED, 'nco'), other, undefined)).toBe(false);
    const upstreams = { ...live(undefined, 'manager'), created: 100 };
    const takeovers = [100, 99, undefined];
    expect(takeovers.map((time) => isOurCreation(upstreams, IDENTITY, time))).toEqual([true, false, false]);
  });
});

describe('disposal', () => {
  const same = (fields) => ({ objectTemplate: 'same', ...fields });
  const other = (fields) => ({ objectTemplate: 'other', ...fields });
  test.each([
    ['what we made goes', 'delete', {}],
    ['what we adopted stays', 'release', { adopted: true }],
    ['an adopted binding goes', 'delete', { adopted: true, groupKind: 'RoleBinding.rbac.authorization.k8s.io' }],
    ['a source does not go for being deselected', 'release', { isOwnSource: true }],
    ['Delete covers adopted objects', 'delete', { adopted: true, templates: [same({ deletionPolicy: 'Delete' })] }],
    [
      "the template's policy beats the record's",
      'delete',
      { record: { policy: 'Orphan' }, templates: [other(), same()] },
    ],
    ['the record outlives the template', 'orphan', { record: { policy: 'Orphan' } }],
    ['an edited template can spare', 'orphan', { templates: [other({ deletionPolicy: 'Orphan' }), other()] }],
    [
      'an edited template cannot condemn',
      'release',
      { adopted: true, templates: [other({ deletionPolicy: 'Delete' }), other()] },
    ],
    ['a template that moved up is not mistaken for it', 'delete', { templates: [other({ deletionPolicy: 'Orphan' })] }],
    [
      'a patch that has merely taken its place does not spare it',
      'delete',
      { templates: [other({ mode: 'Patch' }), other()], mayRender: () => false },
    ],
    [
      'a patch that it has become does',
      'release',
      { templates: [other({ mode: 'Patch' }), other()], mayRender: () => true },
    ],
    [
      'nor does an Audit template that has merely taken its place',
      'delete',
      { templates: [other({ mode: 'Audit' }), other()], mayRender: () => false },
    ],
    ['Audit deletes nothing', 'leave', { templates: [same({ mode: 'Audit' })] }],
    [
      'an edited template is found by what it renders',
      'orphan',
      { templates: [other({ deletionPolicy: 'Orphan' })], mayRender: () => true },
    ],
    [
      "someone else's binding stays if it was never changed",
      'release',
      { adopted: true, groupKind: 'RoleBinding.rbac.authorization.k8s.io', record: { foreign: true } },
    ],
  ])('%s', (_, expected, { record = {}, templates = [], ...input }) => {
    const stored = { template: '0/2', text: digest('same'), ...record };
    expect(
      disposalOf({
        groupKind: 'ConfigMap',
        adopted: false,
        isOwnSource: false,
        ...input,
        record: stored,
        templates: prunePolicies({ templates }),
      }),
    ).toBe(expected);
  });
});
