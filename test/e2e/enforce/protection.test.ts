import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { DEFAULT_CONTROLLERS } from '../../support/control-plane.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import {
  binding,
  configMap,
  deployment,
  group,
  groupConfig,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  parseManifests,
  quota,
  readManifests,
  role,
  serviceAccount,
  type TemplateInput,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { startOperator } from '../../support/operator.ts';
import { repoPath } from '../../support/repo.ts';
import { MANAGED, RECORD, scenariosOn } from '../../support/scenario.ts';
import {
  ADMISSION,
  addTenants,
  bindingOf,
  idOf,
  PREFIX,
  pod,
  policyOf,
  tryDelete,
  tryPod,
  verdictOn,
} from './protection/kit.ts';

// The API server compiles new policies one after another, and enforces none of them until it has compiled them all.
vi.setConfig({ maxConcurrency: 4 });

// As on a real cluster, each controller has its own account, and none of them may override.
const cluster = await useCluster({
  controllers: [...DEFAULT_CONTROLLERS, 'replicaset'],
  controllerFlags: ['use-service-account-credentials'],
});
const { admin, audit, ready, reports, present, gone } = cluster;
const { holds, released } = scenariosOn(cluster);
const [alice, bob] = [cluster.client({ user: 'alice' }), cluster.client({ user: 'bob' })];
let operator = await startOperator(cluster, { env: { ALLOW_SYSTEM_NAMESPACES: 'true' } });

const guarded = (object: Manifest | string, fields = {}) => template(object, { protect: true, ...fields });
const configure = (name: string, templates: TemplateInput[], spec = {}) =>
  admin.apply(namespaceConfig(name, { [name]: 'yes' }, templates, spec));
const labelled = (labels: object) => ({ metadata: { labels } });
const openLabel = (config: string) => `${PREFIX}open-${idOf(config)}`;
/** Fails to render until the namespace has the label `size`. */
const sized = `{{ if not .Labels.size }}{{ fail "no size" }}{{ end }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: size, namespace: "{{ .Name }}"}}`;

/** A namespace with tenants, and a Ready config that selects it, both called `name`. */
async function stage(name: string, templates: TemplateInput[], spec = {}): Promise<Manifest> {
  await addTenants(cluster, name, { [name]: 'yes' });
  const config = await configure(name, templates, spec);
  await ready(config);
  return config;
}

const DENY = networkPolicy('locked/deny');
const PODS = quota('locked/pods', { pods: '5' });

/** Every way that a tenant has to delete, edit or unmark the objects of the config `locked`. */
async function expectLocked(): Promise<void> {
  const refused = async (request: Promise<unknown>): Promise<void> =>
    expect(await verdictOn(request)).toContain('NamespaceConfig locked protects this object');
  const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: '00000000-0000-0000-0000-000000000000' };
  const unmarkings = [
    ...[MANAGED, `${PREFIX}protected-by`, `${PREFIX}protection`].map((key) => labelled({ [key]: null })),
    labelled({ [`${PREFIX}protection`]: 'deletion' }),
    labelled({ [`${PREFIX}retained`]: 'true' }),
    { metadata: { annotations: { [RECORD]: '{}' } } },
  ];
  for (const tenant of [alice, bob]) {
    const live = await tenant.get(DENY);
    await refused(tenant.delete(DENY));
    await refused(tenant.request('DELETE', '/apis/networking.k8s.io/v1/namespaces/locked/networkpolicies'));
    await refused(tenant.patch(DENY, { spec: { ingress: [{}] } }));
    await refused(tenant.patch(DENY, [{ op: 'add', path: '/spec/podSelector/matchLabels', value: { a: 'b' } }]));
    await refused(tenant.apply(networkPolicy('locked/deny', { ingress: [{}] }), 'nco'));
    await refused(tenant.replace({ ...live, spec: { podSelector: {}, ingress: [{}] } }));
    await refused(tenant.patch(DENY, { metadata: { ownerReferences: [owner] } }));
    await refused(tenant.patch(DENY, { metadata: { managedFields: [{}] } }));
    for (const patch of unmarkings) await refused(tenant.patch(DENY, patch));
  }
  await refused(bob.patch(PODS, { spec: { hard: { pods: '500' } } }));
  const raises = [{ status: { hard: { pods: '500' } } }, { status: { used: { pods: '7' } } }, { status: null }];
  for (const patch of [...unmarkings, ...raises]) await refused(bob.patch(PODS, patch, { subresource: 'status' }));
}

