import type { Client } from './client.ts';
import type { ResourceList } from './discovery.ts';
import { ApiError } from './errors.ts';
import type { Resource } from './resource.ts';
import { apiPath, crdName } from './resource.ts';

export interface ServedKinds {
  /** Each kind once, in its group's most preferred version that has it. */
  readonly resources: readonly Resource[];
  /** The API versions that could not say what they serve. */
  readonly undiscovered: readonly string[];
}

type GroupList = { groups?: { versions: { groupVersion: string }[] }[] };

/** Every kind that the cluster serves. An API that is down hides no other. */
export async function servedKinds(client: Client): Promise<ServedKinds> {
  const { groups = [] } = await client.json<GroupList>({ verb: 'get', path: '/apis' });
  const byPlural = new Map<string, Resource>();
  const undiscovered: string[] = [];
  for (const apiVersion of [
    'v1',
    ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion)),
  ]) {
    const list = await client.json<ResourceList>({ verb: 'get', path: apiPath(apiVersion) }).catch((error) => {
      if (!(error instanceof ApiError) || error.code === 429 || !apiVersion.includes('.')) throw error;
      if (error.code !== 404) undiscovered.push(apiVersion);
    });
    for (const { name: plural, kind, namespaced, verbs } of list?.resources ?? []) {
      const resource = { apiVersion, kind, plural, namespaced, verbs };
      if (!plural.includes('/') && !byPlural.has(crdName(resource))) byPlural.set(crdName(resource), resource);
    }
  }
  return { resources: [...byPlural.values()], undiscovered };
}
