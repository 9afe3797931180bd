import type { Model } from '../../controller/model/model.ts';
import type { Outcome, State } from '../../controller/model/outcome.ts';
import { isPatchEntry } from '../../controller/model/patches.ts';
import type { Claim, ConfigState, Entry, Pair } from '../../controller/model/rows.ts';
import { secretsIn, shownRef } from '../../controller/model/secrets.ts';
import { redact } from '../../enforce/secrets.ts';
import { lackOfRights, lackToRender } from '../dry-run/rights.ts';
import type { ObjectName, Reported, Standing } from './reported.ts';

/** In the words of openreports.io. Only `pass` and `skip` are in order, and `error` could not be checked. */
export type CheckResult = 'pass' | 'skip' | 'warn' | 'fail' | 'error';

export interface CheckVerdict extends Standing {
  readonly result: CheckResult;
}

/** Where one object stands, by a check of the cluster. */
export interface ObjectFinding extends ObjectName, CheckVerdict {
  /** The config holds only some fields of the object. */
  readonly patch?: true | undefined;
}

/** Any other state fails. */
const RESULTS: Readonly<Partial<Record<State, CheckResult>>> = {
  inSync: 'pass',
  skipped: 'skip',
  retained: 'skip',
  prunePending: 'skip',
  kept: 'warn',
  paused: 'warn',
  rejected: 'warn',
  deleting: 'warn',
  queued: 'error',
};

export function isInOrder({ result }: CheckVerdict): boolean {
  return result === 'pass' || result === 'skip';
}

export function unchecked(message: string): CheckVerdict {
  return { state: 'Unknown', result: 'error', message };
}

/** A failure that only shows a right that the caller lacks says nothing of the cluster. */
export function verdictOn({ state, reason, message, transient }: Outcome, config: ConfigState): CheckVerdict {
  const lack = lackOfRights(message, config);
  if (lack || transient || state === 'queued') return unchecked(lack ?? (message || 'it could not be compared'));
  const result = reason === 'StaysWithNamespace' ? 'skip' : (RESULTS[state] ?? 'fail');
  return { state: reason, result, message: message || undefined };
}

export function findingOf({ health }: Model, claim: Claim, reported: Reported): ObjectFinding {
  const { entry, resource, pair } = claim;
  const outcome = health.outcomeOf(claim);
  const named = nameOf(entry, resource);
  const isAbsent = outcome.reason === 'Drifted' && !entry.live;
  const verdict = verdictOn(isAbsent ? { ...outcome, reason: 'Missing' } : outcome, pair.config);
  return Object.assign(named, withOperatorsWord(verdict, reported.isCurrent ? reported.about(named) : undefined));
}

/** An object that nothing renders any more, or that a failing template may still mean. */
export function findingOfUnwanted(entry: Entry, config: ConfigState, source: string): ObjectFinding | undefined {
  const outcome = entry.unwanted?.outcome;
  const lack = outcome?.reason === 'PruneHeld' ? lackToRender(config, [source]) : undefined;
  return outcome && Object.assign(nameOf(entry), lack ? unchecked(lack) : verdictOn(outcome, config));
}

/** The objects that were rendered, but are refused or of a kind that is not served. */
export function findingsOfUnplaced({ trouble, inputs, config }: Pair): ObjectFinding[] {
  return (trouble?.rejected ?? []).map(({ type, namespace, name, outcome }) => {
    const hidden = (text: string): string => redact(text, secretsIn(inputs));
    const verdict = verdictOn({ ...outcome, message: hidden(outcome.message) }, config);
    return { ...type, namespace: hidden(namespace) || undefined, name: hidden(name), ...verdict };
  });
}

function nameOf(entry: Entry, as?: Claim['resource']): Omit<ObjectFinding, keyof CheckVerdict> {
  const { resource, namespace, name } = shownRef(entry, as);
  const patch = isPatchEntry(entry) ? true : undefined;
  return { apiVersion: resource.apiVersion, kind: resource.kind, namespace, name, patch };
}

/** Only the running operator knows why its write fails, and that someone keeps undoing its repairs. */
function withOperatorsWord(own: CheckVerdict, told: Standing | undefined): CheckVerdict {
  if (told?.state === 'Contested' && own.result === 'pass') return { ...told, result: 'fail' };
  const isNews =
    told?.message && own.result === 'fail' && ![own.state, 'Drifted', 'InSync', 'Suspended'].includes(told.state);
  return isNews ? { ...own, message: `${own.message}; the operator reports ${told.state}: ${told.message}` } : own;
}