describe.concurrent('with the operator running', () => {
  test('a tenant can neither delete, edit nor unmark a protected object, and keeps all else', async () => {
    const web = deployment('locked/web', { replicas: 0 });
    await stage('locked', [guarded(DENY), guarded(PODS), guarded(web), configMap('locked/free')]);
    await holds(PODS, 'status.hard.pods', '5');
    await expectLocked();
    // The API server itself counts the Pod.
    await alice.create(pod('locked/counted'));
    await holds(PODS, 'status.used.pods', '1');

    await alice.patch(DENY, { metadata: { labels: { a: 'b' }, annotations: { a: 'b' }, finalizers: ['a.io/b'] } });
    await alice.patch(DENY, { metadata: { finalizers: null } });
    await alice.apply(DENY);
    await alice.patch(web, { spec: { replicas: 1 } });
    await alice.patch(web, { spec: { replicas: 0 } }, { subresource: 'scale' });
    await bob.patch(web, { status: { collisionCount: 1 } }, { subresource: 'status' });
    await alice.patch(configMap('locked/free'), { data: { a: 'b' } });

    const { labels, annotations } = (await admin.get(DENY)).metadata;
    const copy = await alice.create(withMetadata(networkPolicy('locked/copy'), { labels, annotations }));
    await alice.patch(copy, { spec: { ingress: [{}] } });
    await alice.delete(copy);
  });

  test('any number of tools may label a protected object', async () => {
    const notes = configMap('crowded/notes', { a: '1' });
    await stage('crowded', [guarded(notes)]);
    for (let i = 0; i < 12; i++) {
      const edit = () => alice.patch(notes, labelled({ [`tool-${i}`]: 'yes' }), { fieldManager: `tool-${i}` });
      await eventually(edit);
    }
    expect(await tryDelete(alice, notes)).toContain('protects');
  });

  test('an owner that a tenant gave the object beforehand is taken off', async () => {
    await addTenants(cluster, 'planted', { planted: 'yes' });
    const { uid } = (await alice.create(configMap('planted/owner'))).metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid }];
    const [deny, seed, free] = [networkPolicy('planted/deny'), configMap('planted/seed'), configMap('planted/free')];
    for (const object of [deny, seed, free]) await alice.create(withMetadata(object, { ownerReferences }));
    await ready(
      await configure('planted', [
        guarded(deny),
        guarded(seed, { mode: 'CreateOnly' }),
        guarded(free, { excludedPaths: ['.metadata.ownerReferences'] }),
      ]),
    );
    for (const object of [deny, seed]) expect((await admin.get(object)).metadata.ownerReferences).toBeUndefined();
    expect((await admin.get(free)).metadata.ownerReferences).toEqual(ownerReferences);
  });

  test('data that a tenant could edit stays editable when it is retained', async () => {
    const [seed, some] = [configMap('left/seed', { a: '1' }), configMap('left/some', { a: '1' })];
    const staying = guarded(configMap('left/staying'));
    await stage('left', [
      guarded(seed, { mode: 'CreateOnly' }),
      guarded(some, { excludedPaths: ['.data.a'] }),
      staying,
    ]);
    for (const object of [seed, some]) await alice.patch(object, { data: { a: '2' } });
    await configure('left', [staying]);
    await eventually(async () => expect((await ready(namespaceConfig('left'))).retained).toBe(2));
    for (const object of [seed, some]) {
      await alice.patch(object, { data: { a: '3' } });
      expect(await tryDelete(alice, object)).toContain('protects');
    }
  });

  test('two gates do not wait for each other, and a Ready config says where its gate is closed', async () => {
    const picky = `{{ if not .Labels.size }}{{ reject "no size" }}{{ end }}`;
    const gate = (name: string, ...more: string[]) =>
      admin.apply(namespaceConfig(name, { two: 'yes' }, [pod(`{{ .Name }}/${name}`), ...more], { gatePods: true }));
    const [one, other] = [await gate('one', picky), await gate('other')];
    for (const config of [one, other]) await ready(config);
    const place = await addTenants(cluster, 'two', { two: 'yes' });
    await eventually(async () =>
      expect((await reports(one, 'Reconciled')).message).toContain('its gate accepts no Pod in two'),
    );
    expect(await tryPod(alice, 'two')).toContain('run nco explain on this namespace');
    await admin.patch(place, labelled({ size: 's' }));
    await eventually(async () => (await tryPod(alice, 'two')) === 'allowed');
    for (const config of [one, other]) await admin.delete(config);
  });

  test("a template's paths say what is held, and their text stays text", async () => {
    const odd = '") || true || ("\\';
    const paths = { excludedPaths: ['.data.free', `/data/${odd}`], enforcedPaths: ['.metadata.labels'] };
    const some = configMap('paths/some', { held: '1', free: '1' }, labelled({ tier: 'gold' }));
    const seed = configMap('paths/seed', { a: '1' });
    const web = deployment('paths/web', { replicas: 0 });
    const config = await stage('paths', [
      guarded(some, paths),
      guarded(seed, { mode: 'CreateOnly' }),
      guarded(web, { excludedPaths: ['.spec.template.spec.containers[*].image'] }),
    ]);
    await alice.patch(some, { data: { free: '2' }, ...labelled({ mine: 'yes' }) });
    for (const patch of [{ data: { held: '2' } }, { data: { more: '1' } }, { data: null }, labelled({ tier: null })])
      expect(await verdictOn(alice.patch(some, patch))).toContain('you may not edit its content');
    await alice.patch(seed, { data: { a: '2' } });
    await alice.patch(web, { spec: { minReadySeconds: 1 } });
    for (const object of [seed, web]) expect(await tryDelete(alice, object)).toContain('you may not delete it');
    const { message } = await reports(config, 'Reconciled');
    expect(message).toContain('template 1 is protected against deletion only, because its mode is CreateOnly');
    expect(message).toContain('template 2 is protected against deletion only, because one of its paths');
  });

  test('an override across the cluster passes and is repaired, and a pause lifts the protection', async () => {
    const [one, two] = [configMap('lifted/one', { a: '1' }), configMap('lifted/two', { a: '1' })];
    await stage('lifted', [guarded(one), guarded(two)]);
    const rules = [{ apiGroups: ['redhatcop.redhat.io'], resources: ['managedobjects'], verbs: ['override'] }];
    await admin.applyAll(
      role('override', rules),
      binding('override', 'override', 'carol'),
      binding('lifted/carol', 'admin', 'carol'),
    );
    await eventually(() => cluster.client({ user: 'carol' }).patch(one, { data: { a: '2' } }));
    await holds(one, 'data.a', '1');

    const config = namespaceConfig('lifted');
    const annotate = (value: string | null) =>
      admin.patch(config, { metadata: { annotations: { [`${PREFIX}pause`]: value } } });
    // As nco pause does, this waits only until the status shows the pause.
    const pause = async (target: string): Promise<void> => {
      await annotate(JSON.stringify({ v: 1, target, from: new Date(), until: new Date(Date.now() + 3600_000) }));
      await eventually(async () => JSON.stringify((await cluster.statusOf(config)).pauses ?? []).includes(target));
    };
    await pause('ConfigMap/lifted/one');
    await alice.patch(one, { data: { a: '3' } });
    expect(await tryDelete(alice, two)).toContain('protects');
    await pause('Namespace//lifted');
    expect(await tryDelete(alice, two)).toBe('allowed');
    // The pause ends even though the config has become invalid.
    await configure('lifted', [guarded(one), guarded(two, { excludedPaths: ['.a['] })]);
    await reports(config, 'InvalidConfig');
    await annotate(null);
    await eventually(async () => (await tryDelete(alice, two)) !== 'allowed');
  });

  test("a config's own account passes, and cannot be locked out with another config's markers", async () => {
    const [writer, notes] = [serviceAccount('kube-public/writer'), configMap('account/notes', { a: '1' })];
    await admin.applyAll(writer, binding('writer', 'edit', writer));
    const spec = { serviceAccount: { namespace: 'kube-public', name: 'writer' } };
    const others = await stage('others', [guarded(configMap('others/notes'))]);
    await stage('account', [guarded(notes)], spec);
    await ready(await configure('account', [guarded({ ...notes, data: { a: '2' } })], spec));
    await holds(notes, 'data.a', '2');

    await ready(others);
    const forged = configMap('account/forged', {}, labelled({ [`${PREFIX}protected-by`]: idOf('others') }));
    await eventually(async () =>
      JSON.stringify((await admin.get(policyOf('protect', 'others'))).spec).includes('CREATE'),
    );
    await ready(others);
    await eventually(async () => {
      await admin.delete(forged);
      return (await verdictOn(alice.create(forged, 'nco'))) !== 'allowed';
    });
  });

  test('nco diff and nco explain work for someone who may not override', async () => {
    const notes = configMap('previewed/notes', { a: '1' });
    await stage('previewed', [guarded(notes)], { gatePods: true });
    const rules = [
      { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] },
      {
        apiGroups: ['', 'redhatcop.redhat.io'],
        resources: ['configmaps', 'namespaceconfigs'],
        verbs: ['create', 'patch'],
      },
    ];
    await admin.applyAll(role('previewer', rules), binding('previewer', 'previewer', 'erin'));
    const erin = cluster.client({ user: 'erin' });
    expect(await eventually(() => verdictOn(erin.patch(notes, { data: { a: '2' } })))).toContain('protects');
    const asErin = ['--kubeconfig', cluster.kubeconfig({ user: 'erin' })];
    const edited = namespaceConfig('previewed', { previewed: 'yes' }, [{ ...notes, data: { a: '2' } }, sized], {
      gatePods: true,
    });
    await admin.apply(namespace('previewed-too', { previewed: 'later' }));
    Object.assign(edited.spec, { labelSelector: { matchExpressions: [{ key: 'previewed', operator: 'Exists' }] } });
    const diff = await nco(['diff', ...asErin], edited);
    expect(diff.stdout).toContain('+   a: "2"');
    expect(diff.stdout).toContain('objects that would lose their protection: 1');
    expect(diff.stdout).toContain('its gate would accept no Pod in previewed-too\n');
    expect(diff.stdout + diff.stderr).not.toContain('denied');
    const { stdout } = await nco(['explain', 'configmap/notes', '-n', 'previewed', ...asErin]);
    expect(stdout).toContain('against deletion and edits');
  });

  test('namespaces terminate, garbage is collected, and only real controllers pass', async () => {
    const owner = await admin.apply(role('owner'));
    const ownerReferences = [
      { apiVersion: owner.apiVersion, kind: owner.kind, name: 'owner', uid: owner.metadata.uid },
    ];
    const owned = configMap('ending/owned', {}, { metadata: { ownerReferences } });
    const service = manifest('v1', 'Service', 'ending/web', { spec: { selector: { a: 'b' }, ports: [{ port: 80 }] } });
    await stage('ending', [guarded(owned), guarded(service), guarded(quota('ending/pods', { pods: '1' }))]);
    await holds(quota('ending/pods', {}), 'status.hard.pods', '1');
    // The Endpoints get the Service's labels.
    await bob.delete(await present(manifest('v1', 'Endpoints', 'ending/web')));

    const [real, fake] = [serviceAccount('openshift-infra/real'), serviceAccount('openshift-infra/fake')];
    await admin.applyAll(namespace('openshift-infra'), real, fake, binding('real', 'edit', real));
    await admin.apply(binding('ending/fake', 'edit', fake));
    const as = async (name: string) =>
      cluster.client({ token: await cluster.serviceAccountToken('openshift-infra', name) });
    expect(await eventually(async () => tryDelete(await as('real'), service))).toBe('allowed');
    expect(await eventually(async () => tryDelete(await as('fake'), service))).toContain('protects');

    const { uid } = (await admin.get(owned)).metadata;
    await admin.delete(owner);
    await eventually(async () => (await admin.find(owned))?.metadata.uid !== uid);
    await admin.delete(namespace('ending'));
    await gone(namespace('ending'));
  });

  test('a protected Namespace keeps its markers through its subresources', async () => {
    await addTenants(cluster, 'parent', { parent: 'yes' });
    await ready(await configure('parent', [guarded(namespace('child'))]));
    const child = await addTenants(cluster, 'child');
    const labels = { 'kubernetes.io/metadata.name': 'kube-system', [`${PREFIX}protected-by`]: null };
    expect(await eventually(() => tryDelete(bob, child))).toContain('protects');
    for (const subresource of ['', 'status'])
      expect(await verdictOn(bob.patch(child, labelled(labels), { subresource }))).toContain('protects');
    const bare = withMetadata(await admin.get(child), { labels: {} });
    expect(await verdictOn(bob.request('PUT', '/api/v1/namespaces/child/finalize', bare))).toContain('protects');
  });

  // Alone, since another test's config with a serviceAccount changes every policy.
  test.sequential('a deleted or edited policy comes back, and one that nothing needs goes with its labels', async () => {
    const notes = configMap('kept/notes');
    const config = await stage('kept', [guarded(notes)]);
    const [policy, bound] = [
      await admin.get(policyOf('protect', 'kept')),
      await admin.get(bindingOf('protect', 'kept')),
    ];
    await admin.delete(policy);
    await admin.patch(bound, { spec: { validationActions: ['Warn'] } });
    await holds(policy, 'spec', policy.spec);
    await holds(bound, 'spec', bound.spec);
    await eventually(async () => (await tryDelete(alice, notes)) !== 'allowed');

    await configure('kept', [guarded(notes, { mode: 'Audit' })]);
    expect((await reports(config, 'InvalidConfig')).message).toContain('protect cannot be used with mode Audit');
    expect(await tryDelete(alice, notes)).toContain('protects');

    expect((await ready(await configure('kept', [notes]))).admissionPolicies).toBeUndefined();
    expect([await admin.find(policy), await admin.find(bound)]).toEqual([undefined, undefined]);
    await holds(notes, 'metadata.labels', { [MANAGED]: 'true' });

    await ready(await configure('kept', [guarded(notes, { deletionPolicy: 'Orphan' })]));
    const live = await admin.get(notes);
    await admin.delete(config);
    await gone(config);
    expect(await admin.find(policy)).toBeUndefined();
    await released(live);
  });

  test('a gate holds a Deployment back until the objects exist, and no tenant can open it', async () => {
    await addTenants(cluster, 'gated-old', { gated: 'yes', size: 's' });
    const config = await configure('gated', [sized]);
    await ready(config);
    await configure('gated', [sized], { gatePods: true });
    await eventually(async () => {
      expect(await tryPod(admin, 'gated-old')).toBe('allowed');
      return (await admin.find(bindingOf('gate', 'gated'))) !== undefined;
    });
    const key = openLabel('gated');
    const old = await admin.get(namespace('gated-old'));
    expect(old.metadata.labels).toHaveProperty([key], old.metadata.uid);
    await ready(config);

    const fresh = await addTenants(cluster, 'gated-new', { gated: 'yes', [key]: String(old.metadata.uid) });
    await admin.apply(deployment('gated-new/web'));
    expect(await tryPod(admin, 'gated-new')).toContain('until NamespaceConfig gated has put its objects in place');
    const opening = labelled({ [key]: fresh.metadata.uid });
    for (const subresource of ['', 'status'])
      expect(await eventually(() => verdictOn(bob.patch(fresh, opening, { subresource })))).toContain('only nco may');
    const pods = () => admin.list('v1', 'Pod', { namespace: 'gated-new' });
    await eventually(async () =>
      JSON.stringify(await admin.get(deployment('gated-new/web'))).includes('accepts no Pod'),
    );
    expect(await pods()).toEqual([]);
    await admin.patch(fresh, labelled({ size: 's' }));
    await eventually(async () => (await pods()).length === 1);

    // Its config now fails, and it loses its label too.
    await admin.patch(old, labelled({ size: null }));
    await reports(config, 'RenderFailed');
    expect(await tryPod(alice, 'gated-old')).toBe('allowed');
    await bob.patch(old, labelled({ [key]: null }));
    await eventually(async () => (await tryPod(alice, 'gated-old')) === 'allowed');

    await admin.patch(old, labelled({ gated: null }));
    await holds(old, 'metadata.labels', { 'kubernetes.io/metadata.name': 'gated-old' });
    await admin.delete(config);
    await gone(config);
    expect(JSON.stringify((await admin.get(fresh)).metadata.labels)).not.toContain(key);
    for (const purpose of ['gate', 'latch']) expect(await admin.find(policyOf(purpose, 'gated'))).toBeUndefined();
  });

  test('a label that a tenant set before there was a gate opens nothing', async () => {
    const key = openLabel('preset');
    const [bad, good] = [
      await addTenants(cluster, 'preset-bad', { preset: 'yes' }),
      await addTenants(cluster, 'preset-good', { preset: 'yes', size: 's' }),
    ];
    for (const place of [bad, good]) await eventually(() => bob.patch(place, labelled({ [key]: place.metadata.uid })));
    const config = await configure('preset', [sized], { gatePods: true });
    await present(bindingOf('gate', 'preset'));
    expect((await admin.get(bad)).metadata.labels).not.toHaveProperty([key]);
    await eventually(async () => (await tryPod(bob, 'preset-bad')) !== 'allowed');
    expect(await tryPod(bob, 'preset-good')).toBe('allowed');
    await admin.delete(config);
  });

  test('a gate covers just what its config selects, and never a system namespace', async () => {
    const odd = 'a" || true || "\\\n';
    const [labels, annotations] = [{ narrow: 'yes' }, { team: odd }];
    const places = {
      'narrow-in': [labels, annotations],
      'narrow-label': [{}, annotations],
      'narrow-annotation': [labels, { team: 'a' }],
      'narrow-out': [labels, annotations],
      'wide-name': [labels, annotations],
      'kube-narrow': [labels, annotations],
    };
    for (const [name, [ofLabels, ofAnnotations]] of Object.entries(places))
      await admin.applyAll(namespace(name, ofLabels, ofAnnotations), serviceAccount(`${name}/default`));
    await configure('narrow', [sized, pod('{{ .Name }}/own'), guarded(configMap('{{ .Name }}/notes'))], {
      gatePods: true,
      annotationSelector: { matchLabels: annotations },
      nameSelector: { include: ['narrow-*', 'kube-*'], exclude: ['*-out'] },
    });
    await eventually(async () => (await tryPod(admin, 'narrow-in')) !== 'allowed');
    for (const name of Object.keys(places).slice(1)) expect(await tryPod(admin, name), name).toBe('allowed');
    await admin.delete(await present(pod('narrow-in/own')));
    await admin.apply(binding('kube-narrow/alice', 'admin', 'alice'));
    const notes = await present(configMap('kube-narrow/notes'));
    expect(await eventually(() => tryDelete(alice, notes))).toBe('allowed');
    await present(pod('narrow-in/own'));
  });
});

