import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  template,
} from '../../support/manifests.ts';
import { RECORD, scenariosOn } from '../../support/scenario.ts';
import { addTenants, tryPod } from '../enforce/protection/kit.ts';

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

test.concurrent("a gate stays closed while the object in place is another config's, and its own is refused", async () => {
  const policy = (spec: object): Manifest => networkPolicy('promoted/default', spec);
  const loose = namespaceConfig('loose', { tier: 'loose' }, [policy({ ingress: [{}] })]);
  const misspelt = policy({ policyTypes: ['ingress'] });
  const strict = (wanted: Manifest): Manifest =>
    namespaceConfig('strict', { tier: 'strict' }, [wanted], { gatePods: true });
  const source = await addTenants(cluster, 'promoted', { tier: 'loose' });
  await ready(await admin.apply(loose));
  await ready(await admin.apply(strict(misspelt)));
  await admin.patch(source, { metadata: { labels: { tier: 'strict' } } });
  await objectReports(strict(misspelt), misspelt, 'Invalid');
  const isClosed = async (): Promise<boolean> => (await tryPod(alice, 'promoted')) !== 'allowed';
  await eventually(isClosed);
  await consistently(isClosed);
  await admin.apply(strict(policy({ policyTypes: ['Ingress'] })));
  await eventually(async () => !(await isClosed()));
});

test.concurrent('a gate stays closed on a void quota that carries a saved record', async () => {
  const bob = cluster.client({ user: 'bob' });
  const quota = (path: string, scopes?: string[]) =>
    manifest('v1', 'ResourceQuota', path, { spec: { hard: { pods: '1' }, scopes } });
  const select = (scenario: string | null) => admin.patch(namespace('replay'), { metadata: { labels: { scenario } } });
  const forged = quota('replay/default', ['Terminating']);
  await addTenants(cluster, 'replay', { scenario: 'replay' });
  const config = await admin.apply(
    namespaceConfig('replay', { scenario: 'replay' }, [quota('{{ .Name }}/default')], { gatePods: true }),
  );
  await ready(config);
  const { annotations } = (await admin.get(forged)).metadata;
  await select(null);
  await gone(forged);
  await eventually(
    async () => !JSON.stringify((await admin.get(namespace('replay'))).metadata.labels).includes('nco.'),
  );
  await bob.create({ ...forged, metadata: { ...forged.metadata, annotations } }, 'nco');
  await select('replay');
  await objectReports(config, forged, 'Immutable');
  await consistently(async () => expect(await tryPod(alice, 'replay')).not.toBe('allowed'));
});
