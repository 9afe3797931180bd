import { type Policy, patches } from '../../enforce/policy.ts';
import { isAccessObject } from '../../enforce/prune/access.ts';
import { encodeRecord, namesConfig, recordOf } from '../../enforce/records/record.ts';
import type { Snapshot } from '../../enforce/snapshot.ts';
import type { Resource } from '../../kube/resource.ts';
import type { Unresolved } from '../../template/contract.ts';
import { Backlogs } from './backlogs.ts';
import { edit } from './edit.ts';
import type { Urgency } from './events.ts';
import { isFiled } from './kinds.ts';
import { Leftovers } from './leftovers.ts';
import type { Model } from './model.ts';
import { type Outcome, QUEUED, sameOutcome } from './outcome.ts';
import { isPatchEntry, type PatchEntry, unclaimedParts, withoutEndedDelays } from './patches.ts';
import type { CompiledTemplate } from './plan.ts';
import { hasDelayBegun, recordedConfigs } from './recorded.ts';
import { type Claim, type ConfigState, type Entry, type Pair, type SelfLookup, type Unwanted, writes } from './rows.ts';
import { crdsOf } from './source-sets.ts';

/** A rendered object that may become a claim. */
export interface Wanted {
  readonly policy: Policy;
  readonly resource: Resource;
  readonly namespace: string;
  readonly name: string;
  readonly desired: Snapshot;
  readonly unresolved: readonly Unresolved[] | undefined;
  readonly isCopy?: boolean | undefined;
  readonly expires?: string | undefined;
  readonly selfLookup?: SelfLookup | undefined;
}

/** Access ends when its own template stops rendering it, even if a second template goes on auditing it. */
function isAnotherTemplatesAccess({ entry: { kind, record, namespace, name }, pair }: Claim): boolean {
  if (!record || !isAccessObject(kind.type, record.data)) return false;
  const { templates } = pair.plan;
  const same = templates.filter(({ policy }) => policy.textDigest === record.text);
  // An edited template is known by its position, unless the one that stands there now could not render the object.
  const isEdited = ({ policy, reach }: CompiledTemplate): boolean =>
    policy.position === record.template && reach({ kind: kind.resource.kind, namespace, name }).length > 0;
  const own = same.length > 0 ? same : templates.filter(isEdited);
  return own.length > 0 && own.every(writes);
}

/** The table of who wants each object, and of who answers for the objects that nobody wants. */
export class Claims {
  readonly leftovers: Leftovers = new Leftovers();
  readonly #model: Model;
  readonly #backlogs: Backlogs;
  #renderings = 0;

  constructor(model: Model) {
    this.#model = model;
    this.#backlogs = new Backlogs(model);
  }

  /** Makes these the pair's only claims. */
  replace(pair: Pair, wanted: readonly Wanted[], lookupDepth: number, urgency: Urgency): void {
    const { kinds } = this.#model;
    const leaving = new Set(pair.claims);
    const rendering = ++this.#renderings;
    edit(pair).claims = wanted.map((each) => {
      const { policy, resource, desired, unresolved } = each;
      const table = kinds.of(patches(each) ? { ...resource, patched: true } : resource, pair.config.key);
      const entry = kinds.entryOf(table, each.namespace, each.name);
      const earlier = leaving.size > 0 ? entry.claims.filter((claim) => leaving.has(claim)) : [];
      const same = earlier.find((claim) => isSame(claim, each));
      if (same && leaving.delete(same)) return same;
      const claim: Claim = {
        entry,
        pair,
        policy,
        resource,
        desired,
        unresolved,
        isCopy: each.isCopy,
        expires: each.expires,
        since: earlier[0]?.since ?? rendering,
        lookupDepth: earlier[0]?.lookupDepth ?? lookupDepth,
        followsOutput: lookupDepth > 0,
        selfLookup: each.selfLookup,
        outcome: QUEUED,
      };
      this.#setClaims(entry, entry.claims.concat(claim), urgency);
      return claim;
    });
    this.#end(pair, leaving, rendering, urgency);
  }

