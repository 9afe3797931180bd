import { describe, expect, test } from 'vitest';
import { digest } from '../../../src/enforce/records/digest.ts';
import { OPERATOR_NAMESPACE } from '../../support/audit.ts';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  readManifests,
  role,
  secret,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { MANAGED, RECORD, scenariosOn } from '../../support/scenario.ts';
import { patch, patchWaitsOn } from '../enforce/patching/kit.ts';

const cluster = await useCluster({ controllers: ['namespace'] });
const { admin, audit, ready, objectReports, present, gone } = cluster;
const { scenario, matches, holds, survive } = scenariosOn(cluster);
const { withdrawn, remove, label } = patchWaitsOn(cluster);
let operator = await cluster.startOperator();

const once = (object) => template(object, { mode: 'Once' });
const KEEP = { prune: { keepOnDelete: true } };
const KEY = secret(`${OPERATOR_NAMESPACE}/nco-key-seal`);

async function deleteMade(config, object) {
  await admin.delete(await present(object));
  await objectReports(config, object, 'MadeOnce');
}

describe.concurrent('mode Once', () => {
  test('makes again what the operator pruned, but not what someone else deleted', async () => {
    const { config, enforce, select } = await scenario('flap');
    await enforce([once(configMap('flap/pruned')), once(configMap('flap/deleted'))]);
    await deleteMade(config, configMap('flap/deleted'));
    await select(false);
    await gone(configMap('flap/pruned'));
    await select(true);
    await present(configMap('flap/pruned'));
    await objectReports(config, configMap('flap/deleted'), 'MadeOnce');
  });

  test('makes again what went with a Namespace that the operator deleted', async () => {
    const team = await admin.create(group('crew', { crew: 'yes' }));
    const templates = [
      template(namespace('crew'), { deletionPolicy: 'Delete' }),
      ...['stays', 'ran'].map((name) => once(configMap(`crew/${name}`))),
    ];
    const config = await admin.apply(groupConfig('crew', { crew: 'yes' }, templates));
    await deleteMade(config, configMap('crew/ran'));
    await label(team, { crew: null });
    await gone(namespace('crew'));
    await label(team, { crew: 'yes' });
    for (const name of ['stays', 'ran']) await present(configMap(`crew/${name}`));
    await deleteMade(config, configMap('crew/ran'));
  });
});

describe.concurrent('a withdrawal', () => {
  test("restores a Secret's former value, which its record does not show", async () => {
    const { enforce, select } = await scenario('hidden');
    await admin.create(secret('hidden/login', { password: 'their-password' }));
    await enforce([patch(secret('hidden/login', { password: 'ours' }))]);
    const { metadata } = await holds(secret('hidden/login'), 'data.password', btoa('ours'));
    expect(JSON.stringify(metadata)).not.toMatch(new RegExp(`their-password|${btoa('their-password').slice(0, 16)}`));
    await select(false);
    expect((await withdrawn(secret('hidden/login'))).data).toEqual({ password: btoa('their-password') });
  });

  test.for([1, 2])('by %i configs removes a subject that its owner removed and a patch put back', async (count) => {
    const name = `put-back-${count}`;
    await scenario(name);
    const team = await admin.create(binding(`${name}/team`, 'view', 'ann', 'bob', 'eve'));
    const templates = [patch(binding(`${name}/team`, 'view', 'bob', 'eve'))];
    const configs = ['a', 'b'].slice(0, count).map((id) => namespaceConfig(name + id, { scenario: name }, templates));
    for (const config of configs) await ready(await admin.apply(config));
    await admin.patch(team, { subjects: team.subjects.slice(0, 2) });
    await matches(team, { subjects: [{ name: 'ann' }, { name: 'bob' }, { name: 'eve' }] });
    await eventually(async () => expect(JSON.stringify(await admin.get(team))).not.toMatch(/eve[^\]]*\][^}]*had/));
    for (const config of configs) await remove(config);
    expect((await withdrawn(team)).subjects.map((subject) => subject.name)).toEqual(['ann', 'bob']);
  });
});

