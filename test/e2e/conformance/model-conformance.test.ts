import { describe, expect, test } from 'vitest';
import { apiPath } from '../../../src/kube/resource.ts';
import { APPLY, JSON_PATCH, MERGE_PATCH, metadataOnly } from '../../simulation/conformance/calls.ts';
import { randomRun } from '../../simulation/conformance/random-run.ts';
import { RealServer } from '../../simulation/conformance/real-server.ts';
import { SUBJECTS } from '../../simulation/conformance/subjects.ts';
import { CRDS, Twins } from '../../simulation/conformance/twins.ts';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, crd, namespace, readManifests, withMetadata } from '../../support/manifests.ts';
import { IS_PINNED_RELEASE } from '../../support/releases.ts';
import { repoPath } from '../../support/repo.ts';

// NCO_MODEL_SEEDS=100 makes that many random runs for each kind.
const SEEDS = Array.from({ length: Number(process.env.NCO_MODEL_SEEDS ?? 3) }, (_, i) => i + 1);
if (SEEDS.length === 0) throw new Error(`NCO_MODEL_SEEDS must be a count, not "${process.env.NCO_MODEL_SEEDS}"`);
const INSTALLED = [...readManifests(repoPath('crds')), ...readManifests(repoPath('config/user-api'))];
const onPinned = describe.runIf(IS_PINNED_RELEASE).concurrent;
const NAMESPACES = '/api/v1/namespaces';

// Answers can be compared one by one only where no controller writes in between.
const [quiet, controlled] = await Promise.all([
  useCluster({ controllers: [], audit: false }),
  useCluster({
    controllers: ['namespace', 'serviceaccount', 'garbagecollector', 'pvc-protection'],
    audit: false,
    crds: false,
    userApi: false,
  }),
]);

function twinsOn(cluster, onTestFinished) {
  const twins = new Twins(new RealServer(cluster), cluster === quiet ? INSTALLED : []);
  onTestFinished(() => twins.close());
  return twins;
}

/** A namespace on both servers, and the path of its ConfigMaps. */
async function scene(name, onTestFinished, cluster = quiet) {
  const twins = twinsOn(cluster, onTestFinished);
  const call = (method, path, body, type) => twins.agree({ method, path, body, type });
  await call('POST', NAMESPACES, namespace(name));
  return { twins, call, maps: `${NAMESPACES}/${name}/configmaps` };
}

function runChores(model) {
  while (model.pendingChores().length > 0) for (const chore of model.pendingChores()) chore();
}

/** Lets the controllers of both finish, and requires the same finalizers on the object, or that it is gone. */
async function expectSettled(twins, path, expected) {
  runChores(twins.model);
  const state = ({ code, body }) => (code === 404 ? 'gone' : (JSON.parse(body).metadata.finalizers ?? []));
  await eventually(async () => {
    const { model, real } = await twins.send({ method: 'GET', path });
    expect([state(model), state(real)]).toEqual([expected, expected]);
  });
}

const held = (object) => withMetadata(object, { finalizers: ['example.com/hold'] });
const RELEASE = { metadata: { finalizers: null } };

