import { expect, test } from 'vitest';
import {
  binding,
  configMap,
  crd,
  deployment,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  quota,
  role,
  secret,
  serviceAccount,
  template,
  volumeClaim,
  withMetadata,
} from '../../../support/manifests.ts';
import { DELETE, password, READ_PODS, RETAINED, tokenIn } from './kit.ts';

const ownedBy = (object, { apiVersion, kind, metadata: { name, uid } }) =>
  withMetadata(object, { ownerReferences: [{ apiVersion, kind, name, uid }] });

const statefulSet = (path) => ({ ...deployment(path, { replicas: 0, serviceName: 'web' }), kind: 'StatefulSet' });

const tokenOf = (path) =>
  withMetadata(secret(path), { annotations: { 'kubernetes.io/service-account.name': 'default' } });

export function testNamespaces(kit) {
  const { admin, team, ready, present, gone, matches, objectReports, retained, inUseAgain, deleted, survive } = kit;

  test('with a claim outlasts its label, loses its access, keeps its guards, and is used again', async () => {
    const [admins, reader] = [binding('flap/admins', 'admin', 'ann'), role('flap/reader', READ_PODS)];
    const guards = [quota('flap/pods', { pods: '5' }), networkPolicy('flap/deny')];
    const { config, select } = await team('flap', [namespace('flap'), admins, reader, ...guards]);
    const [home, ...kept] = await Promise.all([namespace('flap'), ...guards].map((each) => admin.get(each)));
    kept.push(await admin.create(volumeClaim('flap/data')), await admin.create(binding('flap/own', 'view', 'bob')));

    await select(false);
    expect((await objectReports(config, home, 'Retained')).message).toContain('the PersistentVolumeClaim data');
    await Promise.all([gone(admins), gone(reader), retained(home)]);
    for (const guard of guards) await objectReports(config, guard, 'StaysWithNamespace');
    expect(await ready(config)).toMatchObject({ retained: 1, pendingPrune: 0 });

    await select(true);
    await Promise.all([present(admins), inUseAgain(home), objectReports(config, home, 'InSync')]);
    expect((await ready(config)).retained).toBeUndefined();
    await survive(home, ...kept);
  });

  test.for([
    ['config-map', (name) => configMap(`${name}/notes`), 'the ConfigMap notes'],
    ['secret', (name) => secret(`${name}/login`, { a: '1' }), 'the Secret login'],
    ['token', (name) => tokenOf(`${name}/default-token`), 'the Secret default-token'],
    ['deployment', (name) => deployment(`${name}/web`, { replicas: 0 }), 'the Deployment web'],
    ['binding', (name) => binding(`${name}/own`), 'the RoleBinding own'],
  ])("is retained for a tenant's %s", async ([kind, make, holds]) => {
    const name = `holds-${kind}`;
    const { config, select } = await team(name, [namespace(name)]);
    await admin.create(make(name));
    await select(false);
    expect((await objectReports(config, namespace(name), 'Retained')).message).toContain(holds);
  });

  test('is retained for an object of a kind that was installed after the last look', async () => {
    const { config, configure } = await team('novel', [namespace('novel-empty'), namespace('novel')]);
    await configure([namespace('novel')]);
    await deleted(namespace('novel-empty'));
    await admin.applyAll(crd('novel.example.com', 'Note'));
    await admin.create(manifest('novel.example.com/v1', 'Note', 'novel/first'));
    await configure([]);
    expect((await objectReports(config, namespace('novel'), 'Retained')).message).toContain('the Note first');
  });

  test("goes if it holds only what the operator, the cluster and those objects' controllers made", async () => {
    const service = manifest('v1', 'Service', 'unused/web', { spec: { selector: { a: 'b' }, ports: [{ port: 80 }] } });
    const templates = [namespace('unused'), deployment('unused/web'), service, binding('unused/admins')];
    const { select } = await team('unused', templates);
    const chained = namespaceConfig('unused', { 'kubernetes.io/metadata.name': 'unused' }, [configMap('unused/more')]);
    await ready(await admin.apply(chained));
    await Promise.all([present(serviceAccount('unused/default')), present(manifest('v1', 'Endpoints', 'unused/web'))]);
    const involvedObject = { kind: 'Pod', name: 'web', namespace: 'unused' };
    await admin.applyAll(
      manifest('v1', 'Event', 'unused/noted', { involvedObject }),
      configMap('unused/kube-root-ca.crt'),
      configMap('unused/openshift-service-ca.crt'),
      serviceAccount('unused/builder'),
      tokenOf('unused/default-token-x7k2p'),
      binding('unused/system:image-pullers'),
      ownedBy(secret('unused/derived'), await admin.get(deployment('unused/web'))),
    );
    await select(false);
    await deleted(namespace('unused'));
  });

  test("is retained for a chained config's ConfigMap only once a tenant has written in it", async () => {
    const { config, select } = await team(
      'written',
      ['written', 'unwritten'].map((name) => namespace(name, { notes: 'yes' })),
    );
    const notes = template(configMap('{{ .Name }}/notes', { a: '1' }), { mode: 'CreateOnly' });
    await ready(await admin.apply(namespaceConfig('written', { notes: 'yes' }, [notes])));
    await admin.patch(configMap('written/notes'), { data: { a: 'theirs' } });
    await select(false);
    await Promise.all([objectReports(config, namespace('written'), 'Retained'), deleted(namespace('unwritten'))]);
  });

  test('is retained for a claim even if what owns the claim would go', async () => {
    const { config, select } = await team('owned', [namespace('owned'), configMap('owned/owner')]);
    const claim = await admin.create(ownedBy(volumeClaim('owned/data'), await admin.get(configMap('owned/owner'))));
    await select(false);
    await objectReports(config, namespace('owned'), 'Retained');
    await survive(claim);
  });

  test('is retained for what a tenant made in the place of what the operator had made', async () => {
    const notes = configMap('replaced/notes', { a: '1' });
    const { config, select } = await team('replaced', [namespace('replaced'), template(notes, { mode: 'Once' })]);
    const { labels, annotations } = (await admin.get(notes)).metadata;
    await admin.delete(notes);
    await objectReports(config, notes, 'MadeOnce');
    const theirs = await admin.create(withMetadata(configMap('replaced/notes', { b: '2' }), { labels, annotations }));
    await select(false);
    await objectReports(config, namespace('replaced'), 'Retained');
    await survive(theirs);
  });

  test('is looked into again at the end of its delay, and then does not count towards the limit', async () => {
    const spec = { prune: { delaySeconds: 4, maxPending: 1 } };
    const { config, configure } = await team('late', [namespace('late'), configMap('home/late')], spec);
    await configure([configMap('home/late')], spec);
    await objectReports(config, namespace('late'), 'PrunePending');
    const claim = await admin.create(volumeClaim('late/data'));
    await objectReports(config, namespace('late'), 'Retained');
    await configure([], spec);
    await gone(configMap('home/late'));
    await survive(claim);
  });

  test('keeps the quota that another config has in it for the same Group', async () => {
    const { select } = await team('split', [namespace('split')]);
    const [limit, admins] = [quota('split/pods', { pods: '5' }), binding('split/admins')];
    const other = await admin.apply(groupConfig('split-guards', { team: 'split' }, [limit, admins]));
    await ready(other);
    await admin.create(volumeClaim('split/data'));
    await select(false);
    await Promise.all([gone(admins), objectReports(other, limit, 'StaysWithNamespace')]);
  });

  test("loses a chained config's binding, and keeps its quota, if that config leaves retained ones out", async () => {
    const { select } = await team('chain', [namespace('chain', { chain: 'yes' })]);
    const [limit, admins] = [quota('chain/pods', { pods: '5' }), binding('chain/admins')];
    const labelSelector = {
      matchLabels: { chain: 'yes' },
      matchExpressions: [{ key: RETAINED, operator: 'DoesNotExist' }],
    };
    const chained = await admin.apply(namespaceConfig('chain', {}, [limit, admins], { labelSelector }));
    await Promise.all([present(admins), present(limit), admin.create(volumeClaim('chain/data'))]);
    await select(false);
    await Promise.all([gone(admins), objectReports(chained, limit, 'StaysWithNamespace')]);
    await select(true);
    await present(admins);
  });

  test('goes with its data under Delete, but not once Delete has been edited away', async () => {
    const [disposable, spared] = [namespace('disposable'), namespace('spared')];
    const anything = template(namespace('{{ print .Name "-other" }}'), DELETE);
    const { config } = await team('disposable', [template(disposable, DELETE), template(spared, DELETE), anything]);
    await admin.applyAll(volumeClaim('disposable/data'), volumeClaim('spared/data'));
    const edited = [template(disposable, DELETE), namespace('spared', { edited: 'yes' }), anything];
    await admin.apply(groupConfig('disposable', { team: 'mistyped' }, edited));
    await Promise.all([deleted(disposable), objectReports(config, spared, 'Retained')]);
  });

  test.for(['first', 'last'])('outlasts a renaming in which the old config goes %s', async (order) => {
    const name = `renamed-${order}`;
    const [admins, limit] = [binding(`${name}/admins`), quota(`${name}/pods`, { pods: '5' })];
    const templates = [template(namespace(name), { adopt: false }), password(`${name}/db`), admins, limit];
    const { config } = await team(name, templates);
    const [home, db, guard] = await Promise.all(
      [namespace(name), secret(`${name}/db`), limit].map((o) => admin.get(o)),
    );
    const claim = await admin.create(volumeClaim(`${name}/data`));
    const renamed = groupConfig(`${name}-new`, { team: name }, templates);

    if (order === 'last') await admin.apply(renamed);
    await admin.delete(config);
    await gone(config);
    if (order === 'first') await Promise.all([retained(home), retained(db), gone(admins)]);
    await ready(await admin.apply(renamed));
    await Promise.all([present(admins), inUseAgain(home), inUseAgain(db)]);
    await matches(db, { data: db.data });
    await survive(home, claim, guard);
  });
}

