import { expect } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { consistently, eventually } from '../../../support/eventually.ts';
import { type Manifest, readManifests } from '../../../support/manifests.ts';
import { repoPath } from '../../../support/repo.ts';
import { scenariosOn } from '../../../support/scenario.ts';

export type Stage = ReturnType<typeof stageOn>;

export function stageOn(cluster: Cluster) {
  const { admin, reports } = cluster;

  /** The config fails with this message, and these objects outlast the failure untouched. */
  async function failsAndKeeps(config: Manifest, message: string, objects: Manifest[]) {
    await eventually(async () => expect((await reports(config, 'RenderFailed')).message).toContain(message));
    await keeps(objects);
  }

  /** As a failure, but the config stays Ready. */
  async function rejectsAndKeeps(config: Manifest, message: string, objects: Manifest[]) {
    const rejection = expect.objectContaining({ message: expect.stringContaining(message) });
    await eventually(async () => expect((await cluster.ready(config)).rejections).toContainEqual(rejection));
    await keeps(objects);
  }

  function keeps(objects: Manifest[]) {
    return consistently(async () => {
      for (const object of objects) expect(await admin.get(object)).toEqual(object);
    }, 1000);
  }

  return {
    ...cluster,
    ...scenariosOn(cluster),
    failsAndKeeps,
    rejectsAndKeeps,
    applyTemplate: (name: string) => admin.apply(readManifests(repoPath(`templates/${name}.yaml`))[0] as Manifest),
    label: (object: Manifest, labels: object) => admin.patch(object, { metadata: { labels } }),
  };
}
