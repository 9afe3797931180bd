import type { Call } from '../runtime/call.ts';
import { EPOCH } from '../runtime/scheduler.ts';
import { identityOf, keyOfObject, marksOf, type Stored } from '../world/objects.ts';
import type { Evidence } from './evidence.ts';
import type { Claim, ConfigFacts, Moment } from './wants.ts';

// What `nco pause` promises.

export function pauses({ paused, sourceKind: kindNow }: ConfigFacts, { key, sourceKind, source }: Claim): boolean {
  return (
    paused.includes(identityOf(key)) ||
    (sourceKind === kindNow && paused.includes(identityOf(`${sourceKind}/${source}`)))
  );
}

/** A Namespace would take a paused object with it. */
export function holdsPaused({ cluster, origins }: Evidence, namespace: Stored, moment: Moment): boolean {
  const isPaused = (inner: Stored): boolean => {
    const config = moment.configs.get(marksOf(inner)?.config ?? '');
    const { doubtful, managed, bornAt } = origins.of(inner);
    const isEvident = managed && !doubtful && bornAt < moment.at && !inner.metadata.deletionTimestamp;
    return isEvident && config?.paused.includes(identityOf(keyOfObject(inner))) === true;
  };
  return namespace.kind === 'Namespace' && cluster.within(namespace.metadata.name).some(isPaused);
}

/**
 * A write is not checked with the server first, so it is wrong only if the operator had heard of the pause. `claims`
 * are all that it can have been written for.
 */
export function breaksPause({ history }: Evidence, call: Call, config: string, claims: readonly Claim[]): boolean {
  const isPausedAt = ({ configs }: Moment): boolean => {
    const facts = configs.get(config);
    return !!facts?.paused.length && claims.every((claim) => claim.config === config && pauses(facts, claim));
  };
  const untilSent = history.moments.filter(({ at }) => at <= call.sentAt);
  // A renewal has to be heard of too, or the operator goes by when the pause was to end.
  const lastsUntilSent = ({ configs }: Moment): boolean => {
    const facts = configs.get(config);
    const paused = facts?.allPauses.flatMap(({ target, until }) => (until > EPOCH + call.sentAt ? target : [])) ?? [];
    return facts !== undefined && claims.every((claim) => pauses({ ...facts, paused }, claim));
  };
  const first = untilSent[untilSent.findLastIndex((moment) => !isPausedAt(moment) || !lastsUntilSent(moment)) + 1];
  return first !== undefined && call.knowledge.knewOf(first, call.sentAt);
}