onPinned("the model's chores end where the real controllers do", () => {
  test('a Namespace gets its ServiceAccount, is emptied, and goes once nothing holds it', async ({
    onTestFinished,
  }) => {
    const { twins, call, maps } = await scene('emptied', onTestFinished, controlled);
    await expectSettled(twins, `${NAMESPACES}/emptied/serviceaccounts/default`, []);
    await call('POST', maps, configMap('emptied/free'));
    await call('POST', maps, held(configMap('emptied/held')));
    await call('DELETE', `${NAMESPACES}/emptied`);
    await expectSettled(twins, `${maps}/free`, 'gone');
    await expectSettled(twins, `${NAMESPACES}/emptied`, []);
    await twins.send({ method: 'PATCH', path: `${maps}/held`, body: RELEASE, type: MERGE_PATCH });
    await expectSettled(twins, `${NAMESPACES}/emptied`, 'gone');
  });

  test('the orphan finalizer is taken off, and no other', async ({ onTestFinished }) => {
    const { twins, call, maps } = await scene('orphaned', onTestFinished, controlled);
    await call('POST', maps, held(configMap('orphaned/held')));
    await call('DELETE', `${maps}/held`, { propagationPolicy: 'Orphan' });
    await expectSettled(twins, `${maps}/held`, ['example.com/hold']);
  });

  test('a claim that nothing uses goes', async ({ onTestFinished }) => {
    const { twins, call } = await scene('claims', onTestFinished, controlled);
    const claims = `${NAMESPACES}/claims/persistentvolumeclaims`;
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await call('POST', claims, { metadata: { name: 'data' }, spec });
    await call('DELETE', `${claims}/data`);
    await expectSettled(twins, `${claims}/data`, 'gone');
  });

  test('a CRD takes its objects with it, and ends their watches', async ({ onTestFinished }) => {
    const { twins, call } = await scene('widgets', onTestFinished);
    const [definition, widgets] = [`${CRDS}/widgets.example.com`, '/apis/example.com/v1/namespaces/widgets/widgets'];
    const widget = (name) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name } });
    const bothAnswer = (request, code) =>
      eventually(async () => expect(await twins.send(request)).toMatchObject({ model: { code }, real: { code } }));
    await bothAnswer({ method: 'POST', path: CRDS, body: crd('example.com', 'Widget') }, 201);
    await bothAnswer({ method: 'GET', path: widgets }, 200);
    const watch = await twins.watch(`${widgets}?watch=true&resourceVersion=0`);
    await call('POST', widgets, widget('free'));
    await call('POST', widgets, held(widget('held')));

    await bothAnswer({ method: 'DELETE', path: definition }, 200);
    await expectSettled(twins, `${widgets}/free`, 'gone');
    await eventually(() => call('POST', `${widgets}?dryRun=All`, widget('late')));
    await eventually(() => call('GET', `${widgets}/held`));
    await call('PATCH', `${widgets}/held`, RELEASE, MERGE_PATCH);
    await expectSettled(twins, definition, 'gone');
    await eventually(() => watch.ended.real && watch.ended.model);
    expect(await watch.compare()).toEqual(['ADDED', 'ADDED', 'DELETED', 'MODIFIED', 'DELETED']);
    for (const path of [widgets, `${widgets}/free`, '/apis/example.com/v1', '/apis/example.com']) {
      await eventually(async () => expect((await call('GET', path)).code).toBe(404));
    }
  });
});