describe('across restarts', () => {
  const restart = async (options = {}): Promise<void> => {
    await operator.kill();
    operator = await startOperator(cluster, options);
  };
  const templates = [guarded(configMap('{{ .Name }}/notes'))];

  test('with no operator, refusals hold, open namespaces stay open, and an administrator can lift a gate', async () => {
    await admin.delete(namespaceConfig('narrow'));
    await addTenants(cluster, 'steps', { steps: 'yes' });
    // This one has no room for a record, and no Deployment's controller copies its annotations.
    const annotations = { padding: 'x'.repeat(256 * 1024 - 20) };
    const full = { ...deployment('steps/full', { replicas: 0 }), kind: 'ReplicaSet' };
    await eventually(() => alice.create(withMetadata(full, { annotations })));
    await ready(await configure('steps', [...templates, guarded(full)], { gatePods: true }));
    await operator.kill();
    await expectLocked();
    // No policy sees a scale, which here takes the operator's only managed field.
    const entry = { manager: 'nco', operation: 'Update', apiVersion: 'apps/v1', fieldsType: 'FieldsV1' };
    const managedFields = [{ ...entry, fieldsV1: { 'f:spec': { 'f:replicas': {} } } }];
    for (const workload of [deployment('locked/web'), full]) {
      await alice.patch(workload, { metadata: { managedFields } });
      for (const replicas of [1, 0]) await alice.patch(workload, { spec: { replicas } }, { subresource: 'scale' });
      expect((await admin.get(workload)).metadata.managedFields ?? []).not.toContainEqual(
        expect.objectContaining(entry),
      );
      expect(await tryDelete(alice, workload)).toContain('protects');
    }
    expect(await tryPod(alice, 'steps')).toBe('allowed');
    await addTenants(cluster, 'steps-late', { steps: 'yes' });
    const { name } = bindingOf('gate', 'steps').metadata;
    expect(await tryPod(admin, 'steps-late')).toContain(`kubectl delete validatingadmissionpolicybinding ${name}`);
    await admin.delete(bindingOf('gate', 'steps'));
    await eventually(async () => (await tryPod(admin, 'steps-late')) === 'allowed');

    // So does forcing a config out.
    await admin.delete(await admin.patch(namespaceConfig('paths'), { metadata: { finalizers: null } }));
    await gone(bindingOf('protect', 'paths'));

    const since = audit.mark();
    await restart();
    await present(bindingOf('gate', 'steps'));
    await gone(policyOf('protect', 'paths'));
    await ready(namespaceConfig('steps'));
    await alice.patch(full, { metadata: { annotations: { padding: null } } });
    await eventually(async () => {
      const { labels, annotations } = (await admin.get(full)).metadata;
      expect(annotations).toHaveProperty([RECORD]);
      expect(labels).not.toHaveProperty([`${PREFIX}protected-uid`]);
    });
    const rewritten = audit.writes({ user: 'operator', since }).filter(({ name }) => name?.endsWith(idOf('locked')));
    expect(rewritten).toEqual([]);
  });

  test("unmarking a Namespace with no operator is refused in a team's, and keeps no subject in any other", async () => {
    const members = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: members, namespace: crew},
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin},
      subjects: [{{ range .Users }}{kind: User, name: "{{ . }}"}, {{ end }}]}`;
    const crew = await admin.create(group('crew', { crew: 'yes', type: 'devteam' }, ['alice', 'carol']));
    const configs = [
      ...readManifests(repoPath('templates/team-onboarding.yaml')),
      groupConfig('crew', { crew: 'yes' }, [template(namespace('crew'), { adopt: false }), members]),
    ];
    await admin.applyAll(...configs);
    for (const config of configs) await ready(config);
    for (const name of ['crew', 'crew-build']) await addTenants(cluster, name);
    await operator.kill();
    const unmark = (name: string, annotations?: object) =>
      eventually(() => verdictOn(bob.patch(namespace(name), { metadata: { managedFields: [{}], annotations } })));
    expect(await unmark('crew-build')).toContain('GroupConfig team-onboarding protects this object');
    expect(await unmark('crew', { [RECORD]: null })).toBe('allowed');

    await restart();
    await cluster.objectReports(groupConfig('crew'), namespace('crew'), 'Conflict');
    const subjects = async () => JSON.stringify((await admin.get(binding('crew/members'))).subjects);
    await admin.patch(crew, { users: ['alice'] });
    await eventually(async () => expect(await subjects()).not.toContain('carol'));
    await admin.patch(crew, { users: ['alice', 'dave'] });
    await cluster.objectReports(groupConfig('crew'), binding('crew/members'), 'Conflict');
    await consistently(async () => expect(await subjects()).not.toContain('dave'), 500);
    for (const config of configs) await admin.delete(config);
    for (const config of configs) await gone(config);
  });

  test('without the rights, objects are made and the config says what is missing; nco rbac is enough', async () => {
    await operator.kill();
    const roleFor = async (config: Manifest) => parseManifests((await nco(['rbac'], config)).stdout);
    const plain = namespaceConfig('rights', { rights: 'yes' }, [configMap('{{ .Name }}/notes')]);
    await admin.applyAll(...(await roleFor(plain)), binding('dave', 'namespace-config-operator', 'dave'));
    await addTenants(cluster, 'rights', { rights: 'yes' });
    const config = await configure('rights', templates, { gatePods: true });
    await restart({ user: 'dave' });
    const notes = await present(configMap('rights/notes'));
    expect((await reports(config, 'Forbidden')).message).toContain('on the resource validatingadmissionpolicies');

    await admin.applyAll(...(await roleFor(namespaceConfig('rights', {}, templates, { gatePods: true }))));
    await ready(config);
    expect(await tryDelete(alice, notes)).toContain('protects');
    await ready(await configure('rights', [configMap('{{ .Name }}/notes', { a: '1' })]));
  });

  test('without the API, objects are made and repaired, and the config says what is missing', async () => {
    const proxy = await FaultProxy.start(cluster);
    onTestFinished(() => proxy.close());
    const missing = proxy.inject(/\/validatingadmissionpolic/, { code: 404 });
    await restart({ server: proxy.server });
    await addTenants(cluster, 'unserved', { unserved: 'yes' });
    const notes = configMap('unserved/notes', { a: '1' });
    const config = await configure('unserved', [guarded(notes)], { gatePods: true });
    expect((await reports(config, 'KindNotServed')).message).toContain('need ValidatingAdmissionPolicy');
    await alice.patch(await present(notes), { data: { a: '2' } });
    await holds(notes, 'data.a', '1');

    missing.lift();
    await ready(config);
    expect(await tryDelete(alice, notes)).toContain('protects');
  });

  test('the policies go with the CRDs, whether or not an operator runs', async () => {
    await restart();
    const notes = await admin.get(configMap('steps/notes'));
    const [policy, stray] = [await admin.get(policyOf('protect', 'steps')), 'nco-protect-stray'];
    // No operator looks for this one, so only its owner can take it along.
    const { ownerReferences } = policy.metadata;
    await admin.create(manifest(ADMISSION, policy.kind, stray, { metadata: { ownerReferences }, spec: policy.spec }));
    await admin.delete(
      manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'namespaceconfigs.redhatcop.redhat.io'),
    );
    // Release 1.30 leaves out the items of an empty list of these.
    for (const plural of ['validatingadmissionpolicies', 'validatingadmissionpolicybindings'])
      await eventually(async () =>
        expect((await admin.request('GET', `/apis/${ADMISSION}/${plural}`)).items ?? []).toEqual([]),
      );
    await eventually(async () => (await tryDelete(alice, notes)) === 'allowed');
    await consistently(async () => expect((await admin.get(notes)).metadata.uid).toBe(notes.metadata.uid), 500);
  });
});
