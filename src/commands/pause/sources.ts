import type { Config } from '../../api/spec.ts';
import { sourceTarget } from '../../controller/model/interventions.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { ApiError } from '../../kube/errors.ts';
import type { ObjectRef } from '../../kube/resource.ts';
import { listManaged, type Reader } from '../common/listing.ts';
import { marksOf, sourcesOf } from '../common/marks.ts';
import { hasPauseOn } from './pauses.ts';

// Hints for someone who has named an object where a source was needed, or the other way round.

export interface SourceOf {
  readonly config: string;
  /** The source's kind and group. */
  readonly type: string;
  readonly source: string;
}

type Access = Omit<Reader, 'onGap'>;

/**
 * Pausing a Namespace does not cover what is rendered into it for other sources, such as the Group that it was made for.
 * Gives one such source for each config, as far as the caller may see.
 */
export async function otherSourcesIn(
  access: Access,
  namespace: string,
  configs: readonly Config[],
): Promise<SourceOf[]> {
  const found = new Map<string, SourceOf>();
  const now = access.client.clock.now();
  const query = { configs, only: undefined, namespace, orphans: false };
  for await (const rows of listManaged(query, { ...access, onGap: () => {} })) {
    for (const { config: key, source, state } of rows) {
      const config = configs.find((each) => nameOfConfig(each) === key);
      const type = config && sourcesOf(config);
      if (!config || !type || source === undefined || state === 'Paused' || state === 'Suspended') continue;
      const isPaused =
        (type === 'Namespace' && source === namespace) || hasPauseOn(config, sourceTarget(type, source), now);
      if (!isPaused) found.set(key, { config: key, type, source });
    }
  }
  return [...found.values()];
}

/** A paused source that the object is rendered or patched for. */
export async function pausedSourceOf(
  { client }: Access,
  ref: ObjectRef,
  configs: readonly Config[],
): Promise<SourceOf | undefined> {
  const object = await client.get(ref).catch((error) => {
    if (!(error instanceof ApiError)) throw error;
  });
  if (!object) return undefined;
  for (const config of configs) {
    const [key, type = ''] = [nameOfConfig(config), sourcesOf(config)];
    const mark = marksOf(config, object).find(
      (each) => each.config === key && hasPauseOn(config, sourceTarget(type, each.source), client.clock.now()),
    );
    if (mark) return { config: key, type, source: mark.source };
  }
  return undefined;
}
