import { expect, test } from 'vitest';
import { consistently, eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  identity,
  type Manifest,
  manifest,
  namespace,
  readManifests,
  role,
  secret,
  user,
  withMetadata,
} from '../../../support/manifests.ts';
import { repoPath } from '../../../support/repo.ts';
import type { Stage } from './stage.ts';

const PARENT = 'namespace-tree/parent';
const READ_SECRETS = [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }];
const marked = (object: Manifest) => withMetadata(object, { labels: { 'namespace-tree/inherit': 'true' } });
const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

/** What a tenant can write in a tree of namespaces gains them nothing, and holds nobody up. */
export function testTreeTenants(stage: Stage) {
  const { admin, ready, present, gone, matches, survive, applyTemplate, label } = stage;
  const createAll = (objects: Manifest[]) => Promise.all(objects.map((object) => admin.create(object)));
  const absent = (...objects: Manifest[]) =>
    consistently(async () => {
      for (const object of objects) expect(await admin.find(object)).toBeUndefined();
    });

  test('a binding never reaches a Role other than the one that it means in the ancestor', async () => {
    await admin.applyAll(
      namespace('top'),
      namespace('mid', { [PARENT]: 'top' }),
      namespace('low', { [PARENT]: 'mid' }),
    );
    const bound = (home, name) => marked(binding(`${home}/to-${name}`, role(`${home}/${name}`), 'mallory'));
    await admin.applyAll(
      // The child's own Role, with and without a marked Role of that name above it.
      ...['own', 'overridden'].map((name) => role(`low/${name}`, READ_SECRETS)),
      role('mid/own'),
      marked(role('mid/overridden')),
      // A Role from further up, which the parent hides with its own. And one from further down.
      ...[marked(role('top/above', READ_SECRETS)), role('mid/above')],
      ...[role('top/below'), marked(role('mid/below', READ_SECRETS))],
      marked(role('top/fair')),
      ...['own', 'overridden', 'above', 'fair'].map((name) => bound('mid', name)),
      bound('top', 'below'),
    );
    await ready(await applyTemplate('namespace-tree'));
    await present(binding('low/to-fair'));
    await absent(...['own', 'overridden', 'above', 'below'].map((name) => binding(`low/to-${name}`)));
  });

  test('a tenant cannot empty or replace an inherited Role, so as to bind it', async () => {
    const verbs = ['get', 'create', 'patch', 'delete'];
    const rbac = role('heir/rbac', [{ apiGroups: ['rbac.authorization.k8s.io'], resources: ['roles'], verbs }]);
    await admin.applyAll(namespace('estate'), namespace('heir', { [PARENT]: 'estate' }));
    await admin.applyAll(marked(role('estate/strong', READ_SECRETS)), rbac, binding('heir/rbac', rbac, 'alice'));
    await ready(await applyTemplate('namespace-tree'));
    const copy = await present(role('heir/strong'));
    const alice = stage.client({ user: 'alice' });
    await eventually(() => alice.create(role('heir/own')));
    await expect(alice.patch(copy, { rules: [] })).rejects.toThrow('ValidatingAdmissionPolicy');
    await expect(alice.delete(copy)).rejects.toThrow('ValidatingAdmissionPolicy');
    expect(await admin.get(copy)).toEqual(copy);
  });

  test("a namespace's own ConfigMap in the place of the count of what is left out is no conflict", async () => {
    const large = marked(configMap('bulky/large', { text: '\u0001'.repeat(200_000) }));
    await admin.applyAll(namespace('bulky'), namespace('counted'), large);
    const own = await admin.create(configMap('counted/namespace-tree-left-out', { mine: 'yes' }));
    await label(namespace('counted'), { [PARENT]: 'bulky' });
    await stage.objectReports(await applyTemplate('namespace-tree'), own, 'Original');
    expect(await admin.get(own)).toEqual(own);
    await label(namespace('counted'), { [PARENT]: null });
  });

  test('objects that are too large or too many are left out, and the rest still follow', async () => {
    await admin.applyAll(namespace('calm'), namespace('noisy', { [PARENT]: 'calm' }));
    const [grant, settings] = await createAll(
      [binding('calm/editors', 'edit', 'mallory'), configMap('calm/settings', { size: '1' })].map(marked),
    );
    await createAll(
      [
        ...times(5, (i) => configMap(`noisy/big-${i}`, { text: '"'.repeat(450_000) })),
        configMap('noisy/a-binary', { text: '\u0001'.repeat(400_000) }),
        configMap('noisy/small'),
        ...times(120, (i) => binding(`noisy/many-${i}`, role(`noisy/many-${i}`), 'mallory')),
        binding('noisy/a, b=?#', role(`noisy/${'x'.repeat(20_000)}`), 'mallory'),
      ].map(marked),
    );
    await admin.create(namespace('below', { [PARENT]: 'noisy' }));
    const config = await applyTemplate('namespace-tree');
    await matches(configMap('below/namespace-tree-left-out'), {
      data: { 'noisy.ConfigMap': '5 did not fit', 'noisy.RoleBinding': '23 did not fit' },
    });
    await Promise.all([binding('below/editors'), configMap('below/small')].map((copy) => present(copy)));

    await admin.delete(grant);
    await admin.patch(settings, { data: { size: '2' } });
    await gone(binding('below/editors'));
    await matches(configMap('below/settings'), { data: { size: '2' } });
    await ready(config);
    expect(await stage.eventsOf(config, 'RenderFailed')).not.toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('below') }),
    );
    await label(namespace('below'), { [PARENT]: null });
  });

  test('deleting an ancestor ends its access, and asking for a Project of that name does not bring it back', async () => {
    const offers = [binding('lost/admins', 'admin', 'mallory'), configMap('lost/settings')].map(marked);
    await admin.applyAll(namespace('lost'), namespace('stray', { [PARENT]: 'lost' }), ...offers);
    const config = await applyTemplate('namespace-tree');
    const [grant, settings] = await Promise.all([
      present(binding('stray/admins')),
      present(configMap('stray/settings')),
    ]);
    await admin.delete(namespace('lost'));
    await gone(grant);
    await gone(namespace('lost'));

    await admin.applyAll(namespace('lost', {}, { 'openshift.io/requester': 'mallory' }), ...offers);
    await stage.rejectsAndKeeps(config, 'newer than its child', []);
    await Promise.all([absent(grant), survive(settings)]);
    await label(namespace('lost'), { [PARENT]: '' });
    await present(grant);
    await ready(config);
  });
}

