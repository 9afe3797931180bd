import { groupKind, own, sameJson } from '../../api/object.ts';
import type { RolloutStatus } from '../../api/rollout-status.ts';
import type { ConfigSpec } from '../../api/spec.ts';
import { edit } from './edit.ts';
import type { Model } from './model.ts';
import type { Outcome } from './outcome.ts';
import { compilePlan, type Plan } from './plan.ts';
import { membersOf, notedRevisions, type Progress, type StoredProgress } from './progress.ts';
import { completedAt, revisionOf, withImmediateSettings } from './revision-specs.ts';
import type { Revision, Revisions } from './revisions.ts';
import type { ConfigState } from './rows.ts';
import { wavesOf } from './waves.ts';

/** Stands for a spec that was replaced by one with `rollout` while no operator ran. */
const UNKNOWN_REVISION = 'unknown';

export interface RolloutRow {
  /** Sources follow only this, and it changes only once the change is stored. So a restart takes none of them back. */
  readonly progress: Progress;
  /** False for the first, which is taken from the config itself. */
  readonly isStored: boolean;
  /** Where the rollout stood when it was last looked at. */
  readonly standing: RolloutStatus | undefined;
  /** Why the store does not take the next step. */
  readonly failure: Outcome | undefined;
}

/** The table of the configs that have `rollout`: which revision each of their sources is on. */
export class Rollouts {
  readonly #model: Model;
  readonly #rows = new WeakMap<ConfigState, RolloutRow>();
  /** What the store held at the start, until its config is heard of. */
  #loaded: Map<string, StoredProgress> | undefined;

  constructor(model: Model) {
    this.#model = model;
  }

  /** Until this is called, an edit reaches every source at once, which is what a preview shows. */
  load(stored: Iterable<StoredProgress>): void {
    this.#loaded = new Map([...stored].map((each) => [each.config, each]));
  }

  of(config: ConfigState): RolloutRow | undefined {
    return this.#rows.get(config);
  }

  /** Works out the config's revisions. `before` is the plan that an edit has just replaced. */
  stage(config: ConfigState, before?: Plan): void {
    const { plan } = config;
    // An invalid spec changes nothing, so it does not end a rollout either.
    if (!plan.spec.rollout && !plan.invalid) {
      this.#rows.delete(config);
      this.#loaded?.delete(config.key);
    } else if (plan.spec.rollout && this.#loaded && !this.#rows.has(config)) this.#begin(config, before);

    const progress = plan.invalid ? undefined : this.of(config)?.progress;
    const invalid = progress && changeOfKind(progress, plan.spec);
    if (invalid) edit(config).plan = { ...selectingNothing(plan), query: undefined, templates: [], invalid };
    edit(config).revisions = progress && !invalid ? this.#revisionsOf(config, progress, before) : undefined;
  }

  /** The store has taken this step from `basis`. */
  stored(config: ConfigState, basis: Progress, progress: Progress): void {
    const row = this.of(config);
    if (row?.progress !== basis || !this.#model.configs.has(config)) return;
    this.#rows.set(config, { ...row, progress, isStored: true, failure: undefined });
    this.#model.configs.restage(config, stageOf(basis) !== stageOf(progress));
  }

  setFailure(config: ConfigState, failure: Outcome | undefined): void {
    this.#set(config, { failure });
  }

  setStanding(config: ConfigState, standing: RolloutStatus | undefined): void {
    this.#set(config, { standing });
  }

  #set(config: ConfigState, change: Partial<Pick<RolloutRow, 'standing' | 'failure'>>): void {
    const row = this.of(config);
    if (!row) return;
    const next = { ...row, ...change };
    const isSame = next.failure?.message === row.failure?.message;
    if (isSame && sameJson(next.standing, row.standing)) return;
    this.#rows.set(config, next);
    this.#model.events.emit('config', config);
  }

  #begin(config: ConfigState, before: Plan | undefined): void {
    const stored = this.#loaded?.get(config.key);
    const isStored = stored !== undefined && stillHolds(stored, config);
    const progress = isStored ? stored : firstProgress(config, before);
    if (!progress) return;
    this.#loaded?.delete(config.key);
    this.#rows.set(config, { progress, isStored, standing: config.object.status?.rollout, failure: undefined });
  }

