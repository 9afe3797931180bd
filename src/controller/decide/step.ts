import { FIELD_MANAGER } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import type { KindInUse } from '../../api/status.ts';
import type { Difference } from '../../enforce/compare/compare.ts';
import type { Field } from '../../enforce/patch/fields.ts';
import type { Revocation } from '../../enforce/prune/access.ts';
import type { DeletionScope } from '../../enforce/prune/data.ts';
import type { Ownership } from '../../enforce/records/record.ts';
import type { PatchOperation } from '../../enforce/requests/json-patch.ts';
import type { Content, Live } from '../../enforce/snapshot.ts';
import type { Target } from '../../enforce/target.ts';
import type { Resource } from '../../kube/resource.ts';
import type { Topic } from '../model/known.ts';
import type { Outcome } from '../model/outcome.ts';
import type { Claim, ConfigState, Entry, SourceSet, Unwanted } from '../model/rows.ts';

/** Which object a request is about, for which config, and under which field manager. */
export interface Job {
  readonly entry: Entry;
  readonly resource: Resource;
  readonly config: ConfigState;
  readonly manager: string;
}

/** What a write means to a user: its reason, for the log, Events and metrics. */
export type Action =
  | { readonly kind: 'created' | 'updated' | 'adopted' | 'marked' | 'recreated' | 'pruned' | 'released' | 'withdrawn' }
  | { readonly kind: 'repaired' | 'retained'; readonly summary: string };

/** A config that could still claim an object, and through which of its sources. */
export interface Contender {
  readonly config: ConfigState;
  readonly sources: 'any' | readonly string[];
}

/** Ends when any of the topics is announced, the time is up, or the entry itself changes. */
export interface Wait {
  readonly do: 'wait';
  readonly on: readonly Topic[];
  readonly afterMs?: number | undefined;
  /** See `Activity.barrier`. */
  readonly barrier?: number | undefined;
}

export type Rest = Wait | { readonly do: 'settled' };

/** What one config's patch makes of its target. */
export interface PatchChange {
  readonly job: Job;
  readonly live: Live;
  readonly content: Content;
  /** Undefined when the last of the patch is withdrawn. */
  readonly record: string | undefined;
  /** Gives up the ownership of fields that it no longer holds. */
  readonly handback: readonly PatchOperation[];
}

/** Changes nothing anywhere. */
export type Read =
  | { readonly do: 'read'; readonly job: Job }
  /** Reads the object in an API version other than the one that is kept. */
  | { readonly do: 'readVersion'; readonly job: Job }
  /** A dry run that undoes these differences. */
  | {
      readonly do: 'dryRunUpdate';
      readonly job: Job;
      readonly live: Live;
      readonly found: readonly Difference[];
      readonly key: string;
    }
  /** A dry run of creating the replacement, beside the old object. */
  | { readonly do: 'dryRunCreate'; readonly job: Job; readonly content: Content }
  /** A dry run of creating the object under another name, which shows what admission makes of a new one. */
  | {
      readonly do: 'dryRunTwin';
      readonly job: Job;
      readonly content: Content;
      readonly name: string;
      readonly key: string;
    }
  | { readonly do: 'checkCrds'; readonly sources: SourceSet; readonly since: number }
  /** Lists what would go with the object. The look may stop at the first thing found that `isEnough`. */
  | {
      readonly do: 'lookInside';
      readonly scope: DeletionScope;
      readonly live: Live;
      readonly isEnough: (object: KubeObject) => boolean;
    }
  /** Starts to follow an object that its kind's watch does not show. */
  | { readonly do: 'follow' }
  | CheckHealth
  | Confirm;

/** Works out the health of this version of the claim's object, where its snapshot does not tell. */
export interface CheckHealth {
  readonly do: 'checkHealth';
  readonly claim: Claim;
  readonly live: Live;
}

/** Asks the server whether the configs, and what these contenders read, are as the model has them. */
export interface Confirm {
  readonly do: 'confirm';
  readonly contenders: readonly Contender[];
  readonly since: number;
  /** The prune that follows could not be undone. */
  readonly deletesData: boolean;
  /** Retained Namespaces that may be why the object is not wanted. They are checked too. */
  readonly retained?: readonly string[];
  /** The sources must still exist, as for a recreate. A prune only needs there to be none that the model lacks. */
  readonly needsSources?: true;
}

/** One request that changes the cluster. Each but `create` fails with a conflict if the object is no longer `live`. */
export type Write = { readonly job: Job } & (
  | {
      readonly do: 'create';
      readonly target: Target;
      readonly content: Content;
      readonly carriesOthers: boolean;
      readonly action: Action;
    }
  /** Makes us the only owner of the fields that the apply after it must remove. */
  | ({ readonly do: 'takeOver' } & Update)
  | ({ readonly do: 'apply' } & Update)
  | { readonly do: 'mark'; readonly live: Live; readonly ownership: Ownership; readonly action?: Action | undefined }
  | ({
      readonly do: 'patch';
      readonly action: Action;
      /** Absent when it only withdraws, or only changes the record. */
      readonly held?: readonly Field[];
      /** What to report if such writes keep coming. Without it, this one does not count as part of a fight. */
      readonly symptom?: string;
    } & PatchChange)
  /** Ends the access that an object grants while it has to stay. */
  | { readonly do: 'revoke'; readonly live: Live; readonly operations: Revocation }
  /** Keeps an object that is about to be replaced, in a Secret if it has values that no template could bring back. */
  | { readonly do: 'storeOld'; readonly live: Live; readonly hasValues: boolean }
  /** Ends a recreate. */
  | { readonly do: 'forgetOld' }
  /** Puts back an object that was deleted for a recreate, which is no longer wanted. */
  | { readonly do: 'restoreOld'; readonly old: Live; readonly ownership: Ownership | undefined }
  | {
      readonly do: 'delete' | 'release';
      readonly live: Live;
      readonly action?: Action;
      readonly orphanMark?: string | undefined;
    }
);

