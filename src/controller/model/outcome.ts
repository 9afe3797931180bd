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
  /** Not pruned, and left as it is if its config is deleted. */
  | 'kept'
  /** Not pruned, because it holds data. A deleted config leaves it. */
  | 'retained'
  /** Deleted, but someone's finalizer holds it. */
  | 'deleting';

export interface Outcome {
  readonly state: State;
  readonly reason: string;
  readonly message: string;
  /** A failure that tends to end by itself, such as a timeout. */
  readonly passing?: boolean | undefined;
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
  return a.state === b.state && a.reason === b.reason && a.message === b.message && a.passing === b.passing;
}