/** Neither side of a copy can hold up the other, or anyone else. */
export function testCopyTenants(stage: Stage) {
  const { admin, ready, objectReports, present, gone, matches, applyTemplate } = stage;
  const offer = (homes: string[]) => ({ labels: { share: 'true' }, annotations: { 'share/with': homes.join(', ') } });

  test.for(['Secret', 'ConfigMap'])('no consent and no size stops the sharing of a %s for others', async (kind) => {
    const prefix = kind.toLowerCase();
    const [owner, rude, ...others] = times(7, (i) => `${prefix}-${i}`);
    const [staying, leaving] = others;
    const db = (home, fields = {}) => manifest('v1', kind, `${home}/db`, fields);
    const consent = (home, names = 'other, db') => configMap(`${home}/share-consent`, { [owner]: names });
    await admin.applyAll(...[owner, rude, ...others].map((name) => namespace(name)));
    await admin.applyAll(consent(rude, ','.repeat(600_000)), ...others.map((home) => consent(home)));
    const absentees = times(20, (i) => `a-team-that-is-not-there-${i}`);
    await admin.create(db(owner, { data: { key: 'b25l' }, metadata: offer([rude, ...others, ...absentees]) }));
    const config = await applyTemplate(`share-${prefix}s`);
    await present(db(leaving));
    await ready(config);

    // There is room for four copies of the large one, and five namespaces consent. One kind is enough for that.
    const data = { key: 'dHdv'.repeat(kind === 'Secret' ? 225_000 : 50_000) };
    await admin.patch(db(owner), { data });
    await matches(db(staying), { data });
    await stage.rejectsAndKeeps(config, 'share/with names 26 namespaces, but', []);
    await admin.patch(db(owner), { metadata: offer([rude, staying, ...absentees]) });
    await gone(db(leaving));
    expect(await admin.find(db(rude))).toBeUndefined();
    await admin.delete(db(owner));
  });

  test.for(['Secret', 'ConfigMap'])('no list of names keeps the copy of a %s from being withdrawn', async (kind) => {
    const prefix = kind.toLowerCase();
    const [owner, taker] = ['owner', 'taker'].map((name) => `listing-${prefix}-${name}`);
    const db = (home, fields = {}) => manifest('v1', kind, `${home}/db`, fields);
    const consent = configMap(`${taker}/share-consent`, { [owner]: 'db' });
    await admin.applyAll(namespace(owner), namespace(taker), consent, db(owner, { metadata: offer([taker]) }));
    const config = await applyTemplate(`share-${prefix}s`);
    await present(db(taker));

    const odd = ['..', 'a/b', '%zz', 'a b?c=d#', 'É\u0000'];
    const names = [taker, ...odd, ...times(50_000, (i) => `_${(i < 100 ? 0 : i).toString(36)}`)];
    await admin.patch(db(owner), { metadata: { annotations: { 'share/with': names.join() } } });
    await stage.rejectsAndKeeps(config, 'share/with is too long', []);
    await admin.get(db(taker));
    await admin.delete(consent);
    await gone(db(taker));
    await admin.delete(db(owner));
  });

  test("pull-secret puts no credentials into a Secret that is the tenant's own", async () => {
    const type = 'kubernetes.io/dockerconfigjson';
    const pulling = (home, auths) =>
      secret(`${home}/shared-pull-secret`, { '.dockerconfigjson': JSON.stringify({ auths }) }, { type });
    await admin.applyAll(
      namespace('registry-credentials'),
      pulling('registry-credentials', { registry: {} }),
      namespace('early'),
    );
    const own = await admin.create(pulling('early', {}));
    await stage.label(namespace('early'), { 'pull-secret': 'true' });
    await objectReports(await applyTemplate('pull-secret'), own, 'Conflict');
    expect(await admin.get(own)).toEqual(own);
  });
}

