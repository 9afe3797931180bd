import type { Order } from '../../enforce/order.ts';
import type { ModelView } from '../model/model.ts';
import { NAMESPACE_TERMINATING, type Outcome, QUEUED } from '../model/outcome.ts';
import type { Claim } from '../model/rows.ts';
import { shownIdentity } from '../model/secrets.ts';
import { isTaken } from './apply/adoption.ts';
import { type Wait, waitOn } from './step.ts';

export const WAITING = 'Waiting';

interface Unmet {
  readonly outcome: Outcome;
  readonly step: Wait;
}

/**
 * What the claim waits for, if anything. While its dependencies only have yet to get their turn, as after each edit of
 * the config, the claim is queued too.
 */
export function unmetDependency(model: ModelView, claim: Claim): Unmet | undefined {
  const { pair, policy } = claim;
  const unmet = policy.dependsOn.map(
    (dependency) => notRendered(claim, dependency) ?? notHealthy(model, claim, dependency),
  );
  const found = unmet.filter((each) => each !== undefined);
  const first = found.find(({ outcome }) => outcome.state !== 'queued') ?? found[0];
  return first && { outcome: first.outcome, step: waitOn(pair, ...found.flatMap(({ step }) => step.on)) };
}

type Dependency = Order['dependsOn'][number];

function notRendered({ pair: { trouble } }: Claim, { name, index }: Dependency): Unmet | undefined {
  const isIn = (faults: readonly { readonly template: number }[] = []): boolean =>
    faults.some(({ template }) => template === index);
  // A source that a template rejects is its tenant's concern, and must not keep the config from being Ready.
  if (isIn(trouble?.rejections))
    return { outcome: { ...waitingFor(name, 'it rejects this source'), state: 'skipped' }, step: waitOn() };
  // The last value of a vanished object only delays removals, and must not pass for a reason to write.
  if (isIn(trouble?.standIns)) return { outcome: waitingFor(name, 'a looked-up object has gone'), step: waitOn() };
  if (!isIn(trouble?.errors) && !isIn(trouble?.rejected)) return undefined;
  return { outcome: waitingFor(name, 'it fails for this source'), step: waitOn() };
}

function notHealthy(model: ModelView, claim: Claim, { name, index }: Dependency): Unmet | undefined {
  const all = claim.pair.claims.filter(({ policy }) => policy.index === index);
  const awaited = all.filter((each) => model.health.of(each).state !== 'healthy' && !isBeside(model, claim, each, all));
  const cause = awaited.find((each) => !isNext(claim, each));
  if (!cause) return awaited.length > 0 ? { outcome: QUEUED, step: waitOn(...awaited) } : undefined;
  // The cause at the end of a chain is on the object that it concerns.
  const why = cause.outcome.reason === WAITING ? 'it is waiting too' : model.health.of(cause).message;
  const outcome = waitingFor(name, `${shownIdentity(cause.entry)}: ${why}`);
  const followsRejection = cause.outcome.reason === WAITING && cause.outcome.state === 'skipped';
  return { outcome: followsRejection ? { ...outcome, state: 'skipped' } : outcome, step: waitOn(...awaited) };
}

/** It is about to be decided. The claim has passed the gates on its namespace, which its neighbour may still wait at. */
function isNext({ entry }: Claim, { outcome, entry: { namespace } }: Claim): boolean {
  const waitsForNamespace = outcome.reason === 'NamespaceMissing' || outcome.reason === 'Pending';
  return outcome.state === 'queued' || (waitsForNamespace && namespace !== '' && namespace === entry.namespace);
}

/**
 * Where a template renders into several namespaces, one that is someone else's or is going holds up no other. Whoever
 * takes one name could else keep a team out of all its namespaces.
 */
function isBeside(model: ModelView, claim: Claim, dependency: Claim, all: readonly Claim[]): boolean {
  const [own, other] = [homeOf(claim), homeOf(dependency)];
  if (!own || !other || own === other || !all.some((each) => homeOf(each) === own)) return false;
  if (dependency.outcome.reason === NAMESPACE_TERMINATING.reason) return true;
  const makers = model.kinds.namespaceEntry(other)?.claims ?? [];
  return makers.some((maker) => maker.pair.source === claim.pair.source && isTaken(model, maker));
}

function homeOf({ entry }: Claim): string {
  return entry.kind.type === 'Namespace' ? entry.name : entry.namespace;
}

function waitingFor(name: string, why: string): Outcome {
  return { state: 'waiting', reason: WAITING, message: `waits for the template ${name}: ${why}` };
}