export type WriteOf<Name extends Write['do']> = Write & { readonly do: Name };

export interface Update {
  readonly target: Target;
  readonly live: Live;
  readonly all: readonly Difference[];
  readonly baseline?: string | undefined;
  /** Those of `all` that are not the server's own doing. */
  readonly found: readonly Difference[];
  readonly action: Action;
}

/** Sends no request. */
export type ModelChange =
  | { readonly do: 'learnBaseline'; readonly baseline: string }
  | { readonly do: 'setRecord'; readonly record: string }
  | { readonly do: 'useKind'; readonly config: ConfigState; readonly resource: KindInUse }
  /** Takes the object from the sources, as if it had been read. */
  | { readonly do: 'recall'; readonly object: KubeObject }
  /** The object of these claims in mode Once exists. */
  | { readonly do: 'remember'; readonly claims: readonly Claim[] }
  /** The object of this claim with `dependsOn` has had its first write. */
  | { readonly do: 'rememberStart'; readonly claim: Claim }
  | { readonly do: 'unfollow' | 'disown' | 'clearDrift' };

/** A refusal that nothing can be done about. */
export interface GiveUp {
  readonly do: 'giveUp';
  readonly error: Error;
}

export type Step = Rest | Read | Write | ModelChange | GiveUp;

export type StepSubject = Claim | Unwanted;

export interface Decision {
  readonly step: Step;
  /** Where claims, or the unwanted object, now stand. */
  readonly outcomes: readonly (readonly [StepSubject, Outcome])[];
  /** Who is told if the step fails. */
  readonly subjects: readonly StepSubject[];
}

export const SETTLED: Rest = { do: 'settled' };

export function waitOn(...on: readonly Topic[]): Wait {
  return { do: 'wait', on };
}

export function waitFor(afterMs: number, ...on: readonly Topic[]): Wait {
  return { do: 'wait', on, afterMs };
}

export function isRest(step: Step): step is Rest {
  return step.do === 'wait' || step.do === 'settled';
}

const WRITES: Readonly<Record<Write['do'], true>> = {
  create: true,
  takeOver: true,
  apply: true,
  mark: true,
  patch: true,
  revoke: true,
  storeOld: true,
  forgetOld: true,
  restoreOld: true,
  delete: true,
  release: true,
};

export function isWrite(step: Step): step is Write {
  return step.do in WRITES;
}

/** Ends when either would. */
export function eitherOf(a: Rest, b: Rest): Rest {
  if (a.do === 'settled' || b.do === 'settled') return a.do === 'settled' ? b : a;
  const times = [a.afterMs, b.afterMs].filter((ms) => ms !== undefined);
  return {
    ...a,
    barrier: a.barrier ?? b.barrier,
    on: [...a.on, ...b.on],
    afterMs: times.length > 0 ? Math.min(...times) : undefined,
  };
}

/** A step for these subjects, and where they stand meanwhile if that has changed. */
export interface Move {
  readonly step: Step;
  readonly outcome?: Outcome | undefined;
}

export function decisionFor(subjects: readonly StepSubject[], { step, outcome }: Move): Decision {
  return { step, subjects, outcomes: outcome ? subjects.map((subject) => [subject, outcome]) : [] };
}

/** Whether some subject fails, or waits for more than its turn. */
export function isHeldUp({ outcomes }: Decision): boolean {
  return outcomes.some(([, { state }]) => state === 'failed' || state === 'waiting');
}

export const NOTHING_TO_DO: Decision = { step: SETTLED, outcomes: [], subjects: [] };

/** The outcomes of all, and the step of the last. All but the last must be at rest; if that is too, any ends the wait. */
export function combined(decisions: readonly Decision[]): Decision {
  const last = decisions.at(-1) ?? NOTHING_TO_DO;
  if (decisions.every((each) => each === last || each === NOTHING_TO_DO)) return last;
  const steps = new Set(decisions.map(({ step }) => step));
  const step = isRest(last.step) ? [...steps].filter(isRest).reduce(eitherOf) : last.step;
  return { step, subjects: last.subjects, outcomes: decisions.flatMap(({ outcomes }) => outcomes) };
}

export function jobFor({ entry, resource, pair }: Claim, manager: string = FIELD_MANAGER): Job {
  return { entry, resource, config: pair.config, manager };
}

export function readFor(claim: Claim): Step {
  return { do: 'read', job: jobFor(claim) };
}
