/** Where one object stands. Status, metrics and logs all derive from these. */
export type State =
  /** The operator has yet to get to it. */
  | 'queued'
  | 'inSync'
  /** In place after each repair, but being fought over. */
  | 'contested'
  /** Differs from its template under Audit. */
  | 'drifted'
  /** Cannot be written until the cluster has done something that it is about to do. */
  | 'waiting'
  /** In place, but not healthy yet. Only reports have it, and only under `spec.wait`. */
  | 'unready'
  /** Not written, and rightly so: its namespace is terminating, or its config is suspended. */
  | 'skipped'
  /** Neither written nor pruned until a pause ends. A deleted config waits for this. */
  | 'paused'
  | 'failed'
  // The rest are for objects that nothing renders any more.
  | 'prunePending'
  | 'pruneBlocked'
  /** Not pruned until something is known or mended. A deleted config waits for this. */
  | 'held'
  /** As `held`, but it is the tenant who must mend their source, so the config stays Ready. */
  | 'rejected'
  /** Not pruned, and left as it is if its config is deleted. */
  | 'kept'
  /** Not pruned, because it holds data. A deleted config leaves it. */
  | 'retained'
  /** Deleted, but someone's finalizer holds it. */
  | 'deleting';

export interface StateTraits {
  /** The status lists the lowest first. */
  readonly rank: number;
  /** Its `state` in the metric `nco_objects`, if it counts there. */
  readonly metric: string | undefined;
  /** A deleted config goes without waiting for an unwanted object that is in this state. */
  readonly isLeftBehind: boolean;
}

export const STATES: Readonly<Record<State, StateTraits>> = {
  failed: { rank: 0, metric: 'failed', isLeftBehind: false },
  pruneBlocked: { rank: 1, metric: 'pending_prune', isLeftBehind: false },
  contested: { rank: 2, metric: 'drifted', isLeftBehind: false },
  drifted: { rank: 3, metric: 'drifted', isLeftBehind: false },
  unready: { rank: 3.5, metric: 'pending', isLeftBehind: false },
  waiting: { rank: 4, metric: 'pending', isLeftBehind: false },
  held: { rank: 5, metric: 'held', isLeftBehind: false },
  kept: { rank: 6, metric: 'held', isLeftBehind: true },
  rejected: { rank: 9, metric: undefined, isLeftBehind: false },
  paused: { rank: 7, metric: 'paused', isLeftBehind: false },
  deleting: { rank: 8, metric: undefined, isLeftBehind: true },
  prunePending: { rank: 9, metric: 'pending_prune', isLeftBehind: false },
  retained: { rank: 10, metric: 'retained', isLeftBehind: true },
  queued: { rank: 11, metric: 'pending', isLeftBehind: false },
  skipped: { rank: 12, metric: undefined, isLeftBehind: true },
  inSync: { rank: 13, metric: 'in_sync', isLeftBehind: false },
};

export const STATE_NAMES = Object.keys(STATES) as readonly State[];

export interface Outcome {
  readonly state: State;
  readonly reason: string;
  readonly message: string;
  /** A failure that tends to end by itself, such as a timeout. */
  readonly transient?: boolean | undefined;
  /** A prune that is held because a watch fails. */
  readonly isUnwatched?: true | undefined;
}

export const QUEUED: Outcome = { state: 'queued', reason: 'Pending', message: '' };
export const IN_SYNC: Outcome = { state: 'inSync', reason: 'InSync', message: '' };
export const SUSPENDED: Outcome = { state: 'skipped', reason: 'Suspended', message: 'the config is suspended' };
export const NAMESPACE_TERMINATING: Outcome = {
  state: 'skipped',
  reason: 'NamespaceTerminating',
  message: 'the namespace is terminating',
};

export const TARGET_MISSING: Outcome = {
  state: 'skipped',
  reason: 'TargetMissing',
  message: 'the object does not exist, and is patched when it does',
};

export function failed(reason: string, message: string): Outcome {
  return { state: 'failed', reason, message };
}

export function isWritten({ state }: Outcome): boolean {
  return state === 'inSync' || state === 'contested';
}

/** Whether a change that is found now is someone's edit, and undoing it a repair. */
export function wasInPlace(outcome: Outcome): boolean {
  return isWritten(outcome) || outcome.state === 'paused';
}

export function sameOutcome(a: Outcome, b: Outcome): boolean {
  return a.state === b.state && a.reason === b.reason && a.message === b.message && a.transient === b.transient;
}
