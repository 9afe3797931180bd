import { hash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { OPERATOR_NAMESPACE } from '../../support/audit.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { configMap, namespace, namespaceConfig, secret } from '../../support/manifests.ts';

export const wave = (env, fields = {}) => ({ name: env, labelSelector: { matchLabels: { env } }, ...fields });
export const DEV_THEN_PROD = { waves: [wave('dev'), wave('prod', { manual: true })] };

/** A ConfigMap that says which version of the config it is from. */
export const marker = (version) => configMap('{{ .Name }}/marker', { version });

/** A config, and a namespace for each of the names. A name without its digits is the namespace's `env`. */
export async function fleetOn(cluster, id, names, rollout = DEV_THEN_PROD) {
  const { admin } = cluster;
  const config = namespaceConfig(id);
  const home = (name) => namespace(`${id}-${name}`);
  const join = (name, labels) =>
    admin.apply(namespace(`${id}-${name}`, { fleet: id, env: name.replace(/\d/g, ''), ...labels }));
  const versionIn = async (name) => (await admin.find(configMap(`${id}-${name}/marker`)))?.data.version;
  const isAt = async (versions) => {
    const found = await Promise.all(Object.keys(versions).map(async (name) => [name, await versionIn(name)]));
    expect(Object.fromEntries(found)).toEqual(versions);
  };
  const store = secret(`${OPERATOR_NAMESPACE}/nco-rollout-${hash('sha256', `NamespaceConfig/${id}`).slice(0, 16)}`);
  await Promise.all(names.map((name) => join(name)));
  return {
    config,
    store,
    join,
    versionIn,
    edit: (templates, spec = {}) => admin.apply(namespaceConfig(id, { fleet: id }, templates, { rollout, ...spec })),
    relabel: (name, labels) => admin.patch(home(name), { metadata: { labels } }),
    tamper: (name) => admin.patch(configMap(`${id}-${name}/marker`), { data: { version: 'tampered' } }),
    reaches: (versions) => eventually(() => isAt(versions)),
    stays: (versions) => consistently(() => isAt(versions), 750),
    /** Waits for `status.rollout` to match, at the current generation. */
    stands: (expected) =>
      eventually(async () => {
        const status = await cluster.statusOf(config);
        expect(status.rollout).toMatchObject(expected);
        return status;
      }),
    /** As `nco rollout promote` does, without a process. */
    promote: async (failures = 0) => {
      const { id: rollout, wave } = (await admin.get(config)).status.rollout;
      const promotion = JSON.stringify({ v: 1, rollout, wave, failures });
      await admin.patch(config, { metadata: { annotations: { 'nco.redhatcop.redhat.io/promote': promotion } } });
    },
    storedRevisions: async () => {
      const { data } = await admin.get(store);
      return Object.keys(JSON.parse(gunzipSync(Buffer.from(data['object.json.gz'], 'base64'))).specs);
    },
  };
}