/** A config with a patch on a ConfigMap and on a Secret, and an object that has been made once and has gone. */
async function remembering(name, spec) {
  await scenario(name);
  await admin.create(configMap(`${name}/level`, { level: 'theirs' }));
  await admin.create(secret(`${name}/level`, { level: 'theirs' }));
  const templates = [
    patch(configMap(`${name}/level`, { level: 'ours' })),
    patch(secret(`${name}/level`, { level: 'ours' })),
    once(configMap(`${name}/seed`)),
    configMap(`${name}/plain`),
  ];
  const named = (configName) => namespaceConfig(configName, { scenario: name }, templates, spec);
  await ready(await admin.apply(named(name)));
  await deleteMade(named(name), configMap(`${name}/seed`));
  const expectRemembered = async (config) => {
    await objectReports(config, configMap(`${name}/seed`), 'MadeOnce');
    await ready(config);
    await label(namespace(name), { scenario: null });
    expect((await withdrawn(configMap(`${name}/level`))).data).toEqual({ level: 'theirs' });
    expect((await withdrawn(secret(`${name}/level`))).data).toEqual({ level: btoa('theirs') });
    await gone(configMap(`${name}/plain`));
  };
  return { named, expectRemembered };
}

describe.concurrent('former values and the memory of Once', () => {
  test.for([
    ['remade', 'remade'],
    ['renamed', 'new-name'],
  ])('outlast a config that is %s with keepOnDelete', async ([name, newName]) => {
    const { named, expectRemembered } = await remembering(name, KEEP);
    await remove(named(name));
    await expectRemembered(await admin.apply(named(newName)));
  });

  test('outlast a rename in which the new config comes first', async () => {
    const { named, expectRemembered } = await remembering('overlap', KEEP);
    await ready(await admin.apply(named('successor')));
    await remove(named('overlap'));
    await expectRemembered(named('successor'));
  });
});

describe.concurrent("a record that is not the operator's", () => {
  const recorded = (object, record) =>
    withMetadata(object, { labels: { [MANAGED]: 'true' }, annotations: { [RECORD]: record } });

  test('deletes nothing and counts towards no limit, whether it has no seal or that of another object', async () => {
    const { config, enforce, select } = await scenario('unsealed');
    await enforce([binding('unsealed/real', 'view', 'ann')], { prune: { delaySeconds: 1, maxPending: 1 } });
    const real = JSON.parse((await admin.get(binding('unsealed/real'))).metadata.annotations[RECORD]);
    const others = await Promise.all(
      [real, { ...real, seal: undefined }, { ...real, seal: undefined, v: 1 }].map((record, i) => {
        const id = digest(`RoleBinding.rbac.authorization.k8s.io/unsealed/other-${i}`);
        return admin.create(recorded(binding(`unsealed/other-${i}`), JSON.stringify({ ...record, id })), 'nco');
      }),
    );
    const listed = await nco(['get', '-n', 'unsealed', `--kubeconfig=${cluster.kubeconfig()}`]);
    expect(listed.stdout).toContain('real');
    expect(listed.stdout).not.toContain('other-');
    await select(false);
    await gone(binding('unsealed/real'));
    await ready(config);
    await survive(...others);
  });

  test("does not make a Namespace the operator's, nor does the name of its field manager", async () => {
    await admin.create(group('claimed', { claimed: 'yes' }));
    const theirs = await admin.create(namespace('claimed', { by: 'someone' }), 'nco');
    const config = groupConfig('claimed', { claimed: 'yes' }, [template(namespace('claimed'), { adopt: false })]);
    await objectReports(await admin.apply(config), theirs, 'Conflict');
  });
});

test('the commands are right for a user who may not read the key', async () => {
  const { named } = await remembering('reader');
  const reader = role('reader', [
    { apiGroups: ['redhatcop.redhat.io', 'user.openshift.io', 'apiextensions.k8s.io'], resources: ['*'], verbs: ['*'] },
    {
      apiGroups: ['', 'rbac.authorization.k8s.io'],
      resources: ['namespaces', 'configmaps', 'rolebindings'],
      verbs: ['*'],
    },
  ]);
  await admin.applyAll(reader, binding('reader', reader, 'bob'));
  const config = named('reader');
  config.spec.templates.splice(1, 1);
  await ready(await admin.apply(config));
  await eventually(async () => expect((await cluster.statusOf(config)).managedKinds).toHaveLength(2));
  const outputs = (user) =>
    Promise.all(
      [['diff'], ['get', 'reader'], ['explain', 'namespace/reader']].map(async (args) => {
        const flags = [...args, `--kubeconfig=${cluster.kubeconfig({ user })}`];
        return (await nco(flags, ...(args[0] === 'diff' ? [config] : []))).stdout;
      }),
    );
  const [withKey, without] = [await outputs('admin'), await outputs('bob')];
  expect(without).toEqual(withKey);
  expect(without).toEqual(['No changes', 'plain', 'MadeOnce'].map((text) => expect.stringContaining(text)));
  expect(audit.requests({ user: 'bob', namespace: OPERATOR_NAMESPACE }).map(({ code }) => code)).toEqual([
    403, 403, 403,
  ]);
});