  /** Takes these of the pair's claims away, as a rendering without them would. */
  drop(pair: Pair, leaving: readonly Claim[]): void {
    if (leaving.length === 0) return;
    edit(pair).claims = pair.claims.filter((claim) => !leaving.includes(claim));
    this.#end(pair, leaving, ++this.#renderings, 'fresh');
    this.#model.announce(pair);
    this.#model.events.emit('config', pair.config);
  }

  #end(pair: Pair, leaving: Iterable<Claim>, rendering: number, urgency: Urgency): void {
    for (const claim of leaving) {
      const lastClaim = {
        config: pair.config.key,
        policy: claim.policy,
        sourceType: pair.config.sources.type,
        sourceCrds: crdsOf(pair.config.sources),
        sourceCreated: pair.sourceCreated,
        rendering,
      };
      this.#setClaims(
        claim.entry,
        claim.entry.claims.filter((other) => other !== claim),
        urgency,
        lastClaim,
      );
    }
  }

  /** Works out whether the object is unwanted, and which config answers for it. */
  refile(entry: Entry, lastClaim?: Unwanted['lastClaim']): void {
    const { unwanted } = entry;
    const standing = isPatchEntry(entry) ? this.#standingOfPatch(entry) : this.#standing(entry);
    const { config } = standing;
    // An answer can come after its entry was forgotten, and nothing would ever decide about that one again.
    const isUnwanted = standing.isUnwanted && isFiled(entry);
    const governors = isUnwanted && config ? this.#governors(entry, config) : [];
    const isSame = unwanted?.config === config && governors.every((each) => unwanted?.governors.includes(each));
    if (isUnwanted ? unwanted && isSame : !unwanted) return;

    this.#count(unwanted, -1);
    const since = this.#model.clock.elapsed();
    edit(entry).unwanted = isUnwanted
      ? {
          entry,
          config,
          governors,
          outcome: QUEUED,
          isWaiting: false,
          since,
          lastClaim: unwanted?.lastClaim ?? lastClaim,
        }
      : undefined;
    edit(entry).revision++;
    this.#count(entry.unwanted, 1);
    if (!isUnwanted || (lastClaim && !unwanted)) this.#resetDelay(entry);
  }

  setOutcome(subject: Claim | Unwanted, outcome: Outcome): void {
    if (sameOutcome(subject.outcome, outcome)) return;
    if ('pair' in subject) {
      edit(subject).outcome = outcome;
      this.#model.events.emit('config', subject.pair.config);
      this.#model.announce(subject);
    } else if (subject.entry.unwanted === subject && subject.config) {
      this.#backlogs.setOutcome(subject.config, subject, outcome);
      this.#model.announce(subject);
      // A Namespace's contents, and an object's CRD, wait to hear what becomes of it.
      this.#model.announce(subject.entry);
    }
  }

  /** The config's plan is new, so what was decided under the old one says nothing. */
  reconsider(config: ConfigState): void {
    for (const entry of config.unwanted) {
      if (entry.unwanted) this.setOutcome(entry.unwanted, QUEUED);
      this.#model.entryChanged(entry, 'bulk');
    }
  }

  configAdded(): void {
    for (const entry of this.#model.kinds.entries()) if (entry.unwanted) this.#refileAndTell(entry);
  }

  lifeChanged(config: ConfigState): void {
    if (config.life === 'done') for (const entry of [...config.unwanted]) this.#refileAndTell(entry);
    this.reconsider(config);
    // Its own claims stop being written, and objects that it shares may need to be handed over.
    for (const entry of this.#model.kinds.entries()) {
      const isConcerned =
        entry.claims.some(({ pair }) => pair.config === config) ||
        (entry.claims.length > 0 && namesConfig(entry.ownership, config.key));
      if (isConcerned) this.#model.entryChanged(entry, 'bulk');
    }
  }

  #setClaims(entry: Entry, claims: readonly Claim[], urgency: Urgency, lastClaim?: Unwanted['lastClaim']): void {
    edit(entry).claims = claims;
    if (isPatchEntry(entry)) {
      edit(entry).ownership = withoutEndedDelays(entry);
      if (entry.unwanted && lastClaim) edit(entry.unwanted).since = this.#model.clock.elapsed();
    }
    this.refile(entry, lastClaim);
    this.#model.entryChanged(entry, urgency);
  }

  #refileAndTell(entry: Entry): void {
    const before = entry.unwanted;
    this.refile(entry);
    if (entry.unwanted !== before) this.#model.entryChanged(entry, 'bulk');
  }

  #standing(entry: Entry): Standing {
    const { claims, ownership, activity } = entry;
    const mayBeOurs = (ownership ?? activity.write ?? activity.recreate) !== undefined;
    const config = mayBeOurs && !claims.some(writes) ? this.#answerer(entry) : undefined;
    // A config that has switched to Audit still renders its objects. Another config's Audit keeps nothing alive.
    const keeps = (claim: Claim): boolean =>
      writes(claim) || (claim.pair.config === config && !isAnotherTemplatesAccess(claim));
    return { config, isUnwanted: mayBeOurs && !claims.some(keeps) };
  }

  /** Several sources can have a part in one patch, so it can be claimed and unwanted at once. */
  #standingOfPatch(entry: PatchEntry): Standing {
    const config = this.#model.configs.get(entry.kind.patchedBy);
    const isInDoubt = entry.activity.write !== undefined && entry.claims.length === 0;
    return {
      config: config?.life === 'done' ? undefined : config,
      isUnwanted: isInDoubt || unclaimedParts(entry).length > 0,
    };
  }

  #answerer(entry: Entry): ConfigState | undefined {
    const named = recordedConfigs(entry).map((key) => this.#model.configs.get(key));
    // No record names a config while someone else's object is being adopted or recreated.
    const { write, recreate } = entry.activity;
    const recreator = this.#model.configs.get(recreate?.config ?? '');
    return [...named, write?.config, recreator].find((config) => config && config.life !== 'done');
  }

  /** The configs that last rendered the object, and those that had stopped less than their delay before. */
  #governors(entry: Entry, answerer: ConfigState): ConfigState[] {
    const { configs, clock } = this.#model;
    const { config = answerer.key, shared = [], left = {}, unwantedSince } = entry.record ?? {};
    const since = unwantedSince ? Date.parse(unwantedSince) : clock.now();
    const lately = Object.entries(left).flatMap(([key, time]) =>
      since < Date.parse(time) + (configs.get(key)?.plan.delayMs ?? 0) ? key : [],
    );
    return [...new Set([answerer, ...[config, ...shared, ...lately].flatMap((key) => configs.get(key) ?? [])])];
  }

  /** It is wanted again, or was until now, so any delay starts afresh. */
  #resetDelay(entry: Entry): void {
    if (!entry.ownership || isPatchEntry(entry) || !hasDelayBegun(entry)) return;
    const record = encodeRecord({ ...recordOf(entry.ownership), unwantedSince: undefined, retained: undefined });
    this.#model.objects.setRecord(entry, record);
  }

  #count(unwanted: Unwanted | undefined, sign: 1 | -1): void {
    if (!unwanted?.config) return;
    const { config, entry } = unwanted;
    if (sign > 0) edit(config).unwanted.add(entry);
    else edit(config).unwanted.delete(entry);
    this.leftovers[sign > 0 ? 'add' : 'delete'](unwanted);
    this.#model.announce(unwanted);
    this.#backlogs.count(unwanted, sign);
  }
}

interface Standing {
  readonly isUnwanted: boolean;
  readonly config: ConfigState | undefined;
}

function isSame(claim: Claim, { policy, resource, desired, unresolved, isCopy, expires, selfLookup }: Wanted): boolean {
  return (
    claim.selfLookup?.input === selfLookup?.input &&
    claim.selfLookup?.foundForeign === selfLookup?.foundForeign &&
    claim.isCopy === isCopy &&
    claim.expires === expires &&
    claim.policy === policy &&
    claim.resource === resource &&
    claim.desired.body === desired.body &&
    claim.desired.metadata === desired.metadata &&
    JSON.stringify(claim.unresolved) === JSON.stringify(unresolved)
  );
}
