import { createHmac } from 'node:crypto';
import type { Cluster } from './cluster.ts';
import {
  isConfig,
  keyOfObject,
  OPERATOR_NAMESPACE,
  RECORD_ANNOTATION,
  RETAINED_LABEL,
  type Stored,
} from './objects.ts';
import { PATCH_MARKER, PATCHED_LABEL } from './patches.ts';

// The release before format 2 cannot be run here, so this turns what the operator stored into what that one would have.

const PATCH_KEY = 'the-key-of-format-1';
const NEWER_KEYS = ['seal', 'data', 'expires', 'left', 'foreign', 'retained', 'otherTemplates'];

/** `once` gives a config's `status.once`. The operator must not be running. */
export function rewriteAsFormat1(cluster: Cluster, once: (config: string) => string | undefined): void {
  const snapshot = cluster.server.snapshot();
  const rewrite = (object: Stored): Stored =>
    withOldMarkers(isConfig(object) ? withOldStatus(object, once(keyOfObject(object))) : object);
  const isInStore = ({ kind, metadata }: Stored): boolean =>
    kind === 'Secret' && metadata.namespace === OPERATOR_NAMESPACE && !metadata.name.startsWith('nco-carried-');
  const tables = [...snapshot.tables].map(([resource, table]) => {
    const objects = [...(table as ReadonlyMap<string, Stored>)].filter(([, object]) => !isInStore(object));
    return [resource, new Map(objects.map(([key, object]) => [key, rewrite(object)]))] as const;
  });
  cluster.restore({ ...snapshot, tables: new Map(tables) });
}

function withOldStatus(config: Stored, once: string | undefined): Stored {
  if (!config.status) return config;
  const { operatorNamespace: _namespace, takenOverAt: _time, retained: _count, ...status } = config.status;
  const patchKey = status.managedKinds?.some(({ patched }) => patched) ? PATCH_KEY : undefined;
  return { ...config, status: { ...status, ...(patchKey && { patchKey }), ...(once !== undefined && { once }) } };
}

function withOldMarkers(object: Stored): Stored {
  if (!object.metadata.annotations) return object;
  const copy = structuredClone(object);
  const { annotations = {}, labels, uid = '' } = copy.metadata;
  for (const [name, text] of Object.entries(annotations)) {
    if (name === RECORD_ANNOTATION) annotations[name] = oldRecord(text);
    if (name.startsWith(PATCH_MARKER)) annotations[name] = oldPatchRecord(text, uid);
  }
  delete labels?.[RETAINED_LABEL];
  delete labels?.[PATCHED_LABEL];
  return copy;
}

function oldRecord(text: string): string {
  const entries = Object.entries(JSON.parse(text)).filter(([key]) => !NEWER_KEYS.includes(key));
  return JSON.stringify({ ...Object.fromEntries(entries), v: 1 });
}

/** It did not store the former value of a Secret's key. */
function oldPatchRecord(text: string, uid: string): string {
  const bare = text
    .replace(/"seal":"[^"]*",|,"expires":"[^"]*"|,"by":\{[^}]*\}/g, '')
    .replace(/"hidden":"[^"]*"/g, '"replaced":true');
  const seal = createHmac('sha256', PATCH_KEY).update(`${uid} ${bare}`).digest('base64url').slice(0, 22);
  return `{"seal":"${seal}",${bare.slice(1)}`;
}