test("all that is remembered outlasts the manual's reinstall", async () => {
  const { named, expectRemembered } = await remembering('reinstall');
  const crds = readManifests(repoPath('crds'));
  for (const crd of crds) await admin.delete(crd);
  for (const crd of crds) await gone(crd);
  await operator.stop();
  await admin.applyAll(...crds);
  operator = await cluster.startOperator();
  await expectRemembered(await eventually(() => admin.apply(named('reinstall'))));
});

test('a store that is deleted under a running operator is written again before it stops', async () => {
  await operator.kill();
  operator = await cluster.startOperator();
  const { named, expectRemembered } = await remembering('emptied');
  const { data } = await admin.get(KEY);
  await admin.request('DELETE', `/api/v1/namespaces/${OPERATOR_NAMESPACE}/secrets`);
  await operator.stop();
  expect((await admin.get(KEY)).data).toEqual(data);
  operator = await cluster.startOperator();
  await expectRemembered(named('emptied'));
});

test('after the key is lost, the records that are there are trusted once and sealed anew', async () => {
  operator = await cluster.startOperator();
  const { config, enforce, select } = await scenario('lost');
  await enforce([configMap('lost/plain')]);
  const leaving = await scenario('lost-leaving');
  await leaving.enforce([role('lost-leaving/plain')]);
  const recordOn = async (object) => (await admin.get(object)).metadata.annotations[RECORD];
  const before = await recordOn(configMap('lost/plain'));
  await operator.kill();
  await admin.delete(KEY);
  await leaving.select(false);
  await admin.patch(leaving.config, { status: null }, { subresource: 'status' });

  await cluster.startOperator();
  await gone(role('lost-leaving/plain'));
  await eventually(async () => expect(await recordOn(configMap('lost/plain'))).not.toBe(before));
  await ready(config);
  await select(false);
  await gone(configMap('lost/plain'));
});

test('an operator without the rights for its store is not ready, and names them', async () => {
  const crdReader = role('crd-reader', [{ apiGroups: ['apiextensions.k8s.io'], resources: ['*'], verbs: ['get'] }]);
  await admin.applyAll(crdReader, binding('crd-reader', crdReader, 'carol'));
  const { probeUrl } = await cluster.startOperator({ user: 'carol', store: false, wait: false });
  await eventually(async () => {
    const answer = await fetch(`${probeUrl}/readyz`);
    expect([answer.status, await answer.text()]).toEqual([
      503,
      expect.stringContaining(`get, list, create, update and delete on secrets in the namespace ${OPERATOR_NAMESPACE}`),
    ]);
  });
});

test('an operator stops when an older CRD is put back, and goes on when that is undone', async () => {
  const running = await cluster.startOperator();
  const { config, configure } = await scenario('older');
  const name = 'namespaceconfigs.redhatcop.redhat.io';
  const crd = manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', name);
  const { spec } = await admin.get(crd);
  const older = readManifests(repoPath('test/fixtures/0.2.0/crds')).find(({ metadata }) => metadata.name === name);
  await admin.patch(crd, { spec: older.spec });
  let edits = 0;
  await eventually(
    async () => {
      await configure([configMap('older/plain', { edit: String(++edits) })]);
      expect(running.errors.at(-1)?.problem).toContain('Run kubectl apply');
    },
    { interval: 300 },
  );
  expect(await running.probe('/readyz')).toBe(503);
  await admin.patch(crd, { spec });
  await ready(await configure([configMap('older/other')]));
  await ready(config);
});
