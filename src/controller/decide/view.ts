import type { KubeObject } from '../../api/object.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { ApiError } from '../../kube/errors.ts';
import type { ModelView } from '../model/model.ts';
import type { Entry, SourceSet } from '../model/rows.ts';
import type { Action } from './step.ts';

export type CrdState =
  /** `uid` is empty for a kind that has no CRD. `created` is by `Clock.now`. */
  { readonly present: true; readonly uid: string; readonly created: number } | { readonly present: false };

/** A kind, or a whole API version, that a look could not cover. */
export interface Unlisted {
  /** A plural, for the status. */
  readonly name: string;
  readonly group: string;
  readonly isForbidden: boolean;
}

/** What would go with an object. */
export interface Contents {
  /** Their types and metadata. */
  readonly objects: readonly KubeObject[];
  readonly unlisted: readonly Unlisted[];
  /** When the look ended. */
  readonly at: number;
}

/** The answers to earlier steps. They are dropped as soon as the entry's revision changes, or it comes to rest. */
export interface Findings {
  readonly justRead?: true;
  /** Our own write has just brought the object to its target. */
  readonly justWritten?: true;
  /** By API version. */
  readonly versions?: ReadonlyMap<string, Live | undefined>;
  /** By the dry run's key. */
  readonly dryRuns?: ReadonlyMap<string, Live | ApiError>;
  /** Why the server would not take the apply. */
  readonly refusal?: ApiError | undefined;
  /** Set once the fields are ours: what the apply that follows means to a user. */
  readonly tookOverFor?: Action;
  /** The server's answer to the replacement's dry run. */
  readonly replacement?: ApiError | 'accepted';
  /** For each of the set's collections. */
  readonly crds?: ReadonlyMap<SourceSet, readonly CrdState[]>;
  readonly contents?: Contents;
  /** When the server agreed with the model, or false. It counts only for the very next step. */
  readonly confirmedAt?: number | false | undefined;
}

export interface Now {
  /** By `Clock.now`. */
  readonly wall: number;
  readonly elapsed: number;
}

/** All that a decision about one object may look at. */
export interface View {
  readonly entry: Entry;
  readonly model: ModelView;
  readonly findings: Findings;
  readonly now: Now;
}
