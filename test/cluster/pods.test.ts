import { expect, test } from 'vitest';
import { version } from '../../package.json' with { type: 'json' };
import { POLICY_LABEL } from '../../src/api/markers.ts';
import { consistently, eventually } from '../support/eventually.ts';
import {
  configMap,
  deployment,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  quota,
  secret,
  template,
} from '../support/manifests.ts';
import { admin, gone, options, present, ready, shell } from './support/connection.ts';
import {
  CRDS,
  clearFinalizers,
  DEPLOYMENT,
  HOME,
  helm,
  installByHelm,
  installByKustomize,
  kubectl,
  OPERATOR_LABEL,
  rolledOut,
  TEST_LABEL,
  useEmptyCluster,
} from './support/installs.ts';
import { containerOf, exec, holder, kill, leaderAmong, page, pods } from './support/pods.ts';
import { CONFIG, Tenants } from './support/tenants.ts';

// One file, run in order: a cluster holds one install at a time.
useEmptyCluster();

const configFor = (name, templates, spec) => namespaceConfig(name, { [TEST_LABEL]: 'tenant' }, templates, spec);
const changePod = (spec) => admin.patch(DEPLOYMENT, { spec: { template: { spec } } });
const IDLE = ['node', '-e', 'process.on("SIGTERM", () => process.exit()); setInterval(Date, 1e6)'];
const noPods = () => eventually(async () => expect(await pods()).toEqual([]));

test('kustomize: the pod passes its probes, runs both engines and has the command; a reinstall carries on', async () => {
  await installByKustomize();
  const pod = await leaderAmong(1);
  for (const path of ['/healthz', '/readyz']) expect(await page(pod, 'probes', path)).toBe('ok\n');
  const tenants = await Tenants.create(2);
  const before = await tenants.lasting();

  // Nunjucks runs in a child process, which the read-only, unprivileged container has to allow.
  const [first] = tenants.names;
  await admin.apply(
    configFor('nunjucks', [configMap(`${first}/sum`, { sum: '{{ 1 + 2 }}' })], { templateEngine: 'Nunjucks' }),
  );
  expect((await present(configMap(`${first}/sum`))).data).toEqual({ sum: '3' });

  expect(await exec(pod, 'nco', '--version')).toContain(version);
  expect(await exec(pod, 'nco', 'get', CONFIG.metadata.name)).toContain('settings');
  expect(containerOf(await admin.get(pod)).restartCount).toBe(0);

  await shell(`kubectl delete -f crds/ --timeout=60s; kubectl delete -k config/default -l ${OPERATOR_LABEL}`);
  await noPods();
  expect(await tenants.lasting()).toEqual(before);

  await installByKustomize();
  await admin.apply(CONFIG);
  await tenants.expectServed();
  expect(await tenants.lasting()).toEqual(before);
  await tenants.expectPruned();
});

test('Helm: a reinstall waits neither for the Lease of the removed pod nor for CRDs that are still going', async () => {
  // Longer than any wait below.
  const values = { leaderElection: { leaseDuration: '1h' } };
  await installByHelm(values);
  const tenants = await Tenants.create(2);
  const before = await tenants.lasting();

  // Helm takes the rights and the pod at once. This is the order in which the pod cannot release the Lease.
  await kubectl('delete', 'clusterrolebindings,rolebindings', `--selector=${OPERATOR_LABEL}`);
  await helm('uninstall', 'nco');
  await noPods();
  expect(await holder()).not.toBe('');
  await clearFinalizers();
  for (const crd of CRDS) expect(await admin.find(crd)).toBeUndefined();

  await installByHelm(values);
  await admin.apply(CONFIG);
  await tenants.expectServed();
  expect(await tenants.lasting()).toEqual(before);
  await tenants.expectPruned();
});

test('a Deployment that is applied with its namespace starts no Pod before the quota and the policy exist', async () => {
  await installByHelm();
  const { image, imagePullPolicy } = (await leaderAmong(1)).spec.containers[0];
  const objects = (name) => [quota(`${name}/pods`, { pods: '5' }), networkPolicy(`${name}/deny`)];
  const guarded = objects('{{ .Name }}').map((object) => template(object, { protect: true }));
  await ready(await admin.apply(configFor('gated', guarded, { gatePods: true })));

  const podsIn = (name) => admin.list('v1', 'Pod', { namespace: name });
  const deploy = async (name) => {
    const idle = {
      image,
      imagePullPolicy,
      command: IDLE,
    };
    const web = deployment(`${name}/web`, {}, idle);
    await admin.applyAll(namespace(name, { [TEST_LABEL]: 'tenant' }), web);
    return web;
  };
  const expectStartedLast = async (name) => {
    await eventually(async () => (await podsIn(name)).length > 0, { interval: 10, timeout: 120_000 });
    for (const object of objects(name)) expect(await admin.find(object)).toBeDefined();
    await eventually(async () => expect((await podsIn(name))[0].status.phase).toBe('Running'));
  };
  await deploy(`${TEST_LABEL}-prompt`);
  await expectStartedLast(`${TEST_LABEL}-prompt`);

  // With no operator, the Deployment would win the race if there were no gate.
  await admin.patch(DEPLOYMENT, { spec: { replicas: 0 } });
  await noPods();
  const web = await deploy(`${TEST_LABEL}-early`);
  await eventually(async () => expect(JSON.stringify((await admin.get(web)).status)).toContain('accepts no Pod'));
  expect(await podsIn(`${TEST_LABEL}-early`)).toEqual([]);
  await admin.patch(DEPLOYMENT, { spec: { replicas: 1 } });
  await expectStartedLast(`${TEST_LABEL}-early`);
});

