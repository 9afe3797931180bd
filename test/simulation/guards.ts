import { bypass, type Removal, rewrite } from './mutation.ts';

const decide = (name: string): string => `controller/decide/${name}.ts`;
const gate = (name: string): string => decide(`gates/prune/${name}`);
const model = (name: string): string => `controller/model/${name}.ts`;
const observe = (name: string): string => `controller/observe/${name}.ts`;
const DISPOSAL = 'enforce/prune/disposal.ts';
const DATA = 'enforce/prune/data.ts';
const WITHDRAW = decide('patch/withdraw');
const REVISE = 'enforce/patch/revise.ts';
const CONFIRMER = observe('confirmer');
const NAMESPACE = gate('namespace-is-unused');
const SOURCE_CRDS = gate('sources-were-meant-to-go');

/** Each guard against losing data or keeping access, and how to take it out. */
export const GUARDS: Readonly<Record<string, Removal>> = {
  // Does it hold data?
  retention: bypass(gate('holds-no-data'), 'holdsNoData'),
  'claims-hold-data': rewrite(DATA, 'return "stored data"', 'return'),
  'generated-is-data': rewrite('enforce/prune/data-keys.ts', 'covers(unique, key) || ', ''),
  'written-by-others-is-data': rewrite('enforce/prune/data-keys.ts', '!isOurs(key)', 'false'),
  'contents-are-data': rewrite(decide('prune/holdings'), 'describe(staying) ?? ', ''),
  'unlisted-is-data': bypass(decide('prune/holdings'), 'describeUnlisted'),
  'recreate-undone': rewrite(decide('prune/disposal'), ' || data !== void 0', ''),
  'delete-is-its-own': rewrite(decide('prune/disposal'), 'isAnothers && policy.deletionPolicy === "Delete"', 'false'),

  // Does access end?
  'held-access-emptied': bypass('enforce/prune/access.ts', 'revocation', '[]'),
  'failure-holds-its-own': bypass(gate('template-is-rendered'), 'ownTemplateFails', 'true'),
  'expiry-outlasts-failure': rewrite(
    gate('template-is-rendered'),
    'remainingMs > 0 && ownTemplateFails',
    'ownTemplateFails',
  ),
  'only-real-successors': bypass(gate('successors-are-written'), 'isSuccessor', 'true'),
  'rival-failure-holds-no-access': rewrite(gate('contenders-are-rendered'), '!isAccess(candidate) && ', ''),
  'access-leaves-namespace': rewrite(gate('does-not-stay-with-namespace'), ' || isAccess(candidate)', ''),
  'records-sealed': bypass('enforce/records/seals.ts', 'fits', 'true'),
  'sharer-has-rights': bypass(decide('apply/rights'), 'tryAs'),
  'lost-kinds-found': bypass(observe('lost-kinds'), 'findLostKinds'),
  'namespace-not-taken': bypass(decide('gates/write/namespace-is-not-taken'), 'namespaceIsNotTaken'),

  // Does it keep the order?
  'dependencies-first': bypass(decide('gates/write/dependencies-are-healthy'), 'dependenciesAreHealthy'),
  'repairs-never-wait': rewrite(model('once'), 'this.add(this.#startsOf(claim));', 'this.hasStarted = () => true;'),
  'dependants-first': bypass(gate('dependants-are-gone'), 'dependantsAreGone'),
  'waiting-holds-no-access': rewrite(gate('successors-are-written'), 'outcome.reason === WAITING', 'false'),

  // Is the object really unwanted?
  'configs-known': bypass(gate('configs-are-known'), 'configsAreKnown'),
  'config-means-it': bypass(gate('config-may-prune'), 'configMayPrune'),
  'source-in-scope': bypass(gate('source-is-in-scope'), 'sourceIsInScope'),
  'holder-rendered': bypass(gate('template-is-rendered'), 'templateIsRendered'),
  'successors-written': bypass(gate('successors-are-written'), 'successorsAreWritten'),
  'sharers-rendered': bypass(gate('sharers-are-rendered'), 'sharersAreRendered'),
  'contenders-rendered': bypass(gate('contenders-are-rendered'), 'contendersAreRendered'),
  'config-valid': rewrite(decide('claimants'), 'if (config.plan.invalid)', 'if (false)'),
  'kind-watched': rewrite(decide('prune/prune'), 'if (!watch.healthy)', 'if (false)'),
  'source-crd-present': rewrite(SOURCE_CRDS, 'if (gone) {', 'if (gone) return; if (gone) {'),
  'source-crd-grace': rewrite(SOURCE_CRDS, 'afterMs <= 0', 'true'),
  'stuck-watch-lists-again': rewrite(observe('stuck-watches'), 'watch.listAgain()', 'void watch'),
  'source-crd-sharers': bypass(SOURCE_CRDS, 'mayHaveOtherSources', 'false'),

  // Does the server agree?
  'server-agrees': bypass(gate('server-agrees'), 'serverAgrees'),
  'other-watches-agree': bypass(gate('server-agrees'), 'isSelectedByAnotherWatch', 'false'),
  'release-remembered': bypass('controller/model/activity.ts', 'releaseSent'),
  'restore-noticed': bypass('kube/continuity.ts', 'doubt'),
  'dead-watch-broken-off': rewrite('kube/watch.ts', 'cuts.onOutage.add(breakOff);', ''),
  'status-keeps-kinds': rewrite('controller/execute/config-client.ts', 'sameKinds(config.object),', ''),
  'config-read-again': rewrite('controller/execute/config-client.ts', 'await this.#readAgain(config)', 'void 0'),
  'restore-undoes-adoption': rewrite(
    'controller/model/objects.ts',
    'isOlder(live.resourceVersion, ownedSince)',
    'false',
  ),
  'delete-answer-doubted': rewrite(model('objects'), '=== uid) && !this.#doubtsAnswer(entry, sentAt)', '=== uid)'),
  'gates-read-doubted': bypass(decide('gates/write-gates'), 'restsOnDoubt', 'false'),
  'recreate-server-agrees': bypass(decide('apply/recreate'), 'serverAgrees'),
  'configs-checked': bypass(
    CONFIRMER,
    '#checkConfigs',
    '{ value: true, endedAt: this.#context.client.clock.elapsed() }',
  ),
  'sources-checked': bypass(CONFIRMER, '#checkSources', '[]'),
  'identities-checked': rewrite(CONFIRMER, '...others.flatMap(ofOthers)', ''),
  'lookups-checked': bypass(CONFIRMER, '#checkLookups', '[]'),
  'check-expires': rewrite(CONFIRMER, '<= VALID_MS', '<= Infinity'),
  'check-compares-content': bypass(
    CONFIRMER,
    'isKnown',
    '!isNewer(stored, objects.get(sourceKey(stored))?.metadata ?? {})',
  ),
  'watch-lists-again': rewrite('kube/watch.ts', 'if (serves(resource, "list"))', 'if (!this.#version)'),
  'stall-lists-again': rewrite('kube/watch.ts', ' || stalls.hasStalled', ''),
  'write-not-resent': rewrite('kube/sender.ts', '!isRead || waitMs', 'waitMs'),
  'delete-preconditions': rewrite('kube/client.ts', 'const body = { preconditions,', 'const body = {'),

  // May it be deleted, or only released?
  adopted: rewrite(DISPOSAL, '!adopted && ', ''),
  'own-source': rewrite(DISPOSAL, ' && !isOwnSource', ''),
  'made-by-cluster': bypass(DATA, 'isMadeByCluster', 'false'),
  'orphan-policy': rewrite(DISPOSAL, 'return "orphan"', ''),
  'audit-mode': rewrite(DISPOSAL, 'return "leave"', ''),
  'suspended-releases': rewrite(decide('prune/disposal'), 'config?.plan.suspended', 'false'),
  'record-names-object': rewrite('enforce/records/record.ts', ' || record.id !== digest(identity)', ''),
  'upstream-evidence': bypass(model('upstream'), 'cameFromUpstream', '(metadata.finalizers ?? []).length > 0'),

  // What is in the Namespace?
  'contents-in-scope': rewrite(NAMESPACE, '!isWatched(model.settings.scope, entry.name)', 'false'),
  'contents-listed': rewrite(model('kinds'), 'if (!listed.known)', 'if (false)'),
  'orphan-inside': rewrite(decide('prune/prune'), 'holdings.orphan === void 0', 'true'),
  'orphan-marked': bypass(decide('prune/orphan-mark'), 'orphanMarkOn'),
  'contents-accounted-for': rewrite(NAMESPACE, 'if (inDoubt)', 'if (false)'),
  'namespace-in-use': bypass(NAMESPACE, 'stillInUse'),

  // The delay and the limit.
  delay: bypass(gate('delay-has-passed'), 'notDue'),
  limit: rewrite(model('plan'), 'prune.maxPending ?? pruneDefaults.maxPending', 'undefined'),
  'limit-fully-counted': bypass(gate('delay-has-passed'), 'countIsUncertain'),
  'delay-after-block': bypass(model('backlogs'), '#noteBlock'),
  'delay-starts-afresh': bypass(model('claims'), '#resetDelay'),

  // Deleting a config.
  'keep-on-delete': rewrite(model('configs'), 'plan.keepOnDelete', 'false'),
  'cascade-orphan': rewrite(model('configs'), 'finalizers.includes(ORPHAN_FINALIZER)', 'false'),
  'config-crd-present': rewrite(decide('config/lifecycle'), '{ do: "checkCrd" }', '{ do: "become", life: "pruning" }'),

  // Recreating and emptying.
  'recreate-allowed': bypass(DISPOSAL, 'mayRecreate', '!isNeverRecreated(groupKind)'),
  'never-recreated': bypass(DISPOSAL, 'isNeverRecreated', 'false'),
  'replacement-tried': rewrite(decide('apply/recreate'), 'findings.replacement !== "accepted"', 'false'),
  'values-stored': bypass('enforce/requests/requests.ts', 'carriesValues', 'false'),
  'values-read-first': bypass('controller/store/carried-store.ts', 'resumeRecreates'),
  'lookup-missing': bypass(decide('apply/unresolved'), 'sparing', '{ desired, policy }'),

  // Adopting, and making once.
  'adopt-false': bypass(decide('apply/adoption'), 'isTaken', 'false'),
  'once-spent': rewrite(
    decide('gates/write/was-not-made-once'),
    'if (model.once.hasMade(claim)) return {',
    'if (false) return {',
  ),
  'once-stored': bypass(model('once'), 'load'),
  'once-moved-over': bypass(model('once'), 'loadFormat1'),
  'once-forgets-pruned': bypass(model('once'), 'forgetPruned', 'false'),

  // Patching, and withdrawing a patch.
  'patch-mode': rewrite(DISPOSAL, 'mode === "Patch"', 'false'),
  'patch-gates': rewrite(WITHDRAW, '= objectionToPruning(candidate)', '= undefined'),
  'patch-server-agrees': rewrite(WITHDRAW, 'serverAgrees(first)', 'undefined'),
  'patch-suspended-leaves': bypass(decide('patch/orphans'), 'leavesFields', 'false'),
  'patch-orphan': rewrite(decide('patch/hold'), 'claim.policy.deletionPolicy === "Orphan"', 'false'),
  'patch-sealed': rewrite('enforce/patch/record.ts', 'seals.fits(uid, stored)', 'true'),
  'patch-former-value': bypass('enforce/patch/past.ts', 'foundPast', '{}'),
  'patch-value-still-ours': bypass('enforce/patch/undo.ts', 'isStillOurs', 'true'),
  'patch-field-shared': rewrite(REVISE, 'this.#isHeld(id) || ', ''),
  'patch-first-keeps': bypass(REVISE, '#rival'),
  'patch-spared': bypass(decide('patch/managed'), 'besidePatches', 'known(wanting)'),

  // Gates.
  'gate-waits-for-objects': bypass('controller/admission/in-place.ts', 'placementOf', '"inPlace"'),
  'gate-follows-labels': bypass('controller/admission/gate-labels.ts', 'isReadyFor', 'true'),
  'labels-outlast-gate': rewrite('controller/admission/gate-labels.ts', 'mayClear ? "clear" : "later"', '"clear"'),

  // Rollouts.
  'halt-holds': rewrite('controller/rollout/assess.ts', 'if (!obstacle) counts', 'if (true) counts'),
  'lost-revision-holds': bypass(model('revisions'), 'lostRevision'),
  'sharers-reached': bypass(decide('gates/write/sharers-are-reached'), 'isAheadOfSharers', 'false'),

  // Pauses and approvals.
  'pause-stops-writes': bypass(decide('pauses'), 'pauseOnClaim'),
  'pause-stops-prunes': bypass(gate('is-not-paused'), 'isNotPaused'),
  'pause-keeps-namespace': bypass(NAMESPACE, 'holdsNothingPaused'),
  'pause-malformed': rewrite(gate('is-not-paused'), 'return unread &&', 'return undefined &&'),
  'approval-names-object': rewrite(decide('prune/approval'), 'return approved.has(', 'return Boolean('),
};
