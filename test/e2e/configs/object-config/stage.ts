import { expect } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { configMap, namespace, objectConfig, secret } from '../../../support/manifests.ts';
import { scenariosOn } from '../../../support/scenario.ts';

export type Stage = ReturnType<typeof stageOn>;

export const SECRETS = { apiVersion: 'v1', kind: 'Secret' };
export const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };

export function stageOn(cluster, proxy, operator) {
  const { admin, ready } = cluster;

  /** A namespace, and a config that gives each Secret labelled `test: <name>` the ConfigMap `<secret>-<name>`. */
  async function play(name) {
    await admin.apply(namespace(name));
    const labels = { test: name };
    const note = configMap(`{{ .Namespace }}/{{ .Name }}-${name}`, { type: '{{ .type }}' });
    return {
      labels,
      config: objectConfig(name),
      source: (path, own = labels, data = {}) => admin.apply(secret(path, data, { metadata: { labels: own } })),
      noteFor: (path) => configMap(`${path}-${name}`),
      configure: (spec = {}, templates = [note]) =>
        admin.apply(objectConfig(name, labels, templates, { source: SECRETS, ...spec })),
      /** The requests for its sources. */
      reads: (isWatch) => new RegExp(`^GET (?${isWatch ? '=' : '!'}.*watch=).*labelSelector=test%3D${name}\\b`),
    };
  }

  return {
    ...cluster,
    ...scenariosOn(cluster),
    proxy,
    operator,
    play,
    label: (object, labels) => admin.patch(object, { metadata: { labels } }),
    counts: (config, expected) => eventually(async () => expect(await ready(config)).toMatchObject(expected)),
  };
}
