import { isSick, mayTake, type Sight, since } from './record.ts';
import { type Document, type Edit, editIn, membersOf, type RolloutPlan, revisionOf } from './world.ts';

// Judges each step that the operator stores, by what was really so in the cluster.

const REST = { name: '(rest)' };

export interface StoredStep {
  readonly plan: RolloutPlan;
  readonly sights: readonly Sight[];
  readonly before: Document;
  readonly after: Document;
  readonly now: number;
}

export function objectionToStep(step: StoredStep): string | undefined {
  const { before, after } = step;
  const target = after.rollout?.target ?? after.complete;
  const unused = Object.keys(after.specs).find((id) => id !== after.complete && !after.rollout?.revisions.includes(id));
  if (unused) return `it keeps the unused revision ${unused}`;
  // A revert takes no waves.
  if (!after.rollout && target === before.complete) return undefined;
  const isSameRollout = before.rollout?.target === target && (after.rollout ?? before.rollout).id === before.rollout.id;
  if (!isSameRollout) return after.rollout?.waves.length === 0 ? movedSource(step, []) : 'it skips the waves';
  const started = after.rollout ? after.rollout.waves[before.rollout?.waves.length ?? 0]?.name : 'the end';
  const reached = after.rollout?.waves.flatMap(membersOf);
  return (reached && movedSource(step, reached)) ?? wrongMember(step) ?? (started && startedEarly(step, started));
}

/** Only its wave gives a source another revision, so neither a label nor a restart takes one back. */
function movedSource({ sights, before, after }: StoredStep, reached: readonly string[]): string | undefined {
  const noted = before.rollout
    ? [...(sights.at(-1)?.notes.keys() ?? [])]
    : Object.values(after.rollout?.waiting ?? {}).flat();
  const moved = noted.find((source) => {
    const had = revisionOf(before, source);
    // A step may have been stored with no answer, and one that is not noted is on the complete revision.
    return had !== undefined && (revisionOf(after, source) ?? after.complete) !== had && !reached.includes(source);
  });
  return moved && `it moves ${moved} to another revision without its wave`;
}

function wrongMember({ sights, before, after }: StoredStep): string | undefined {
  const earlier = before.rollout?.waves.flatMap(membersOf) ?? [];
  for (const wave of after.rollout?.waves ?? []) {
    const fresh = membersOf(wave).filter((source) => !earlier.includes(source));
    const plans = [REST, ...sights.flatMap(({ waves }) => waves)].filter(({ name }) => name === wave.name);
    const stranger = fresh.find(
      (source) => !sights.some(({ groups }) => plans.some((each) => mayTake(each, groups.get(source)))),
    );
    if (stranger) return `the wave ${wave.name} takes ${stranger}, which never had its label`;
    if (plans.every((each) => 'maxSources' in each && fresh.length > (each.maxSources ?? 0)))
      return `the wave ${wave.name} takes too many sources`;
  }
  return undefined;
}

function startedEarly({ plan, sights, before, now }: StoredStep, name: string): string | undefined {
  const { id, waves = [], target = '' } = before.rollout ?? {};
  const edit = editIn(before.specs[target]) as Edit;
  const promotions = sights.flatMap(({ promotion }) => (promotion.rollout === id ? promotion : []));
  const isReached = (wave: string): boolean => waves.some((each) => each.name === wave);
  // The waves may have been edited, and the operator may not have heard of it.
  const layouts = sights
    .map((sight) => [...sight.waves, REST])
    .filter((each) => {
      const next = isReached(REST.name) ? undefined : each.find((wave) => !isReached(wave.name));
      return (next?.name ?? 'the end') === name;
    }) as Sight['waves'][];
  if (layouts.length === 0) return `${name} is not the next wave`;
  const isManual = layouts.every((each) => each.some((wave) => wave.name === name && wave.manual));
  if (isManual && !promotions.some(({ wave }) => wave === name)) return `it starts ${name} without a promotion`;

  for (const [index, wave] of waves.entries()) {
    const began = sights.find(({ document }) => document?.rollout?.id === id && document?.rollout?.waves[index]);
    const allowed = Math.max(
      plan.maxFailures,
      ...promotions.flatMap((each) => (each.wave === wave.name ? (each.failures ?? 0) : [])),
    );
    const unwell = wave.sources.filter(
      (source) => !sights.some((sight) => sight.edit && isWell(sight, edit, source, began?.at ?? 0, sights)),
    );
    if (unwell.length > allowed)
      return `it goes on to ${name}, though ${unwell} of ${wave.name} never had the edit in health`;
    const soakSeconds = Math.min(
      ...layouts.map((each) => each.find((one) => one.name === wave.name)?.soakSeconds ?? 0),
    );
    // The wave starts when the operator decides so, which a slow request can make a while before it is stored.
    const decidedAt = sights.find(
      ({ document }) => document?.rollout?.id === id && document?.rollout?.waves.length === index,
    )?.at;
    if (now < (decidedAt ?? 0) + soakSeconds * 1000) return `it goes on to ${name} before ${wave.name} has soaked`;
  }
  return undefined;
}

/** Watches run apart, so the labels of this sight count with any note that the source has had since its wave began. */
function isWell({ groups }: Sight, edit: Edit, source: string, began: number, sights: readonly Sight[]): boolean {
  const labels = groups.get(source);
  if (!labels?.[edit.selects]) return true;
  return !isSick(edit, labels) && since(sights, began).some(({ notes }) => notes.get(source) === `v${edit.number}`);
}