onPinned('the model answers as the real server does', () => {
  test.for([...new Set(SUBJECTS.map(({ apiVersion }) => apiPath(apiVersion)))])(
    'discovery at %s',
    async (path, { onTestFinished }) => {
      const { model, real } = await twinsOn(quiet, onTestFinished).send({ method: 'GET', path });
      const resources = ({ body }) =>
        JSON.parse(body).resources.map(({ name, kind, namespaced, verbs }) => [name, kind, namespaced, verbs.sort()]);
      expect(resources(real)).toEqual(expect.arrayContaining(resources(model)));
    },
  );

  test('the list of groups', async ({ onTestFinished }) => {
    const twins = twinsOn(quiet, onTestFinished);
    const core = await twins.send({ method: 'GET', path: '/api' });
    expect(JSON.parse(core.real.body)).toMatchObject(JSON.parse(core.model.body));
    const { model, real } = await twins.send({ method: 'GET', path: '/apis' });
    const groups = ({ body }) => JSON.parse(body).groups.map(({ name, preferredVersion }) => [name, preferredVersion]);
    expect(groups(model).length).toBeGreaterThan(4);
    expect(groups(real)).toEqual(expect.arrayContaining(groups(model)));
  });

  test('what is missing', async ({ onTestFinished }) => {
    const { call, maps } = await scene('missing', onTestFinished);
    await call('GET', '/apis/user.openshift.io');
    const paths = [
      '/apis/none.example/v1/things/a',
      '/apis/user.openshift.io/v2',
      '/apis/user.openshift.io/v1/things',
      '/api/v1/things/a',
      '/apis/rbac.authorization.k8s.io/v2',
    ];
    for (const path of [...paths, `${maps}/absent`]) expect((await call('GET', path)).code).toBe(404);
    await call('GET', `${NAMESPACES}/absent/configmaps`);
    await call('GET', `${NAMESPACES}/absent/configmaps/a`);
    await call('POST', `${NAMESPACES}/absent/configmaps`, configMap('absent/a'));
    await call('PATCH', `${NAMESPACES}/absent/configmaps/a?fieldManager=m`, configMap('absent/a'), APPLY);
  });

  test('a terminating Namespace takes changes but nothing new', async ({ onTestFinished }) => {
    const { call, maps } = await scene('terminating', onTestFinished);
    const apply = (name) => call('PATCH', `${maps}/${name}?fieldManager=m`, configMap(`terminating/${name}`), APPLY);
    await apply('old');
    await call('DELETE', `${NAMESPACES}/terminating`);
    expect((await apply('new')).code).toBe(403);
    expect((await apply('old')).code).toBe(200);
    await call('POST', maps, configMap('terminating/old'));
  });

  test('malformed objects', async ({ onTestFinished }) => {
    const { call, maps } = await scene('malformed', onTestFinished);
    const valid = configMap('malformed/a');
    const flawed = [
      { ...valid, data: { key: 1 } },
      withMetadata(valid, { namespace: 'other' }),
      withMetadata(valid, { labels: { key: 'not valid' } }),
    ];
    for (const body of flawed) await call('POST', maps, body);
    await call('POST', maps, configMap('malformed/Not_Valid'));
    await call('POST', maps, withMetadata(valid, { resourceVersion: '1' }));
    await call('POST', maps, valid);
    for (const body of [...flawed, configMap('malformed/b')]) {
      await call('PATCH', `${maps}/a?fieldManager=m&force=true`, body, APPLY);
      await call('PATCH', `${maps}/a`, body, MERGE_PATCH);
    }
  });

  test("an apply drops a created field once the creator's entry is taken over", async ({ onTestFinished }) => {
    const { call, maps } = await scene('takeover', onTestFinished);
    const object = (data) => ({ ...configMap('takeover/a'), data });
    const apply = async () =>
      (await call('PATCH', `${maps}/a?fieldManager=m&force=true`, object({ a: '1' }), APPLY)).body;
    const created = await call('POST', `${maps}?fieldManager=m&fieldValidation=Strict`, object({ a: '1', b: '2' }));
    expect((await apply()).data).toEqual({ a: '1', b: '2' });
    const value = [{ ...created.body.metadata.managedFields[0], operation: 'Apply' }];
    await call(
      'PATCH',
      `${maps}/a?fieldManager=m`,
      [{ op: 'add', path: '/metadata/managedFields', value }],
      JSON_PATCH,
    );
    expect((await apply()).data).toEqual({ a: '1' });
  });

  test('pages show the moment of the first', async ({ onTestFinished }) => {
    const { twins, call, maps } = await scene('pages', onTestFinished);
    for (const name of ['e', 'a', 'c', 'd', 'b']) await call('POST', maps, configMap(`pages/${name}`));
    const first = await call('GET', `${maps}?limit=2`);
    await call('DELETE', `${maps}/c`);
    await call('POST', maps, configMap('pages/f'));
    const accept = metadataOnly('PartialObjectMetadataList');
    const second = await twins.agree({
      method: 'GET',
      path: `${maps}?limit=2&continue=${first.body.metadata.continue}`,
      accept,
    });
    const third = await call('GET', `${maps}?limit=2&continue=${second.body.metadata.continue}`);
    expect(third.body.items).toMatchObject([{ metadata: { name: 'e' } }]);
    const { resourceVersion } = first.body.items[0].metadata;
    await call('GET', `${maps}?resourceVersion=${resourceVersion}&resourceVersionMatch=Exact`);
  });

  test('versions that are too old or too new', async ({ onTestFinished }) => {
    const { twins, call, maps } = await scene('versions', onTestFinished);
    // The history of a custom kind starts with its CRD.
    const old = await twins.watch('/apis/user.openshift.io/v1/users?watch=true&resourceVersion=1');
    await eventually(() => old.ended.real && old.ended.model);
    expect(await old.compare()).toEqual(['ERROR']);
    const future = await twins.watch(`${maps}?watch=true&resourceVersion=9000000000`);
    await call('POST', maps, configMap('versions/a'));
    // The real server waits three seconds before it refuses, which is time enough for the watch to speak.
    expect((await call('GET', `${maps}?resourceVersion=9000000000`)).code).toBe(504);
    expect([await future.compare(), future.ended]).toEqual([[], { model: false, real: false }]);
  });
});

onPinned.each(SUBJECTS)('random requests about a $kind get the same answers and events', (subject) => {
  test.for(SEEDS)('seed %i', (seed, { onTestFinished }) => randomRun(twinsOn(quiet, onTestFinished), subject, seed));
});
