import { redact } from '../../enforce/secrets.ts';
import { ApiError, hasCode, isNamespaceTerminating, PostponedError } from '../../kube/errors.ts';
import { NAMESPACE_TERMINATING, type Outcome } from '../model/outcome.ts';
import type { Entry } from '../model/rows.ts';
import { secretsAround } from '../model/secrets.ts';
import { outcomeOfError } from './errors.ts';

export interface Retry {
  /** Absent for a lost race, which is decided again at once and is nobody's concern. */
  readonly outcome?: Outcome;
  /** The object must be read before anything else is done. */
  readonly doubt: boolean;
}

/** Losing a race is normal; losing this many in a row is worth reporting. */
const QUIET_RACES = 6;

/** The one place that says what follows from a failed request. */
export function afterFailure(entry: Entry, error: unknown, wasWrite: boolean): Retry {
  const missingKind = hasCode(error, 404) ? error.status.details?.kind : undefined;
  const isNamespaceGoing = isNamespaceTerminating(error) || (missingKind === 'namespaces' && entry.namespace !== '');
  if (isNamespaceGoing) return { outcome: NAMESPACE_TERMINATING, doubt: false };

  const lostRace = hasCode(error, 409) || missingKind !== undefined;
  if (lostRace && (entry.activity.retry?.failures ?? 0) < QUIET_RACES) return { doubt: true };
  const outcome = outcomeOfError(error);
  const message = redact(outcome.message, secretsAround(entry));
  return { outcome: { ...outcome, message }, doubt: lostRace || (wasWrite && mayHaveTakenEffect(error)) };
}

export function mayHaveTakenEffect(error: unknown): boolean {
  if (error instanceof PostponedError) return false;
  return !(error instanceof ApiError) || (error.code >= 500 && outcomeOfError(error).transient === true);
}

/** Equal for one config's objects that fail for one reason, whatever their names. */
export function causeOf({ kind, namespace, name, claims, unwanted }: Entry, { reason, message }: Outcome): string {
  const general = [name, namespace].reduce((text, part) => (part ? text.replaceAll(part, '') : text), message);
  const config = unwanted?.config ?? claims[0]?.pair.config;
  return `${config?.key} ${kind.name} ${reason} ${general.replace(/"[^"]*"|\d+/g, '').slice(0, 200)}`;
}
