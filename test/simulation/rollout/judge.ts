import type { Call } from '../runtime/call.ts';
import type { Judge, Simulation } from '../simulation.ts';
import type { Change } from '../world/cluster.ts';
import { type Stored, valueIn } from '../world/objects.ts';
import { editsOf, type Sight, sightOf, since } from './record.ts';
import { unrestOf } from './rest.ts';
import { objectionToStep } from './steps.ts';
import {
  accessOf,
  type Document,
  type Edit,
  holdsDocument,
  noteOf,
  patchedOf,
  type RolloutPlan,
  SHARED,
} from './world.ts';

/** The furthest that a run of faults leaves the operator behind what it has stored. */
const MAX_LAG_MS = 120_000;

/** Judges a world with a rollout: each stored step against the cluster, and each write against the stored steps. */
export class RolloutJudge implements Judge {
  readonly #simulation: Simulation;
  readonly #plan: RolloutPlan;
  readonly #sources: readonly string[];
  readonly #sights: Sight[] = [];
  /** What the operator stores next may follow from something other than what the store holds. */
  #isStoreBehind = false;

  constructor(simulation: Simulation, plan: RolloutPlan, sources: readonly string[], fail: (why: string) => void) {
    this.#simulation = simulation;
    this.#plan = plan;
    this.#sources = sources;
    this.#look();
    simulation.cluster.onRestore(() => {
      this.#isStoreBehind = true;
      this.#look();
    });
    simulation.cluster.onChange((change) => {
      const before = this.#sights.at(-1)?.document;
      if (change.object.kind !== 'Event' && change.object.kind !== 'Lease') this.#look();
      const { call, key, object } = change;
      const objection = call && (holdsDocument(object) ? this.#judgeStep(before) : this.#judgeWrite(change, call));
      if (objection) fail(`wrong ${call.verb} of ${key}: ${objection}`);
    });
  }

  unrest(): string[] {
    const { cluster, oracle } = this.#simulation;
    return unrestOf(cluster, this.#plan, this.#sights.at(-1) as Sight, oracle.keyWasLost);
  }

  #look(): void {
    const { cluster, scheduler } = this.#simulation;
    this.#sights.push(sightOf(cluster, this.#plan, this.#sources, scheduler.now));
  }

  #judgeStep(latest: Document | undefined): string | undefined {
    const after = this.#sights.at(-1)?.document;
    if (!after) return 'its config is still there';
    if (!latest || this.#isStoreBehind) return undefined;
    // An answer may have been lost, so the step may follow from any recent one.
    const step = { plan: this.#plan, sights: this.#sights, after, now: this.#simulation.scheduler.now };
    const objections = this.#recentDocuments()
      .filter((each) => each !== after)
      .map((before) => objectionToStep({ ...step, before }));
    return objections.includes(undefined) ? undefined : objections.at(-1);
  }

  #recentDocuments(): Document[] {
    return since(this.#sights, this.#simulation.scheduler.now - MAX_LAG_MS).flatMap(({ document }) => document ?? []);
  }

  #judgeWrite({ key, before, after }: Change, call: Call): string | undefined {
    const source = this.#sources.find((each) => [noteOf(each), accessOf(each), patchedOf(each)].includes(key));
    if (source === undefined && key !== SHARED) return undefined;
    const content = (object: Stored | undefined): string | undefined =>
      source && key === patchedOf(source) ? object?.data?.note : object && valueIn(object);
    if (content(before) === content(after)) return undefined;
    if (source === undefined) return after && this.#judgeShared(content(after));
    const renders = (edit: Edit): boolean =>
      key === noteOf(source) || !!(key === accessOf(source) ? edit.access : edit.patch);
    if (content(after) === undefined) return this.#judgeRemoval(source, renders, call);
    const isIts = (edit: Edit | undefined): boolean =>
      !!edit && renders(edit) && (key === accessOf(source) || content(after) === `v${edit.number}`);
    return this.#editsOf(source, this.#sights).some(isIts)
      ? undefined
      : `no wave has given ${source} ${content(after)}`;
  }

  /** The first edit is no rollout, and needs nothing stored. */
  #editsOf(source: string, sights: readonly Sight[]): (Edit | undefined)[] {
    const first = this.#sights.find(({ edit }) => edit)?.edit;
    return sights.flatMap(({ document }) => (document ? editsOf(document, source) : [first]));
  }

  /** Waiting never prunes: the source's own revision must have stopped rendering the object. */
  #judgeRemoval(source: string, renders: (edit: Edit) => boolean, { knowledge, sentAt }: Call): string | undefined {
    const checked = since(this.#sights, knowledge.checkedSince(sentAt));
    if (checked.some(({ groups }) => !groups.has(source))) return undefined;
    const edits = this.#editsOf(source, since(this.#sights, this.#isStoreBehind ? 0 : sentAt - MAX_LAG_MS));
    const drops = (edit: Edit | undefined): boolean =>
      !!edit && (!renders(edit) || checked.some(({ groups }) => !groups.get(source)?.[edit.selects]));
    return edits.some(drops) ? undefined : `the revision of ${source} still renders it, or is lost`;
  }

  /** No source that has rendered it all along is still waiting for this edit. */
  #judgeShared(value: string | undefined): string | undefined {
    const isBehind = (source: string): boolean =>
      this.#editsOf(source, this.#sights).every(
        (edit) =>
          edit?.shared &&
          edit.number < Number(value?.slice(1)) &&
          this.#sights.every(({ edit: any, groups }) => !any || groups.get(source)?.[edit.selects]),
      );
    const behind = this.#sources.find(isBehind);
    return behind && `it is shared with ${behind}, which no wave has given ${value}`;
  }
}
