import { isConfigKind } from '../../api/kinds.ts';
import { type Json, sameJson } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { decide } from '../../controller/decide/decide.ts';
import { type Decision, NOTHING_TO_DO } from '../../controller/decide/step.ts';
import type { View } from '../../controller/decide/view.ts';
import type { Model } from '../../controller/model/model.ts';
import { isPatchEntry } from '../../controller/model/patches.ts';
import { type Claim, type Entry, nameOfConfig } from '../../controller/model/rows.ts';
import type { Policy } from '../../enforce/policy.ts';
import { CRDS, crdName } from '../../kube/resource.ts';
import type { RecordingWriter } from '../dry-run/recording-writer.ts';
import type { Sandbox } from './sandbox.ts';

/**
 * A change leaves most objects alone, and deciding about one costs many times more than rendering it. So those whose
 * template stays the same are only rendered. That is a guess, which `disturbed` checks afterwards.
 */
export class Bystanders {
  readonly #configs: ReadonlyMap<string, Config>;
  readonly #involved: ReadonlySet<string>;
  /** Each with the claim that it had in the base. */
  readonly #claims = new Map<Entry, Claim>();
  readonly #templates = new WeakMap<Policy, Json | undefined>();
  #isInBase = true;

  /** `configs` are those after the change. `involved` are the identities of the objects that a guess has failed for. */
  constructor(configs: readonly Config[], involved: ReadonlySet<string>) {
    this.#configs = new Map(configs.map((config) => [nameOfConfig(config), config]));
    this.#involved = involved;
  }

  /** The operator's decision, for all other objects. */
  readonly decide = (view: View): Decision => (this.#includes(view.entry) ? NOTHING_TO_DO : decide(view));

  #includes(entry: Entry): boolean {
    const [claim] = entry.claims;
    const isOne = this.#claims.has(entry) || (this.#isInBase && claim !== undefined && this.#qualifies(claim));
    if (isOne && this.#isInBase && claim) this.#claims.set(entry, claim);
    return isOne;
  }

  baseHasSettled(): void {
    this.#isInBase = false;
  }

  /** The identities of those that have changed after all, or whose absence someone may have noticed. */
  disturbed({ kinds }: Model, sandbox: Sandbox, writer: RecordingWriter): string[] {
    const { reads } = sandbox.overlay;
    const ended = [...writer.changes.values()].filter(({ job, verb }) => job.entry.isNamespace && verb === 'release');
    const released = new Set(ended.map(({ job }) => job.entry.name));
    const isDisturbed = (entry: Entry, claim: Claim): boolean => {
      const { namespace, name, kind } = entry;
      const type = crdName(claim.resource);
      const wasRead = [`${type}//`, `${type}/${namespace}/`, `${type}/${namespace}/${name}`].some((key) =>
        reads.has(key),
      );
      const losesHome = released.has(namespace) || kinds.namespaceEntry(namespace)?.unwanted !== undefined;
      return (
        wasRead ||
        losesHome ||
        sandbox.overlay.covers(entry.refAs()) ||
        kind.isSource ||
        !this.#isAsBefore(entry, claim)
      );
    };
    return [...this.#claims].flatMap(([entry, claim]) => (isDisturbed(entry, claim) ? entry.identity : []));
  }

  #qualifies(claim: Claim): boolean {
    const { entry, resource } = claim;
    const { kind, live, claims } = entry;
    const matters = entry.isNamespace || resource.kind === CRDS.kind || isConfigKind(resource.kind) || kind.isSource;
    if (matters || isPatchEntry(entry) || live || claims.length > 1) return false;
    return this.#stayingTemplate(claim) !== undefined && !this.#involved.has(entry.identity);
  }

  #isAsBefore({ claims }: Entry, before: Claim): boolean {
    const [claim] = claims;
    return (
      claims.length === 1 &&
      claim?.pair === before.pair &&
      sameJson(claim.pair.plan.spec.templates?.[claim.policy.index], this.#templates.get(before.policy)) &&
      claim.desired.body === before.desired.body &&
      claim.desired.metadata === before.desired.metadata &&
      claim.expires === before.expires
    );
  }

  /** Its entry in `spec.templates`, if that stays. Nothing may wait for its objects, as templates, waves and Pods can. */
  #stayingTemplate({ pair: { plan, config }, policy }: Claim): Json | undefined {
    if (!this.#templates.has(policy)) {
      const { templates: before = [], ...settings } = plan.spec;
      const { templates: after = [], ...settingsAfter } = this.#configs.get(config.key)?.spec ?? {};
      const isSame = sameJson(settings, settingsAfter) && !plan.tracksHealth && !settings.gatePods && !settings.rollout;
      this.#templates.set(policy, isSame ? after.find((each) => sameJson(each, before[policy.index])) : undefined);
    }
    return this.#templates.get(policy);
  }
}