test.for(['first', 'last'])('an uninstall that deletes the CRDs %s leaves no admission policy', async (when) => {
  await installByHelm();
  const home = `${TEST_LABEL}-guarded`;
  const guarded = template(configMap('{{ .Name }}/guarded'), { protect: true });
  await admin.apply(namespace(home, { [TEST_LABEL]: 'tenant' }));
  await ready(await admin.apply(configFor('guarded', [guarded], { gatePods: true })));
  const policies = () => kubectl('get', 'validatingadmissionpolicies', '-l', POLICY_LABEL, '-o', 'name');
  expect((await policies()).match(/nco-[a-z]+/g)).toEqual(['nco-gate', 'nco-latch', 'nco-protect']);

  if (when === 'first') await shell('kubectl delete -f crds/ --timeout=60s');
  await helm('uninstall', 'nco');
  await noPods();
  if (when === 'last') await clearFinalizers();
  await eventually(async () => expect(await policies()).toBe(''), { timeout: 90_000, interval: 1000 });
  await admin.get(configMap(`${home}/guarded`));
});

test('two replicas under load miss nothing and remake nothing through a rolling restart and a kill', async () => {
  await installByHelm({ replicaCount: 2 });
  const tenants = await Tenants.create(20);
  const before = await tenants.lasting();
  const first = await leaderAmong(2);

  await tenants.underLoad(async () => {
    // Any change to the pod restarts it, and the kill needs this one.
    await changePod({ shareProcessNamespace: true });
    await rolledOut();
    await gone(first);
  });
  const second = await leaderAmong(2);
  expect((await pods()).map((pod) => containerOf(pod).restartCount)).toEqual([0, 0]);

  const killed = await holder();
  await tenants.underLoad(async () => {
    await kill(second);
    await eventually(async () => expect(await holder()).not.toBe(killed));
  });
  await leaderAmong(2);
  expect(await tenants.lasting()).toEqual(before);
});

test.skipIf(!options.previous)(
  'an upgrade keeps objects, passwords, what Once made and what a patch replaced',
  async () => {
    const { image, chart } = options.previous;
    await installByHelm({ image }, { chart });
    const tenants = await Tenants.create(3);
    const before = await tenants.lasting();
    const [first] = tenants.names;
    const [welcome, theirs] = [configMap(`${first}/welcome`), configMap(`${first}/theirs`, { level: 'theirs' })];
    const once = configFor('once', [template(configMap('{{ .Name }}/welcome', { to: 'you' }), { mode: 'Once' })]);
    const patch = configFor('patch', [template({ ...theirs, data: { level: 'ours' } }, { mode: 'Patch' })]);
    await admin.applyAll(theirs, once, patch);
    for (const config of [once, patch]) await ready(config);
    await admin.delete(await present(welcome));
    const old = await leaderAmong(1);

    // Helm leaves the CRDs alone, and writes the role before the Deployment.
    await shell('kubectl apply --server-side --force-conflicts -f crds/');
    await tenants.underLoad(() => installByHelm());
    await gone(old);
    expect(containerOf(await leaderAmong(1)).imageID).not.toBe(containerOf(old).imageID);
    await tenants.expectServed();
    expect(await tenants.lasting()).toEqual(before);
    await tenants.expectPruned();
    await ready(once);
    await consistently(async () => expect(await admin.find(welcome)).toBeUndefined());

    expect((await admin.get(theirs)).data).toEqual({ level: 'ours' });
    await admin.delete(patch);
    await gone(patch);
    expect((await admin.get(theirs)).data).toEqual({ level: 'theirs' });
  },
);

test('a bad upgrade never becomes ready, and leaves the old pod working', async () => {
  await installByHelm();
  const tenants = await Tenants.create(2);
  const [working, identity] = [await leaderAmong(1), await holder()];

  async function expectHeldBack(isBad) {
    const bad = await eventually(async () => {
      const pod = (await pods()).find(isBad);
      expect(await page(pod, 'probes', '/healthz')).toBe('ok\n');
      return pod;
    });
    // For longer than the kubelet's period between probes.
    await consistently(() => expect(page(bad, 'probes', '/readyz')).rejects.toThrow(), 12_000);
    expect(containerOf(await admin.get(bad))).toMatchObject({ ready: false, restartCount: 0 });
    expect((await admin.get(working)).metadata.deletionTimestamp).toBeUndefined();
    expect(await holder()).toBe(identity);
    await tenants.expectServed();
  }

  // Nothing in the pod listens on this port.
  const extraEnv = [{ name: 'HTTPS_PROXY', value: 'http://127.0.0.1:3128' }];
  await Promise.all([
    expect(installByHelm({ extraEnv }, { timeout: '20s' })).rejects.toThrow('UPGRADE FAILED'),
    expectHeldBack(({ spec }) => spec.containers[0].env.some(({ name }) => name === 'HTTPS_PROXY')),
  ]);
  await helm('rollback', 'nco', '1', '--wait');

  await changePod({ serviceAccountName: 'default' });
  await expectHeldBack(({ spec }) => spec.serviceAccountName === 'default');
});