  #revisionsOf(config: ConfigState, progress: Progress, before: Plan | undefined): Revisions | undefined {
    const newest: Revision = { id: revisionOf(config.plan.spec), plan: config.plan, isLost: false };
    if (!progress.rollout && progress.complete === newest.id) return undefined;
    // A plan that is kept spares its sources a rendering.
    const compiled = [...(config.revisions?.inUse.map(({ plan }) => plan) ?? []), ...(before ? [before] : [])];
    const ids = new Set([...(progress.rollout?.revisions ?? [progress.complete]), newest.id]);
    const inUse = [...ids].map((id): Revision => {
      if (id === newest.id) return newest;
      const stored = own(progress.specs, id);
      const spec = stored && withImmediateSettings(stored, config.plan.spec);
      const plan =
        spec &&
        (compiled.find((each) => each.selects !== SELECTS_NOTHING && sameJson(each.spec, spec)) ??
          compilePlan({ ...config.object, spec }, this.#model.settings));
      const isLost = !plan || plan.invalid !== undefined;
      return { id, plan: isLost ? selectingNothing(config.plan) : plan, isLost };
    });
    const templates = inUse.flatMap(({ plan, isLost }) => (isLost ? [] : plan.templates));
    return { inUse, target: newest.id, templates, of: this.#assignment(config, progress, inUse) };
  }

  #assignment(config: ConfigState, { complete, rollout }: Progress, inUse: readonly Revision[]): Revisions['of'] {
    const named = (id: string | undefined): Revision => inUse.find((each) => each.id === id) ?? (inUse[0] as Revision);
    if (!rollout) return () => named(complete);
    const noted = notedRevisions(rollout);
    const next = named(rollout.target);
    // A wave of limited size has chosen its sources, or will when it starts.
    const waves = wavesOf(config.plan.spec).filter(({ maxSources }) => maxSources === undefined);
    const { identitiesOf, namespaceOf } = this.#model.sources;
    return (key) => {
      if (noted.has(key)) return named(noted.get(key));
      const source = config.sources.collections[0].objects.get(key);
      const wave = waves.find(({ matches }) => matches(source?.metadata.labels))?.name ?? '';
      if (source && rollout.waves.some(({ name }) => name === wave)) return next;
      const revision = named(own(rollout.earlier, wave) ?? complete);
      // A new source has no objects to leave as they are, and must not go without.
      return revision.isLost && source && next.plan.selects(source, identitiesOf, namespaceOf) ? next : revision;
    };
  }
}

const SELECTS_NOTHING = (): boolean => false;

function selectingNothing(plan: Plan): Plan {
  return { ...plan, selects: SELECTS_NOTHING, namespaceMakers: [] };
}

/** Changes whenever some source gets another revision. */
function stageOf({ complete, rollout }: Progress): string {
  return [complete, rollout?.id, rollout?.waves.map((wave) => membersOf(wave).length)].join(' ');
}

/** Whether what was stored is about this config, and is no older than its status. */
function stillHolds(stored: StoredProgress, { plan, object: { metadata, status } }: ConfigState): boolean {
  const revision = revisionOf(plan.spec);
  // A config that comes from a backup has a new UID.
  if (stored.uid !== metadata.uid) return (stored.rollout?.target ?? stored.complete) === revision;
  if ((status?.observedGeneration ?? 0) < stored.generation) return true;
  if (!status?.rollout) return status?.observedGeneration === stored.generation;
  return status.rollout.phase !== 'Complete' || status.rollout.revision === stored.complete;
}

/** For a config of which the store knows nothing. Undefined until it has had a valid spec. */
function firstProgress({ plan, kinds, object }: ConfigState, before: Plan | undefined): Progress | undefined {
  if (before && !before.invalid) return completedAt(before.spec);
  if (plan.invalid) return undefined;
  const { metadata, status } = object;
  const isEdited = status?.observedGeneration !== metadata.generation && kinds.size > 0;
  const complete = status?.rollout?.completeRevision ?? (isEdited ? UNKNOWN_REVISION : undefined);
  return complete === undefined || complete === revisionOf(plan.spec)
    ? completedAt(plan.spec)
    : { complete, specs: {} };
}

/** Sources of two kinds have no waves in common. */
function changeOfKind({ specs }: Progress, { source }: ConfigSpec): string | undefined {
  const isOther = (spec: ConfigSpec): boolean =>
    !!source && !!spec.source && groupKind(spec.source) !== groupKind(source);
  return Object.values(specs).some(isOther)
    ? 'spec.source: another kind of source cannot be rolled out in waves; remove spec.rollout for this edit'
    : undefined;
}
