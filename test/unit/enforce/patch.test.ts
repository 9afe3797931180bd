import { describe, expect, test } from 'vitest';
import { Owners } from '../../../src/enforce/compare/owners.ts';
import { isStoredAs } from '../../../src/enforce/compare/respelling.ts';
import { declaredBy } from '../../../src/enforce/patch/fields.ts';
import { lostRecordOn } from '../../../src/enforce/patch/lost-record.ts';
import { marked } from '../../../src/enforce/patch/request.ts';
import { revise } from '../../../src/enforce/patch/revise.ts';
import { spare } from '../../../src/enforce/patch/sparing.ts';
import { withoutOwnPatch } from '../../../src/enforce/patch/undo.ts';
import { compilePolicies } from '../../../src/enforce/policy.ts';
import { Seals } from '../../../src/enforce/records/seals.ts';

const seals = new Seals();
seals.useKey(Buffer.from('key'));
const ALONE = { records: [], awaits: () => false, managedAt: () => undefined };
const object = (body) => ({ metadata: { labels: {}, annotations: {} }, ...body });

/** Changes the content, and gives the record's parts. Without `declared`, the patch is withdrawn. */
function patch(content, declared, { owners = Owners.of([], ''), keeps = () => false, ...situation } = {}) {
  const declarations = declared ? [{ ...declaredBy(object(declared), content, owners), orphan: false }] : [];
  const base = { content, owners, uid: 'u', manager: '', config: 'c', parts: [], baseline: '', neighbours: ALONE };
  return revise({ ...base, seals, isSecret: false, ...situation }, [{ source: 's', declarations, keeps }]).parts;
}

describe('an item of a list without keys', () => {
  test.each([
    [{ kind: 'User', name: 'ann' }, { apiGroup: 'rbac.authorization.k8s.io' }, true],
    [{ port: 53 }, { protocol: 'TCP' }, true],
    [{ port: 53 }, { protocol: 'UDP' }, false],
    [{ from: [{ podSelector: {} }] }, { ports: [{ port: 80 }] }, false],
    [{ podSelector: { matchLabels: { a: '1' } } }, { podSelector: { matchLabels: { a: '1', b: '2' } } }, false],
    [{ key: 'gpu', operator: 'Exists' }, { effect: 'NoSchedule' }, false],
    [{ max: { cpu: 0.5, memory: '1024Mi' } }, { max: { cpu: '500m', memory: '1Gi' } }, true],
    [{ max: { memory: '1G' } }, { max: { memory: '1Gi' } }, false],
    [{ max: { memory: 'some' } }, { max: { memory: 'other' } }, false],
  ])('%j, stored with %j, is the same one: %s', (sent, changes, isSame) => {
    expect(isStoredAs(sent, { ...sent, ...changes })).toBe(isSame);
  });

  test("is neither met by someone's narrower one, nor withdrawn in its place", () => {
    const ours = { apiGroups: [''], resources: ['pods'], verbs: ['get'] };
    const theirs = { ...ours, resourceNames: ['web'] };
    const role = object({ rules: [theirs] });
    const parts = patch(role, { rules: [ours] });
    expect(role.rules).toEqual([theirs, ours]);
    role.rules.pop();
    patch(role, undefined, { parts });
    expect(role.rules).toEqual([theirs]);
  });
});

describe('a patch on a Secret', () => {
  test('hides the former value, whatever the key is called, and restores it', () => {
    const content = object({ data: { labels: 'former' } });
    const parts = patch(content, { data: { labels: 'new' } }, { isSecret: true });
    expect(JSON.stringify(parts)).not.toContain('former');
    patch(content, undefined, { parts, isSecret: true });
    expect(content.data).toEqual({ labels: 'former' });
  });

  test('restores a value that it agreed with at first', () => {
    const content = object({ data: { a: 'same' } });
    let parts = [];
    for (const declared of [{ data: { a: 'same' } }, { data: { a: 'new' } }, undefined])
      parts = patch(content, declared, { parts, isSecret: true });
    expect(content.data).toEqual({ a: 'same' });
  });

  test('leaves the values that its record has no room for', () => {
    const large = 'x'.repeat(100_000);
    const content = object({ data: { a: large, b: large } });
    patch(content, { data: { a: 'new', b: 'new', c: 'new' } }, { isSecret: true });
    expect(content.data).toEqual({ a: 'new', b: large, c: 'new' });
  });

  test('shows its own templates a value that it replaced, so that merging into that loses nothing', () => {
    const config = { key: 'c', seals };
    const content = object({ data: { merged: 'theirs' } });
    const parts = patch(content, { data: { merged: 'theirs,ours', added: 'ours' } }, { isSecret: true });
    const secret = marked(content, 'u', config, JSON.stringify({ v: 1, config: 'c', at: '1', parts }));
    secret.metadata.uid = 'u';
    expect(withoutOwnPatch(secret, config).data).toEqual({ merged: 'theirs,ours' });
  });
});

