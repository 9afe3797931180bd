import type { KubeObject } from '../../api/object.ts';
import { Pool } from '../../enforce/pool.ts';
import { objectOf } from '../../enforce/requests/requests.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { isOlder, type ObjectRef } from '../../kube/resource.ts';

/** Above any real version, so that nothing which is read later can take back what has been made up. */
const FIRST_VERSION = 10n ** 19n;
const FIRST = String(FIRST_VERSION);

const TIMES = new Pool((seconds) => `${new Date(Number(seconds) * 1000).toISOString().slice(0, 19)}Z`);

let latest = FIRST_VERSION;

export function latestVersion(): string {
  return String(latest);
}

export function nextVersion(): string {
  return String(++latest);
}

/** The server knows nothing of a version that a preview has made up. */
export function isMadeUp({ resourceVersion }: Pick<Live, 'resourceVersion'>): boolean {
  return !isOlder(resourceVersion, FIRST);
}

/** The object as a server would answer a write. It keeps the identity of `live`, and is new without one. */
export function stamped(object: KubeObject, live: Pick<Live, 'uid' | 'created'> | undefined): KubeObject {
  const resourceVersion = nextVersion();
  const creationTimestamp = timestamp(live?.created);
  const metadata = Object.assign({}, object.metadata, {
    resourceVersion,
    creationTimestamp,
    uid: live?.uid ?? resourceVersion,
  });
  return Object.assign({}, object, { metadata });
}

export function asItIs(ref: ObjectRef, live: Live): KubeObject {
  const object = objectOf(ref, live);
  object.metadata.creationTimestamp = timestamp(live.created);
  if (live.terminating) object.metadata.deletionTimestamp = timestamp();
  return object;
}

/** As the server writes it, in whole seconds. */
export function timestamp(seconds: number = Date.now() / 1000): string {
  return TIMES.get(String(Math.floor(seconds)));
}
