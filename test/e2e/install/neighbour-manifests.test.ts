import { expect, test } from 'vitest';
import { API_GROUP, API_VERSION, CONFIG_KIND_NAMES } from '../../../src/api/kinds.ts';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { binding, crd, group, manifest, namespace, namespaceConfig, role } from '../../support/manifests.ts';
import { snippet } from '../../support/manual.ts';
import { shell } from '../../support/shell.ts';

// What is shipped for Flux, OLM and OpenShift, as far as the API server alone can show it.
const cluster = await useCluster({ controllers: [] });
const { admin } = cluster;

test.concurrent.each(CONFIG_KIND_NAMES)('a %s that the operator has not seen says so', async (kind) => {
  const config = await admin.create(manifest(API_VERSION, kind, 'unseen'));
  expect(config).toMatchObject({ metadata: { generation: 1 }, status: { observedGeneration: 0 } });
});

test('the admission policy lets only authors write configs', async () => {
  const asOlmGrants = role('olm-admin', [{ apiGroups: [API_GROUP], resources: ['namespaceconfigs'], verbs: ['*'] }]);
  await admin.applyAll(asOlmGrants, binding('olm-admin', asOlmGrants, 'alice'));
  const [editor, author] = [cluster.client({ user: 'alice' }), cluster.client({ user: 'bob' })];
  const config = await eventually(() => editor.create(namespaceConfig('guarded')));

  await shell(cluster, snippet('docs/guides/openshift.md', 'admission-policy.yaml'));
  await admin.apply(binding('authors', 'namespace-config-operator-author', 'bob'));
  const refusal = /403.*takes the ClusterRole namespace-config-operator-author/;
  await eventually(() => expect(editor.patch(config, { spec: { suspend: true } })).rejects.toThrow(refusal));
  await expect(editor.create(namespaceConfig('another'))).rejects.toThrow(refusal);
  await expect(editor.delete(config)).rejects.toThrow(refusal);
  await expect(editor.request('DELETE', `/apis/${API_VERSION}/namespaceconfigs`)).rejects.toThrow(refusal);

  await eventually(() => author.create(namespaceConfig('another')));
  await author.patch(config, { spec: { suspend: false } });
  await author.delete(config);
  await cluster.client({ user: 'operator' }).delete(namespaceConfig('another'));
});

test.concurrent("OpenShift's platform Prometheus may find the operator's pod, and no other", async () => {
  const home = 'namespace-configuration-operator';
  const kinds = ['ServiceMonitor', 'PrometheusRule'];
  await admin.applyAll(namespace(home), ...kinds.map((kind) => crd('monitoring.coreos.com', kind)));
  await eventually(() => shell(cluster, snippet('docs/guides/openshift.md', 'config/openshift-monitoring')));

  const asPrometheus = (command: string) =>
    shell(cluster, `kubectl --as=system:serviceaccount:openshift-monitoring:prometheus-k8s ${command}`);
  await eventually(() => asPrometheus(`get pods,services,endpoints,endpointslices -n ${home}`));
  await expect(asPrometheus('get pods -n default')).rejects.toThrow('forbidden');
  await admin.get(manifest('monitoring.coreos.com/v1', 'ServiceMonitor', `${home}/namespace-config-operator`));
});

test.concurrent.each(['Payments Team', 'ann@example.com', 'ldap:ann'])(
  'the user API for plain Kubernetes refuses the name %j, as the manual warns',
  async (name) => {
    await expect(admin.create(group(name))).rejects.toThrow(/422.*RFC 1123 subdomain/);
  },
);
