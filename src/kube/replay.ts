import type { ObjectMeta } from '../api/object.ts';
import { type Client, metadataOnly } from './client.ts';
import { byName, collectionPath, isOlder, type Resource } from './resource.ts';
import { linesOf, parseEvent } from './watch-events.ts';

/** How far a watch has come. */
export interface Position {
  readonly resource: Resource;
  readonly namespace: string | undefined;
  readonly labelSelector: string | undefined;
  readonly version: string;
  /** The object whose change is the newest that the watch knows of. */
  readonly last: ObjectMeta | undefined;
}

/** The shortest watch that the server offers. */
const SECONDS = 1;
/** The server's clock may run a little faster than ours. */
const SLACK_MS = 100;

/**
 * Names the objects in which a watch's knowledge may differ from the server's, at a cost that does not depend on how
 * many objects there are. Gives undefined if the server cannot tell, and only a list will do. It first asks for the
 * present version, which from Kubernetes 1.31 on brings the server's cache up to date. A new watch then replays what
 * has changed since the position. The object that changed last is always named, because a restore of etcd that undid
 * any change has undone that one.
 */
export async function possiblyMissed(client: Client, position: Position): Promise<ObjectMeta[] | undefined> {
  const { resource, namespace, version, last } = position;
  const options = { namespace, fieldSelector: byName('none'), metadataOnly: true };
  const present = await client.list(resource, options, () => {});
  if (present !== version && !isOlder(version, present)) return undefined;
  const changed = present === version ? [] : await replay(client, position, present).catch(() => undefined);
  return changed && [...changed, ...(last ? [last] : [])];
}

async function replay(client: Client, position: Position, until: string): Promise<ObjectMeta[] | undefined> {
  const { resource, namespace, labelSelector, version } = position;
  const changed: ObjectMeta[] = [];
  const { body, sentAt } = await client.watch({
    verb: 'watch',
    path: collectionPath(resource, namespace),
    query: { watch: 'true', resourceVersion: version, timeoutSeconds: String(SECONDS), labelSelector },
    headers: metadataOnly('PartialObjectMetadata'),
    silenceMs: (SECONDS + 1) * 1000,
  });
  for await (const lines of linesOf(body)) {
    if (!lines) return undefined;
    for (const { type, object } of lines.map(parseEvent)) {
      if (type === 'ERROR') return undefined;
      changed.push(object.metadata);
      if (!isOlder(object.metadata.resourceVersion ?? '', until)) return changed;
    }
  }
  return client.clock.elapsed() - sentAt >= SECONDS * 1000 - SLACK_MS ? changed : undefined;
}