/** Opting in under the name of someone else's namespace gives no rights there. */
export function testTakenNamespaces(stage: Stage) {
  const { admin, audit, objectReports, applyTemplate } = stage;
  const tenant = manifest('platform.example.com/v1', 'Tenant', 'taken', {
    spec: { admins: [{ kind: 'User', name: 'mallory' }] },
  });

  test.for([
    ['team-onboarding', 'taken-build/team-admin', group('taken', { type: 'devteam' })],
    ['team-environments', 'held-dev/team-access', group('held', { environments: 'true' })],
    ['tenant-onboarding', 'tenant-taken/tenant-admins', tenant],
    ['user-sandbox', 'sandbox-bob-81b637d8fcd2/sandbox-owner', user('bob', { sandbox: 'true' })],
  ])('gets nothing from %s', async ([name, path, source]) => {
    const [home] = path.split('/');
    const theirs = await admin.create(namespace(home));
    if (source === tenant) await admin.applyAll(...readManifests(repoPath('config/tenant-api')));
    const created = await admin.create(source);
    if (source.kind === 'User') await admin.create(identity('sso', created));
    const config = await applyTemplate(name);
    for (const object of [theirs, binding(path)]) await objectReports(config, object, 'Conflict');
    expect(audit.writes({ user: 'operator', namespace: home })).toEqual([]);
    expect(await admin.get(theirs)).toEqual(theirs);
  });
}
