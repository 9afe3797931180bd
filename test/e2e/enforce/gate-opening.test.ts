import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  quota,
  template,
} from '../../support/manifests.ts';
import { addTenants, bindingOf, tryPod } from './protection/kit.ts';

const cluster = await useCluster();
const { admin, ready, objectReports, gone, present } = cluster;
const alice = cluster.client({ user: 'alice' });
await cluster.startOperator();

async function isClosed(name: string): Promise<boolean> {
  return (await tryPod(alice, name)) !== 'allowed';
}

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
  await eventually(() => isClosed('promoted'));
  await consistently(() => isClosed('promoted'));
  await admin.apply(strict(policy({ policyTypes: ['Ingress'] })));
  await eventually(async () => !(await isClosed('promoted')));
});

test.concurrent('a gate stays closed on a void quota that carries a saved record', async () => {
  const bob = cluster.client({ user: 'bob' });
  const podQuota = (path: string, scopes?: string[]) =>
    manifest('v1', 'ResourceQuota', path, { spec: { hard: { pods: '1' }, scopes } });
  const select = (scenario: string | null) => admin.patch(namespace('replay'), { metadata: { labels: { scenario } } });
  const forged = podQuota('replay/default', ['Terminating']);
  await addTenants(cluster, 'replay', { scenario: 'replay' });
  const config = await admin.apply(
    namespaceConfig('replay', { scenario: 'replay' }, [podQuota('{{ .Name }}/default')], { gatePods: true }),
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
  await consistently(() => isClosed('replay'));
  await nco(['pause', 'quota/default', '-n', 'replay', '--for', '1h', '--kubeconfig', cluster.kubeconfig()]);
  await objectReports(config, forged, 'Paused');
  await consistently(() => isClosed('replay'));
});

test.concurrent('a gate stays closed while a label of the Namespace is refused', async () => {
  const label = 'pod-security.kubernetes.io/enforce';
  const at = (level: string) => [
    template(namespace('{{ .Name }}', { [label]: level }), { enforcedPaths: [`.metadata.labels["${label}"]`] }),
  ];
  const source = await addTenants(cluster, 'hardened', { level: 'open' });
  await ready(await admin.apply(namespaceConfig('open', { level: 'open' }, at('privileged'))));
  const config = await admin.apply(namespaceConfig('hard', { level: 'hard' }, at('Restricted'), { gatePods: true }));
  await ready(config);
  await admin.patch(source, { metadata: { labels: { level: 'hard' } } });
  await objectReports(config, source, 'Invalid');
  await eventually(() => isClosed('hardened'));
  await consistently(() => isClosed('hardened'));
});

test.concurrent('turning a gate on spares a namespace whose object is there, though its edit is refused', async () => {
  const storage = quota('running/storage');
  const configWith = (size: string, spec = {}) =>
    namespaceConfig(
      'running',
      { scenario: 'running' },
      [quota('{{ .Name }}/storage', { 'requests.storage': size })],
      spec,
    );
  await addTenants(cluster, 'running', { scenario: 'running' });
  await ready(await admin.apply(configWith('1Gi')));
  await objectReports(await admin.apply(configWith('-1', { gatePods: true })), storage, 'Invalid');
  await present(bindingOf('gate', 'running'));
  await addTenants(cluster, 'newcomer', { scenario: 'running' });
  await eventually(() => isClosed('newcomer'));
  expect(await isClosed('running')).toBe(false);
});