export function testOtherKinds(kit) {
  const { admin, team, gone, holds, objectReports, retained, inUseAgain, deleted, survive, ready } = kit;

  test('a claim, a volume and a snapshot always do', async () => {
    const snapshots = crd('snapshot.storage.k8s.io', 'VolumeSnapshot');
    await admin.applyAll(withMetadata(snapshots, { annotations: { 'api-approved.kubernetes.io': 'unapproved' } }));
    const spec = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
    const objects = [
      volumeClaim('home/always'),
      manifest('v1', 'PersistentVolume', 'always', { spec }),
      manifest('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'home/always'),
    ];
    const { config } = await team('always', [...objects, template(volumeClaim('home/scratch'), DELETE)]);
    await admin.delete(config);
    await Promise.all([gone(config), deleted(volumeClaim('home/scratch')), ...objects.map(retained)]);
  });

  test('a CRD does while it has objects', async () => {
    const [used, unused] = ['Used', 'Unused'].map((kind) => crd('kinds.example.com', kind));
    const { config, select } = await team('kinds', [used, unused]);
    await admin.applyAll(manifest('kinds.example.com/v1', 'Used', 'home/theirs'));
    await select(false);
    expect((await objectReports(config, used, 'Retained')).message).toContain('the Used theirs');
    await gone(unused);
  });

  test("a CRD goes after the config's own objects of its kind, unless one of those owns a claim", async () => {
    const kinds = ['Cache', 'Database'].map((kind) => crd('own.example.com', kind));
    const [cache, database] = ['Cache', 'Database'].map((kind) => manifest('own.example.com/v1', kind, 'home/own'));
    const { config } = await team('own-kinds', [...kinds, cache, database]);
    const claim = await admin.create(ownedBy(volumeClaim('home/own'), await admin.get(database)));
    await admin.delete(config);
    await Promise.all([gone(config), gone(kinds[0]), retained(kinds[1]), retained(database)]);
    await survive(claim);
  });

  test('a StatefulSet or a custom resource does if a claim would go with it, however indirectly', async () => {
    await admin.applyAll(crd('stores.example.com', 'Store'));
    const [store, bareStore] = ['full', 'bare'].map((name) =>
      manifest('stores.example.com/v1', 'Store', `home/${name}`),
    );
    const [set, bareSet] = ['full', 'bare'].map((name) => statefulSet(`home/${name}`));
    const { config, select } = await team('owners', [store, bareStore, set, bareSet]);
    const between = await admin.create(ownedBy(statefulSet('home/between'), await admin.get(store)));
    const claims = [
      await admin.create(ownedBy(volumeClaim('home/of-store'), between)),
      await admin.create(ownedBy(volumeClaim('home/of-set'), await admin.get(set))),
    ];
    await select(false);
    expect((await objectReports(config, store, 'Retained')).message).toContain('of-store');
    expect((await objectReports(config, set, 'Retained')).message).toContain('of-set');
    await Promise.all([gone(bareStore), gone(bareSet), survive(...claims)]);
  });

  test('a StatefulSet is not recreated while a claim would go with it, unless its template says Delete', async () => {
    const sets = (serviceName, fields) =>
      ['owning', 'lone'].map((name) => {
        const set = statefulSet(`home/${name}`);
        return template({ ...set, spec: { ...set.spec, serviceName } }, { recreate: true, ...fields });
      });
    const { config, configure } = await team('recreated-set', sets('old'));
    const owning = await admin.get(statefulSet('home/owning'));
    const claim = await admin.create(ownedBy(volumeClaim('home/of-owning'), owning));
    await configure(sets('new'));
    const { message } = await objectReports(config, owning, 'Immutable');
    expect(message).toContain('would delete the PersistentVolumeClaim of-owning');
    await kit.holds(statefulSet('home/lone'), 'spec.serviceName', 'new');
    await survive(owning, claim);
    await configure(sets('new', DELETE));
    await kit.holds(owning, 'spec.serviceName', 'new');
  });

  test('a StatefulSet does if it got a claim during its delay', async () => {
    const set = statefulSet('home/delayed');
    const { config, select } = await team('delayed-set', [set], { prune: { delaySeconds: 4 } });
    await select(false);
    await objectReports(config, set, 'PrunePending');
    await admin.create(ownedBy(volumeClaim('home/of-delayed'), await admin.get(set)));
    await objectReports(config, set, 'Retained');
  });

  const OPEN = [
    ['excluded', { excludedPaths: ['.data'] }],
    ['create-only', { mode: 'CreateOnly' }],
    ['once', { mode: 'Once' }],
  ];

  test.for(OPEN)('a generated password does, and is the same when it is back: %s', async ([name, fields]) => {
    const { config, select } = await team(`made-${name}`, [password(`home/made-${name}`, fields)]);
    const db = await admin.get(secret(`home/made-${name}`));
    await select(false);
    expect((await objectReports(config, db, 'Retained')).message).toContain('the key password');
    await select(true);
    await objectReports(config, db, 'InSync');
    expect((await inUseAgain(db)).data).toEqual(db.data);
  });

  test.for(OPEN)('a ConfigMap does once a tenant has written what was left to them: %s', async ([name, fields]) => {
    const [edited, added, untouched] = ['edited', 'added', 'untouched'].map((each) =>
      configMap(`home/${each}-${name}`, { a: '1' }),
    );
    const templates = [edited, added, untouched].map((each) => template(each, fields));
    const { configure } = await team(`open-${name}`, templates);
    await admin.patch(edited, { data: { a: 'theirs' } });
    await admin.patch(added, { data: { b: 'theirs' } });
    await configure([]);
    await Promise.all([retained(edited), retained(added), gone(untouched)]);
  });

  test.for(['updated', 'recreated'])("a tenant's value still does after the object has been %s", async (how) => {
    const notes = (fields) =>
      template(secret(`home/${how}`, { a: '1' }, fields), { excludedPaths: ['.data'], recreate: true });
    const { configure, select } = await team(how, [notes()]);
    const { data } = await admin.patch(secret(`home/${how}`), { stringData: { a: 'theirs' } });
    await ready(
      await configure([notes(how === 'updated' ? { metadata: { labels: { a: 'b' } } } : { type: 'a.io/b' })]),
    );
    await select(false);
    expect((await retained(secret(`home/${how}`))).data).toEqual(data);
  });

  test('a key that a tenant adds does not, unless the template leaves that very key to them', async () => {
    const [plain, other, open] = ['plain', 'other', 'open'].map((name) => configMap(`home/keys-${name}`, { a: '1' }));
    const excluding = (object, key) => template(object, { excludedPaths: [`.data.${key}`] });
    const { select } = await team('keys', [plain, excluding(other, 'c'), excluding(open, 'b')]);
    for (const object of [plain, other, open]) await admin.patch(object, { data: { b: 'theirs' } });
    await select(false);
    await Promise.all([gone(plain), gone(other), retained(open)]);
  });

  test('a generated password still does after the template has dropped it', async () => {
    const { configure, select } = await team('dropped', [password('home/dropped')]);
    await ready(await configure([template(secret('home/dropped', { user: 'app' }), { excludedPaths: ['.data'] })]));
    const db = await admin.get(secret('home/dropped'));
    expect(db.data).toHaveProperty('password');
    await select(false);
    await retained(db);
  });

  test.for(OPEN)('a retained Secret loses what it copied, and gets that back: %s', async ([name, fields]) => {
    const { select } = await team(`mixed-${name}`, [
      password(`home/mixed-${name}`, fields, { token: tokenIn('home') }),
    ]);
    const db = await admin.get(secret(`home/mixed-${name}`));
    await select(false);
    await holds(db, 'data', { password: db.data.password });
    await select(true);
    await holds(db, 'data', db.data);
    await inUseAgain(db);
  });

  test('a retained Secret keeps what it copied until the delay has passed', async () => {
    const templates = [password('home/mixed-delayed', undefined, { token: tokenIn('home') })];
    const { config, configure, select } = await team('mixed-delayed', templates, { prune: { delaySeconds: 3600 } });
    const db = await admin.get(secret('home/mixed-delayed'));
    await select(false);
    await objectReports(config, db, 'Retained');
    expect((await admin.get(db)).data).toEqual(db.data);
    await configure(templates, { prune: { delaySeconds: 1 } });
    await holds(db, 'data', { password: db.data.password });
  });
}
