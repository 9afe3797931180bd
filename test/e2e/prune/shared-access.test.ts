import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  type Manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  template,
} from '../../support/manifests.ts';
import { RECORD, scenariosOn } from '../../support/scenario.ts';
import { addTenants } from '../enforce/protection/kit.ts';

const cluster = await useCluster();
const { admin, ready, reports, objectReports, gone } = cluster;
const { holds, survive } = scenariosOn(cluster);
const alice = cluster.client({ user: 'alice' });
await admin.apply(namespace('tools'));
await cluster.startOperator();

/** The binding's name is computed, so a source that fails could be rendering any of them. */
const GRANT = `{{ if index .Annotations "break" }}{{ fail "broken" }}{{ end }}
{{ if index .Annotations "team" }}
${template(binding('tools/{{ .Annotations.team | lower }}', 'view', 'ann')).objectTemplate}{{ end }}`;

function annotate(name: string, annotations: Record<string, string | null>): Promise<Manifest> {
  return admin.patch(namespace(name), { metadata: { annotations } });
}

async function hasOtherSources(object: Manifest): Promise<boolean> {
  const annotations = (await admin.get(object)).metadata.annotations as Record<string, string>;
  return JSON.parse(annotations[RECORD] ?? '{}').otherSources !== undefined;
}

/** Two namespaces, `NAME-a` and `NAME-b`, for which one config renders the same binding. */
async function sharedByTwo(name: string): Promise<{ config: Manifest; access: Manifest }> {
  const access = binding(`tools/${name}`);
  const config = namespaceConfig(name, { scenario: name }, [GRANT]);
  const sources = ['a', 'b'].map((each) => namespace(`${name}-${each}`, { scenario: name }, { team: name }));
  await admin.applyAll(...sources, config);
  await ready(config);
  await eventually(() => hasOtherSources(access));
  return { config, access };
}

/** A tenant adds data to a managed ConfigMap, forces its recreate, and holds the old one with a finalizer. */
async function halfReplaced(name: string): Promise<{ config: Manifest; settings: Manifest; editors: Manifest }> {
  const [settings, editors] = [configMap(`${name}/settings`, { a: '1' }), binding(`${name}/editors`, 'edit', 'ann')];
  const templates = [template(settings, { excludedPaths: ['.data.mine'] }), editors];
  await addTenants(cluster, name, { scenario: name });
  const config = await admin.apply(namespaceConfig(name, { scenario: name }, templates));
  await ready(config);
  const frozen = { metadata: { finalizers: ['example.com/hold'] }, immutable: true, data: { a: 'x', mine: 'data' } };
  await eventually(() => alice.patch(settings, frozen));
  await objectReports(config, settings, 'DeletionPending');
  return { config, settings: await admin.get(settings), editors };
}

test.concurrent('access that two configs share for one source ends while both fail for another', async () => {
  const labels = { scenario: 'one-source' };
  const access = binding('tools/one-source');
  const configs = ['first', 'second'].map((name) => namespaceConfig(name, labels, [GRANT]));
  await admin.applyAll(namespace('granted', labels, { team: 'one-source' }), namespace('other', labels), ...configs);
  await Promise.all(configs.map((config) => ready(config)));
  await annotate('other', { break: 'yes' });
  await Promise.all(configs.map((config) => reports(config, 'RenderFailed')));
  await survive(await admin.get(access));
  await annotate('granted', { team: null });
  await gone(access);
});

test.concurrent('access stays while a source that shares it fails, and ends once that is mended', async () => {
  const { config, access } = await sharedByTwo('failing');
  const before = await admin.get(access);
  await annotate('failing-b', { break: 'yes' });
  await reports(config, 'RenderFailed');
  await annotate('failing-a', { team: null });
  await objectReports(config, access, 'PruneHeld');
  await survive(before);
  await annotate('failing-b', { break: null, team: null });
  await gone(access);
});

test.concurrent('a source that has stopped sharing access cannot keep it by failing', async () => {
  const { config, access } = await sharedByTwo('former');
  await annotate('former-b', { team: null });
  await eventually(async () => !(await hasOtherSources(access)));
  await annotate('former-b', { break: 'yes' });
  await reports(config, 'RenderFailed');
  await annotate('former-a', { team: null });
  await gone(access);
});

test.concurrent('a source that never shared access cannot keep it by failing', async () => {
  const { config, access } = await sharedByTwo('bystander');
  await admin.apply(namespace('bystander-c', { scenario: 'bystander' }, { break: 'yes' }));
  await reports(config, 'RenderFailed');
  await annotate('bystander-b', { team: null });
  await annotate('bystander-a', { team: null });
  await gone(access);
});

test.concurrent('a config that is deleted during a recreate ends its access, and puts the data back', async () => {
  const { config, settings, editors } = await halfReplaced('put-back');
  await admin.delete(config);
  await gone(editors);
  await consistently(() => admin.get(config));
  await alice.patch(settings, { metadata: { finalizers: null } });
  await gone(config);
  const { metadata } = await holds(settings, 'data.mine', 'data');
  expect(metadata.uid).not.toBe(settings.metadata.uid);
});

test.concurrent('a deleted config does not wait to put an object back into a terminating Namespace', async () => {
  const { config } = await halfReplaced('no-home');
  await admin.delete(namespace('no-home'));
  await admin.delete(config);
  await gone(config);
});

