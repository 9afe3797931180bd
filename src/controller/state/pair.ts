import type { TypeName } from '../../api/object.ts';
import type { RenderErrorStatus } from '../../api/status.ts';
import type { Reading } from '../inputs/reading.ts';
import type { ConfigState } from './config-state.ts';
import type { Claim } from './entry.ts';
import type { ManagedKind } from './managed-kind.ts';
import { isWritten, type Outcome } from './outcome.ts';

/** A rendered object that cannot become a claim: its kind is not served, or it is refused. */
export interface Unplaced {
  readonly type: TypeName;
  readonly namespace: string;
  readonly name: string;
  readonly outcome: Outcome;
}

/** One config and one source that it selects: the unit of rendering. */
export class Pair {
  readonly config: ConfigState;
  readonly source: string;
  claims: readonly Claim[] = [];
  errors: readonly RenderErrorStatus[] = [];
  unplaced: readonly Unplaced[] = [];
  /** What the templates read, besides the source. */
  readings: Set<Reading<unknown>> | undefined;
  /** How many generations of our own output led to the source. */
  round = 0;
  /** Something has changed since the latest rendering began. */
  dirty = false;
  /** Counts renderings begun, so that only the latest takes effect. */
  ticket = 0;

  constructor(config: ConfigState, source: string) {
    this.config = config;
    this.source = source;
  }

  get selected(): boolean {
    return this.config.pairs.get(this.source) === this;
  }

  /** All that it renders is in the cluster, so what it no longer renders of this kind may go. */
  supersedes(kind: ManagedKind): boolean {
    // What is only audited will never be written. It must not keep, say, a removed binding alive.
    const isSettled = ({ outcome, policy, entry }: Claim): boolean =>
      isWritten(outcome) || (policy.mode === 'Audit' && entry.kind !== kind);
    return !this.config.failing.has(this) && this.claims.every(isSettled);
  }
}