test('the leader goes on with a new token when its old one is revoked', async () => {
  await installByHelm();
  const { serviceAccountName, containers } = (await admin.get(DEPLOYMENT)).spec.template.spec;
  const folder = '/var/run/secrets/kubernetes.io/serviceaccount';

  // A kubelet's own token lasts ten minutes at least. These come from a Secret, and each ends with its anchor.
  async function issueToken(anchor) {
    await admin.create(secret(`${HOME}/${anchor}`));
    const bound = ['--bound-object-kind=Secret', `--bound-object-name=${anchor}`];
    const token = (await kubectl('create', 'token', serviceAccountName, ...bound)).trim();
    await admin.apply(secret(`${HOME}/token`, undefined, { data: { token: btoa(token), namespace: btoa(HOME) } }));
    return token;
  }
  const oldToken = await issueToken('first');
  const sources = [{ secret: { name: 'token' } }, { configMap: { name: 'kube-root-ca.crt' } }];
  await changePod({
    automountServiceAccountToken: false,
    volumes: [{ name: 'token', projected: { sources } }],
    containers: [{ ...containers[0], volumeMounts: [{ name: 'token', mountPath: folder }] }],
  });
  await rolledOut();
  const [pod, identity] = [await leaderAmong(1), await holder()];
  const tenants = await Tenants.create(2);

  const newToken = await issueToken('second');
  const isMounted = async () => {
    // A change to the pod makes the kubelet refresh its volumes now.
    await admin.patch(pod, { metadata: { annotations: { refreshed: new Date().toISOString() } } });
    return (await exec(pod, 'cat', `${folder}/token`)) === newToken;
  };
  await eventually(isMounted, { timeout: 180_000, interval: 2000 });
  await admin.delete(secret(`${HOME}/first`));
  const review = manifest('authentication.k8s.io/v1', 'TokenReview', '', { spec: { token: oldToken } });
  await eventually(async () => !(await admin.create(review)).status.user.username, { interval: 1000 });

  // Past the renew deadline, so a leader that had kept the old token would have stood down.
  await tenants.underLoad(() => consistently(async () => (await holder()) === identity, 12_000));
  expect(await kubectl('logs', pod.metadata.name)).not.toContain('lost the Lease');
  expect(containerOf(await leaderAmong(1)).restartCount).toBe(0);
});

test('a bad image halts in the canary wave, and reverting heals it', async () => {
  await installByHelm();
  const pod = await leaderAmong(1);
  const [{ image: good }] = pod.spec.containers;
  const names = [0, 1, 2].map((index) => `${TEST_LABEL}-${index}`);
  const rollout = { progressDeadlineSeconds: 20, waves: [{ name: 'canary', maxSources: 1 }] };
  // The node never pulls, so the bad image fails with no registry being asked.
  const configWith = (image) =>
    configFor('waves', [deployment('{{ .Name }}/web', {}, { image, imagePullPolicy: 'Never', command: IDLE })], {
      rollout,
      wait: true,
    });
  const deployments = () => Promise.all(names.map((name) => admin.get(deployment(`${name}/web`))));
  const imagesOf = (all) => all.map(({ spec }) => spec.template.spec.containers[0].image);
  await admin.applyAll(...names.map((name) => namespace(name, { [TEST_LABEL]: 'tenant' })));
  await ready(await admin.apply(configWith(good)), { timeout: 180_000 });

  const bad = 'localhost/nco-absent:none';
  const config = await admin.apply(configWith(bad));
  const { failures } = await eventually(
    async () => {
      const { status } = await admin.get(config);
      expect(status.rollout).toMatchObject({ phase: 'Halted', wave: 'canary' });
      return status.rollout;
    },
    { timeout: 120_000 },
  );
  const expected = names.map((name) => (name === failures[0].source ? bad : good));
  await consistently(async () => expect(imagesOf(await deployments())).toEqual(expected), 5000);
  await expect(exec(pod, 'nco', 'rollout', 'status', 'waves')).rejects.toMatchObject({ code: 1 });

  await ready(await admin.apply(configWith(good)), { timeout: 180_000 });
  const healed = await deployments();
  expect(imagesOf(healed)).toEqual([good, good, good]);
  expect(healed.map(({ status }) => [status.replicas, status.availableReplicas])).toEqual(names.map(() => [1, 1]));
});
