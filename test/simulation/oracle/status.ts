import { keyOfObject } from '../world/objects.ts';
import { shapeOf } from '../world/shapes.ts';
import { isFrozen, isInPlace, mayYield, waitingFor } from './convergence.ts';
import type { Evidence } from './evidence.ts';
import { isDependency, isUnhealthy, mayWait } from './order.ts';
import { isPatched, patchMayYield } from './patches-at-rest.ts';
import type { Claim, ConfigFacts } from './wants.ts';

/** What the configs' statuses say, in a cluster that has come to rest, that is not so. */
export function untruths(evidence: Evidence): string[] {
  return [...evidence.history.present.configs.values()].flatMap((config) => {
    const untruth = config.deleting ? undefined : untruthOf(evidence, config);
    return untruth ? [`the status of ${config.key} ${untruth}`] : [];
  });
}

/** Nothing is left that the operator would have reason to try again. */
export function isAllReady({ cluster, history }: Evidence): boolean {
  return [...history.present.configs.keys()].every((key) =>
    cluster.get(key)?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'),
  );
}

function untruthOf(evidence: Evidence, config: ConfigFacts): string | undefined {
  const { status = {}, metadata } = evidence.cluster.get(config.key) ?? {};
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  if (!ready || status.observedGeneration !== metadata?.generation) return 'is not of this generation';
  const reason = certainReason(config);
  if (reason && ready.reason !== reason) return `has the reason ${ready.reason}, not ${reason}`;
  if (config.suspended || config.invalid) return undefined;

  const named = (claims: readonly Claim[], patches: readonly Claim[]): Set<string> =>
    new Set([...claims.map(({ key }) => key), ...patches.map(({ key }) => `the patch of ${key}`)]);
  const objects = named(config.claims, config.patches);
  const missing = named(
    [],
    config.patches.filter(({ key }) => !evidence.cluster.get(key)),
  ).size;
  const absent = named(
    config.claims.filter((claim) => !isInPlace(evidence, claim)),
    config.patches.filter((claim) => evidence.cluster.get(claim.key) && !isPatched(evidence, claim)),
  );
  const waiting = waitingFor(evidence, config).length;
  if (status.sources !== config.sources.length) return `counts ${status.sources} sources, not ${config.sources.length}`;
  const rejected = new Set(config.failures.filter(isRejection).map(({ source }) => source)).size;
  if ((status.rejectedSources ?? 0) !== rejected) return `counts ${status.rejectedSources} rejected, not ${rejected}`;
  if (status.objects !== objects.size) return `counts ${status.objects} objects, not ${objects.size}`;
  if ((status.missingTargets ?? 0) !== missing)
    return `counts ${status.missingTargets} missing targets, not ${missing}`;
  if (status.paused || status.pauses) return 'shows a pause that has ended';
  if ((status.pendingPrune ?? 0) > waiting) return `counts ${status.pendingPrune} objects to prune, of ${waiting}`;
  const waits = evidence.cluster.get(config.key)?.spec?.wait;
  const unhealthy = waits && [...config.claims, ...config.patches].find((claim) => isUnhealthy(evidence, claim));
  if (unhealthy && ready.status === 'True') return `is Ready, though ${unhealthy.key} is not healthy`;
  const isDoubtful =
    unhealthy ||
    config.claims.some((claim) => isInDoubt(evidence, claim)) ||
    config.patches.some((claim) => patchMayYield(evidence, claim));
  const inSync = objects.size - absent.size - missing;
  if (isDoubtful ? (status.inSync ?? 0) > inSync : status.inSync !== inSync)
    return `counts ${status.inSync} objects in sync, not ${inSync}`;
  if (ready.status === 'True') {
    // A rejection does not affect Ready, and nor does what waits for the template that rejects.
    const awaitsRejected = (claim: Claim): boolean =>
      mayWait(evidence, claim) &&
      (config.failures.some((each) => isRejection(each) && isDependency(claim, each)) ||
        [...config.claims, ...config.patches].some((each) => isDependency(claim, each) && awaitsRejected(each)));
    const excused = named(config.claims.filter(awaitsRejected), config.patches.filter(awaitsRejected));
    const lacking = [...absent].filter((name) => !excused.has(name));
    return lacking.length > 0 ? `is Ready without ${lacking.join(', ')}` : undefined;
  }
  // What a rejection holds is no reason not to be Ready.
  const spared = new Set(config.failures.filter(isRejection).map(({ key }) => key));
  const left = waitingFor(evidence, config).filter((object) => !spared.has(keyOfObject(object)));
  return reason || isDoubtful || absent.size + left.length > 0
    ? undefined
    : `is ${ready.reason}, though all is in place: ${ready.message}`;
}

function isRejection({ isRejected = false }: Claim): boolean {
  return isRejected;
}

function certainReason({ suspended, invalid, failures, templates }: ConfigFacts): string | undefined {
  if (suspended) return 'Suspended';
  if (invalid) return 'InvalidConfig';
  const unparsed = templates.some(({ objectTemplate }) => shapeOf(objectTemplate).fails === 'always');
  return !failures.every(isRejection) || unparsed ? 'RenderFailed' : undefined;
}

/** The object may hold the right value and still count as not in sync. */
function isInDoubt(evidence: Evidence, claim: Claim): boolean {
  // Only a process that ran before a restore remembers what it had made by then.
  const mayBeForgotten =
    claim.template.mode === 'Once' && evidence.history.wasRestored && !evidence.cluster.get(claim.key);
  return claim.template.mode === 'Audit' || mayBeForgotten || mayYield(evidence, claim) || isFrozen(evidence, claim);
}
