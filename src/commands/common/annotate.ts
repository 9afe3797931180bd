import type { Config } from '../../api/spec.ts';
import type { Client } from '../../kube/client.ts';
import { configResource, objectPath } from '../../kube/resource.ts';

/** Not `kubectl-…`, since Flux removes the fields of such managers. */
const FIELD_MANAGER = 'nco-cli';

/** Sets these annotations, or removes those that are null. It touches no other, so it conflicts with nobody. */
export async function annotate(
  client: Client,
  { kind, metadata: { name, uid = '' } }: Config,
  annotations: Readonly<Record<string, string | null>>,
): Promise<void> {
  await client.json({
    verb: 'patch',
    path: objectPath({ resource: configResource(kind), name }),
    query: { fieldManager: FIELD_MANAGER },
    headers: { 'Content-Type': 'application/merge-patch+json' },
    // With the UID, the server refuses the patch if the config has been made anew.
    body: { metadata: { uid, annotations } },
  });
}