test('an old record that is put back restores nothing over a value that someone has set since', () => {
  const content = object({ data: { level: 'privileged' } });
  const parts = patch(content, { data: { level: 'restricted' } });
  const owners = Owners.of([{ manager: 'kubectl', fields: { 'f:data': { 'f:level': {} } } }], '');
  patch(content, undefined, { parts, owners });
  expect(content.data.level).toBe('restricted');
});

test('after its record is lost, a patch still withdraws the items that it added, and restores no value', () => {
  const content = object({ level: 'old', users: ['ann'] });
  const declared = { level: 'new', users: ['ann', 'bob'] };
  const record = JSON.stringify({ v: 1, config: 'c', at: '1', parts: patch(content, declared) });
  const { metadata } = marked(content, 'another', { key: 'c', seals }, record);
  const lostRecord = lostRecordOn({ body: '{}', metadata: JSON.stringify(metadata) }, 'c');
  patch(content, undefined, { parts: patch(content, declared, { lostRecord }) });
  expect(content).toMatchObject({ level: 'new', users: ['ann'] });
});

test('a patch cannot exclude a path, but for those that upstream writes into every template', () => {
  const compile = (path) =>
    compilePolicies({ templates: [{ objectTemplate: '', mode: 'Patch', excludedPaths: [path] }] });
  expect(() => compile('.data.password')).toThrow('cannot exclude .data.password');
  expect(compile('.spec.replicas')).toHaveLength(1);
});

describe('a named item in a list without keys', () => {
  const sso = { name: 'sso', url: 'right' };

  test('that an earlier release added whole keeps its position, and is withdrawn', () => {
    const content = object({ logins: [sso, { name: 'later' }].map((item) => ({ ...item })) });
    const stored = [{ source: 's', fields: [{ path: ['logins', { item: sso }], is: 'digest' }] }];
    const parts = patch(content, { logins: [sso] }, { parts: stored });
    expect(content.logins).toEqual([sso, { name: 'later' }]);
    patch(content, undefined, { parts });
    expect(content.logins).toEqual([{ name: 'later' }]);
  });

  test("is still the patch's own once ownership shows the list's real keys", () => {
    const declared = { ports: [{ name: 'http', port: 80 }] };
    const content = object({});
    const added = patch(content, declared);
    const fields = { 'f:ports': { 'k:{"port":80}': { '.': {}, 'f:name': {}, 'f:port': {} } } };
    const situation = { owners: Owners.of([{ manager: 'nco-patch:c', fields }], ''), manager: 'nco-patch:c' };
    // As just after a restart, when nothing may be withdrawn yet.
    const unsure = patch(content, declared, { ...situation, parts: added, keeps: () => true });
    const parts = patch(content, declared, { ...situation, parts: unsure });
    expect(content.ports).toEqual(declared.ports);
    patch(content, undefined, { ...situation, parts });
    expect(content).not.toHaveProperty('ports');
  });

  test('is added whole if the template uses its name twice', () => {
    const backends = [80, 443].map((port) => ({ name: 'web', port }));
    const content = object({ backends: [] });
    patch(content, { backends });
    expect(content.backends).toEqual(backends);
  });

  test('is still withdrawn after the record is lost', () => {
    const content = object({ logins: [{ name: 'ldap' }] });
    const record = JSON.stringify({ v: 1, config: 'c', at: '1', parts: patch(content, { logins: [sso] }) });
    const { metadata } = marked(content, 'another', { key: 'c', seals }, record);
    const lostRecord = lostRecordOn({ body: '{}', metadata: JSON.stringify(metadata) }, 'c');
    const owners = Owners.of([{ manager: 'restore', fields: { 'f:logins': {} } }], '');
    patch(content, undefined, { parts: patch(content, { logins: [sso] }, { lostRecord, owners }) });
    expect(content.logins).toEqual([{ name: 'ldap' }]);
  });
});

test("a patch on a port finds it in a managing template that leaves the port's protocol to its default", () => {
  const port = { 'k:{"port":80,"protocol":"TCP"}': { '.': {}, 'f:port': {} } };
  const managers = [{ manager: 'nco', operation: 'Apply', fields: { 'f:ports': port } }];
  const content = object({ ports: [{ port: 80, protocol: 'TCP' }] });
  const parts = patch(content, { ports: [{ port: 80, name: 'web' }] }, { owners: Owners.of(managers, '') });
  const live = { uid: 'u', body: JSON.stringify({ ports: content.ports }), metadata: '{}', managers };
  const rules = spare(object({ ports: [{ port: 80 }] }), live, [{ config: 'c', parts }], true);
  expect(rules).toContainEqual({ pattern: ['ports', '0', 'name'], verdict: 'excluded' });
});
