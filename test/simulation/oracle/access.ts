import { isRetained, keyOfObject, type Stored, valueIn } from '../world/objects.ts';
import { valueAt } from '../world/patches.ts';
import { isBlocked } from './convergence.ts';
import type { Oracle } from './oracle.ts';
import { surelyWaits } from './order.ts';
import {
  type Claim,
  type ConfigFacts,
  failsFor,
  failsItself,
  isPatch,
  type Moment,
  neverUpdates,
  slotOf,
} from './wants.ts';

// The second promise: access ends when its template no longer renders it. Only what an administrator has set may keep
// it. This looks at what objects grant, and never at their markers, which a tenant can write.

/** The access that is still granted, though nothing renders it. Tenants' finalizers are still on. */
export function lingeringAccess(oracle: Oracle): string[] {
  return oracle.cluster.everything().flatMap((object) => {
    const what = lingersIn(oracle, object);
    return what ? `${keyOfObject(object)} ${what}` : [];
  });
}

function lingersIn(oracle: Oracle, object: Stored): string | undefined {
  const { history, origins } = oracle;
  const key = keyOfObject(object);
  const { managed, slots, deletedByOperator, spoiltAfter, patchesSpoiltAfter, wasInFormat1, wantedAt } =
    origins.of(object);
  const isKept = (claims: readonly Claim[], spoilt: number | undefined): boolean =>
    // A tenant who takes the markers off what a new process has never seen has made a grant of their own.
    (spoilt !== undefined && spoilt !== oracle.term) || claims.some((claim) => isKeptByAdmin(oracle, claim));

  // A record of format 1 does not say which keys of a Secret are copies, and data must stay.
  const isUntold =
    object.kind === 'Secret' &&
    wasInFormat1 &&
    wantedAt < origins.upgradedAt &&
    (isRetained(object) || !!object.metadata.deletionTimestamp);
  if (managed && grants(object) && !isUntold) {
    const isSuspended = history.pastClaims(key).some(({ config }) => history.present.configs.get(config)?.suspended);
    const isWantedAgain = history.present.claims
      .get(key)
      ?.some((claim) => claim.value === valueIn(object) || neverUpdates(claim));
    if (deletedByOperator && object.kind === 'RoleBinding' && !isSuspended && !isWantedAgain)
      return 'is deleted, but still grants access';
    const isUnwanted = !history.present.claims.has(key);
    if (isUnwanted && !isKept(history.pastClaims(key), spoiltAfter)) return 'still grants access';
  }
  const isPatchedIn = valueAt(object, 'subject') !== undefined && slots.subject?.byPatch;
  if (!isPatchedIn || history.present.patches.get(key)?.some((claim) => slotOf(claim) === 'subject')) return undefined;
  // Only its seal vouches for a patch's record, in format 1 too.
  if (oracle.keyWasLost) return undefined;
  return isKept(history.pastPatches(key), patchesSpoiltAfter) ? undefined : 'still has its patched subject';
}

/** Nobody can take a key out of an immutable Secret, and whoever froze it has read it. */
function grants({ kind, subjects, data, immutable }: Stored): boolean {
  return kind === 'RoleBinding' ? subjects !== undefined : kind === 'Secret' && data?.copy !== undefined && !immutable;
}

function isKeptByAdmin(oracle: Oracle, claim: Claim): boolean {
  const config = oracle.history.present.configs.get(claim.config);
  if (config?.uid !== claim.configUid && !oracle.pruned.has(claim.configUid)) return true;
  if (claim.template.deletionPolicy === 'Orphan') return true;
  const last = oracle.history.moments.findLast(({ configs }) => configs.has(claim.config))?.configs.get(claim.config);
  // A deleted config leaves everything if it was suspended, and else what its template had come to audit.
  const isOwn = ({ configs }: Moment): boolean => configs.get(claim.config)?.uid === claim.configUid;
  if (oracle.history.moments.findLast(isOwn)?.configs.get(claim.config)?.suspended) return true;
  if (!config)
    return (
      last?.templates.some(
        ({ mode, objectTemplate }) => mode === 'Audit' && objectTemplate === claim.template.objectTemplate,
      ) ?? false
    );
  if (config.invalid || config.suspended || isBlocked(oracle, config)) return true;
  return isTemplateKeeping(oracle, config, claim);
}

function isTemplateKeeping(oracle: Oracle, config: ConfigFacts, claim: Claim): boolean {
  const same = config.templates.filter(({ objectTemplate }) => objectTemplate === claim.template.objectTemplate);
  const spares = (same.length > 0 ? same : config.templates).some(
    ({ mode, deletionPolicy }) => mode === 'Audit' || deletionPolicy === 'Orphan',
  );
  // Format 1 did not record the templates of a subject, or of a shared object.
  const fails = same.length > 0 && oracle.origins.upgradedAt === 0 ? failsItself : failsFor;
  if (spares || fails(config, claim, isUnwrittenSinceUpgrade(oracle, claim) ? 0 : oracle.now)) return true;
  if (same.length > 0) return false;
  // Its template was edited, so what that renders now may be its successor.
  const isUnwritten = ({ key, source }: Claim): boolean => {
    const successor = oracle.cluster.get(key);
    return source === claim.source && !(successor && oracle.origins.of(successor).managed);
  };
  return (
    config.failures.some((failure) => mayBeItsEdit(oracle, config, claim, failure)) ||
    config.claims.some((each) => isUnwritten(each) && !surelyWaits(oracle, each))
  );
}

/** The failing template cannot be read, or stands where the claim's own once stood. */
function mayBeItsEdit({ history }: Oracle, { key, templates }: ConfigFacts, claim: Claim, failure: Claim): boolean {
  const place = templates.indexOf(failure.template);
  const stoodThere = ({ configs }: Moment): boolean => {
    const earlier = configs.get(key)?.templates ?? [];
    return earlier.length === templates.length && earlier[place]?.objectTemplate === claim.template.objectTemplate;
  };
  const { json, fails } = failure.shape;
  return failure.source === claim.source && (json === true || fails === 'always' || history.moments.some(stoodThere));
}

/** Format 1 kept no expiry with its object. */
function isUnwrittenSinceUpgrade({ cluster, origins }: Oracle, claim: Claim): boolean {
  const object = cluster.get(claim.key);
  if (!object || !origins.of(object).wasInFormat1) return false;
  const { wantedAt, partsWantedAt } = origins.of(object);
  return (isPatch(claim) ? (partsWantedAt[`${claim.config} ${claim.source}`] ?? 0) : wantedAt) < origins.upgradedAt;
}
