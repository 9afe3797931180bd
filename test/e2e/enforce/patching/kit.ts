import { expect } from 'vitest';
import { patchMarker } from '../../../../src/enforce/patch/record.ts';
import type { Cluster } from '../../../support/cluster.ts';
import { consistently, eventually } from '../../../support/eventually.ts';
import { namespace, template } from '../../../support/manifests.ts';

export const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };
export const patch = (object, fields?) => template(object, { mode: 'Patch', ...fields });
export const labelling = (labels) => patch(namespace('{{ .Name }}', labels));
export const markerOf = (name) => patchMarker(`NamespaceConfig/${name}`);

export function patchWaitsOn({ admin, audit, gone }: Cluster) {
  const label = (object, labels) => admin.patch(object, { metadata: { labels } });
  const withdrawn = (object) =>
    eventually(async () => {
      const live = await admin.get(object);
      expect(JSON.stringify([live.metadata.labels, live.metadata.annotations])).not.toContain('/patch');
      return live;
    });
  const remove = (config) => admin.delete(config).then(() => gone(config));
  async function quiet(filter) {
    const since = audit.mark();
    await consistently(() => expect(audit.writes({ user: 'operator', since, ...filter })).toEqual([]), 1000);
  }

  return { withdrawn, remove, label, quiet };
}