test.concurrent('a new Namespace does not get the values of a recreate in its namesake', async () => {
  const { config, settings } = await halfReplaced('reused');
  await admin.delete(namespace('reused'));
  await admin.delete(config);
  await gone(config);
  await admin.patch(settings, { metadata: { finalizers: null } });
  await gone(namespace('reused'));
  await admin.apply(namespace('reused', { scenario: 'reused' }));
  await ready(await admin.apply(namespaceConfig('reused', { scenario: 'reused' }, config.spec.templates)));
  expect((await admin.get(settings)).data).toEqual({ a: '1' });
});

test.concurrent('a source that only ever conflicted over access cannot keep it by failing', async () => {
  const access = binding('tools/rivals');
  const config = namespaceConfig('rivals', { scenario: 'rivals' }, [GRANT.replace('ann', '{{ .Name }}')]);
  const source = (name: string, annotations = {}) => namespace(name, { scenario: 'rivals' }, annotations);
  await admin.applyAll(source('holder', { team: 'rivals' }), source('rival'), config);
  await ready(config);
  await annotate('rival', { team: 'rivals' });
  await objectReports(config, access, 'Conflict');
  await annotate('rival', { break: 'yes' });
  await reports(config, 'RenderFailed');
  await annotate('holder', { team: null });
  await gone(access);
});

test.concurrent('a source that another config rejects does not keep an object that it never had', async () => {
  const open = networkPolicy('tools/open', { ingress: [{}] });
  const owner = namespaceConfig('owner', { scenario: 'owner' }, [open]);
  const stranger = namespaceConfig('stranger', { scenario: 'stranger' }, [
    `{{ if index .Annotations "bad" }}{{ reject "no" }}{{ end }}
{{ if index .Annotations "wants" }}
${template(open).objectTemplate}{{ end }}`,
  ]);
  await admin.applyAll(namespace('owner', { scenario: 'owner' }), owner);
  await admin.applyAll(namespace('stranger', { scenario: 'stranger' }, { bad: 'yes' }), stranger);
  await Promise.all([ready(owner), ready(stranger)]);
  await admin.get(open);
  await admin.delete(owner);
  await gone(open);
});

test.concurrent.for([1, 2])(
  'access whose template is removed ends while one that stood beside it fails for %i sources',
  async (count) => {
    const name = `removed-${count}`;
    const access = binding(`tools/${name}`, 'view', 'ann');
    const configure = (...templates) => admin.apply(namespaceConfig(name, { scenario: name }, templates));
    const sources = ['a', 'b'].slice(0, count).map((each) => `${name}-${each}`);
    await admin.applyAll(...sources.map((source) => namespace(source, { scenario: name })));
    const config = await configure(GRANT, access);
    await ready(config);
    for (const source of sources) await annotate(source, { break: 'yes' });
    await reports(config, 'RenderFailed');
    await survive(await admin.get(access));
    await configure(GRANT);
    await gone(access);
  },
);

test.concurrent("access stays for a source whose own template fails, when another source's template is removed", async () => {
  const access = binding('tools/two-templates', 'view', 'ann');
  const onlyFor = (
    source: string,
  ) => `{{ if eq .Name "${source}" }}{{ if index .Annotations "break" }}{{ fail "broken" }}{{ end }}
${template(access).objectTemplate}{{ end }}`;
  const configure = (...sources: string[]) =>
    admin.apply(namespaceConfig('two-templates', { scenario: 'two-templates' }, sources.map(onlyFor)));
  await admin.applyAll(...['two-a', 'two-b'].map((name) => namespace(name, { scenario: 'two-templates' })));
  const config = await configure('two-a', 'two-b');
  await ready(config);
  await eventually(() => hasOtherSources(access));
  await annotate('two-b', { break: 'yes' });
  await reports(config, 'RenderFailed');
  await objectReports(await configure('two-b'), access, 'PruneHeld');
  await survive(await admin.get(access));
});

test.concurrent.for([true, false])(
  'a binding that a finalizer holds in a deleted Namespace still loses a subject; labelled: %s',
  async (isLabelled) => {
    const name = `clinging-${isLabelled}`;
    const team = (...users: string[]) => binding(`${name}/team`, 'view', ...users);
    const configure = (...users: string[]) => admin.apply(namespaceConfig(name, { scenario: name }, [team(...users)]));
    await admin.apply(namespace(name, { scenario: name }));
    await ready(await configure('ann', 'bob'));
    await admin.patch(team(), { metadata: { finalizers: ['example.com/hold'] } });
    await admin.delete(namespace(name));
    await eventually(async () => (await admin.get(team())).metadata.deletionTimestamp !== undefined);
    if (!isLabelled) await admin.patch(team(), { metadata: { labels: null } });
    await configure('ann');
    await holds(team(), 'subjects.length', 1);
  },
);

test.concurrent('a patched subject is withdrawn though an Orphan patches the same binding, whose label stays', async () => {
  const theirs = await admin.create(binding('tools/mixed', 'view', 'owner'));
  const labelled = {
    apiVersion: theirs.apiVersion,
    kind: theirs.kind,
    metadata: { name: 'mixed', namespace: 'tools', labels: { seen: 'yes' } },
  };
  const templates = [
    template(binding('tools/mixed', 'view', 'ann'), { mode: 'Patch' }),
    template(labelled, { mode: 'Patch', deletionPolicy: 'Orphan' }),
  ];
  await admin.apply(namespace('mixed', { scenario: 'mixed' }));
  await ready(await admin.apply(namespaceConfig('mixed', { scenario: 'mixed' }, templates)));
  await holds(theirs, 'subjects.length', 2);
  await admin.patch(namespace('mixed'), { metadata: { labels: { scenario: null } } });
  expect((await holds(theirs, 'subjects', theirs.subjects)).metadata.labels).toMatchObject({ seen: 'yes' });
});
