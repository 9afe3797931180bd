import type { StringMap } from '../../api/object.ts';
import type { ConfigSpec } from '../../api/spec.ts';

// How far a config's revisions have come. A stored format: see docs/reference/markers.md. Times are by `Clock.now`.

export interface ReachedWave {
  readonly name: string;
  readonly startedAt: number;
  /** A source stays in the wave that reached it, whatever becomes of its labels. */
  readonly sources: readonly string[];
  /** The sources that came later, and when. They can halt the rollout, but are not waited for. */
  readonly joined: readonly (readonly [source: string, at: number])[];
  /** Only while the wave has to soak. */
  readonly healthySince?: number | undefined;
}

/** A rollout under way. */
export interface Rollout {
  readonly id: string;
  /** The revision that is being rolled out. */
  readonly target: string;
  /** Those in use, the oldest first. An edit that goes back to one of them does not make it any younger. */
  readonly revisions: readonly string[];
  /** In the order in which they started. */
  readonly waves: readonly ReachedWave[];
  /** The sources that are not reached yet, by the revision that they stay on. */
  readonly waiting: Readonly<Record<string, readonly string[]>>;
  /** By wave: the revision that a new source gets until the wave is reached, if not the complete one. */
  readonly earlier: StringMap;
  /** By wave: how many failures a promotion has allowed. */
  readonly promoted: Readonly<Record<string, number>>;
}

export interface Progress {
  /** The revision that last reached every source. */
  readonly complete: string;
  /** By revision. One that is in use and is not here is lost. */
  readonly specs: Readonly<Record<string, ConfigSpec>>;
  readonly rollout?: Rollout | undefined;
}

export interface StoredProgress extends Progress {
  readonly v: 2;
  /** The config's key, UID and generation when this was stored. */
  readonly config: string;
  readonly uid: string;
  readonly generation: number;
}

export function membersOf({ sources, joined }: ReachedWave): string[] {
  return [...sources, ...joined.map(([source]) => source)];
}

/** The revision of each source that the rollout has taken note of. */
export function notedRevisions({ target, waves, waiting }: Rollout): Map<string, string> {
  const noted = new Map<string, string>();
  for (const [revision, sources] of Object.entries(waiting)) for (const source of sources) noted.set(source, revision);
  for (const source of waves.flatMap(membersOf)) noted.set(source, target);
  return noted;
}
