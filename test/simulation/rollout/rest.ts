import type { Cluster } from '../world/cluster.ts';
import { marksOf, valueIn } from '../world/objects.ts';
import { failsFor, isSick, mayTake, type Sight } from './record.ts';
import {
  accessOf,
  type Document,
  type Edit,
  editIn,
  membersOf,
  noteOf,
  patchedOf,
  type RolloutPlan,
  revisionOf,
  SHARED,
} from './world.ts';

/** What is still not as it should be, in a cluster that has come to rest. */
export function unrestOf(cluster: Cluster, plan: RolloutPlan, sight: Sight, keyWasLost: boolean): string[] {
  const { document, edit, notes } = sight;
  if (!document) return ['the revisions are not stored'];
  const target = editIn(document.specs[document.rollout?.target ?? document.complete]);
  if (!target || target.number !== edit?.number) return ['the latest edit is not being rolled out'];
  const status = cluster.get(plan.key)?.status;
  const phase = phaseOf(plan, sight, document, target);
  const reason = status?.conditions?.find(({ type }) => type === 'Ready')?.reason;
  const isAnyLost = document.rollout?.revisions.some((id) => !document.specs[id]) ?? false;
  return [
    ...[...notes.keys()].flatMap((source) => wrongObjects(cluster, sight, document, source)),
    ...[...notes.keys()].map((source) => wrongPatch(cluster, sight, source, keyWasLost)),
    isAnyLost ? undefined : wrongShared(cluster, sight, document),
    status?.rollout?.phase !== phase && `the rollout is said to be ${status?.rollout?.phase}, and should be ${phase}`,
    (phase === 'Halted') !== (reason === 'RolloutHalted') && `the config is ${reason} while the rollout is ${phase}`,
    isAnyLost !== (status?.rollout?.lostRevisions !== undefined) && 'the status is wrong about lost revisions',
    ...unreached(sight, document, target),
  ].filter((problem) => typeof problem === 'string');
}

function phaseOf(plan: RolloutPlan, { groups, waves }: Sight, { rollout }: Document, target: Edit): string {
  if (!rollout) return 'Complete';
  const isHalted = rollout.waves.some((wave) => {
    const sick = membersOf(wave).filter((source) => isSick(target, groups.get(source)));
    return sick.length > Math.max(plan.maxFailures, rollout.promoted[wave.name] ?? 0);
  });
  if (isHalted) return 'Halted';
  const next = waves.find(({ name }) => !rollout.waves.some((wave) => wave.name === name));
  return next?.manual && rollout.promoted[next.name] === undefined ? 'AwaitingPromotion' : 'past this wave';
}

/** A source that the edit selects, and that an open wave takes, must not be left behind. */
function unreached({ groups, waves }: Sight, { rollout }: Document, target: Edit): string[] {
  const reached = rollout?.waves.flatMap(membersOf) ?? [];
  const isOpen = (name: string): boolean => rollout?.waves.some((wave) => wave.name === name) ?? false;
  return [...groups].flatMap(([source, labels]) => {
    const first = waves.find((wave) => mayTake(wave, labels) && !(wave.maxSources && isOpen(wave.name)));
    const isDue = labels[target.selects] && first && isOpen(first.name) && !reached.includes(source);
    return isDue ? `${source} is not in the wave ${first.name}` : [];
  });
}

function editOf(document: Document, source: string): Edit | undefined {
  return editIn(document.specs[revisionOf(document, source) ?? document.complete]);
}

/** Each source is repaired and pruned by its own revision, whether or not it is reached. */
function wrongObjects(cluster: Cluster, { groups, notes }: Sight, document: Document, source: string): string[] {
  const edit = editOf(document, source);
  if (!edit) return [];
  const labels = groups.get(source);
  const value = labels?.[edit.selects] ? `v${edit.number}` : undefined;
  const isHeld = value !== undefined && failsFor(edit, labels);
  const [note, access] = [notes.get(source), cluster.get(accessOf(source))];
  // A template that cannot be read may be what became of any other, and an unwritten note may be a successor.
  return [
    !isHeld && note !== value && `${noteOf(source)} has ${note}, not ${value}`,
    value && edit.access && !access && `${accessOf(source)} is missing`,
    !(value && edit.access) && access && !isHeld && `${accessOf(source)} still grants access`,
  ].filter((problem) => typeof problem === 'string');
}

/** Only its seal vouches for a patch's record, so one that was sealed with a lost key is not withdrawn. */
function wrongPatch(
  cluster: Cluster,
  { groups, document }: Sight,
  source: string,
  keyWasLost: boolean,
): string | false {
  const edit = document && editOf(document, source);
  const labels = groups.get(source);
  const isSelected = edit !== undefined && labels?.[edit.selects] !== undefined;
  const wanted = isSelected && edit.patch ? `v${edit.number}` : undefined;
  const mayStay = !edit || (!wanted && (keyWasLost || (isSelected && failsFor(edit, labels))));
  const patch = cluster.get(patchedOf(source))?.data?.note;
  return patch !== wanted && !mayStay && `${patchedOf(source)} is patched with ${patch}`;
}

/** It is on the oldest revision that renders it. */
function wrongShared(cluster: Cluster, { groups }: Sight, document: Document): string | undefined {
  // By when they were rolled out, since a restore can make an earlier edit the latest.
  const ageOf = (source: string): number =>
    [document.complete, ...(document.rollout?.revisions ?? []), document.rollout?.target].indexOf(
      revisionOf(document, source) ?? document.complete,
    );
  const edits = [...groups]
    .sort(([a], [b]) => ageOf(a) - ageOf(b))
    .flatMap(([source, labels]) => {
      const edit = editOf(document, source);
      return edit && labels[edit.selects] ? [{ ...edit, source, isFailing: failsFor(edit, labels) }] : [];
    });
  const oldest = edits.find(({ shared }) => shared);
  const shared = cluster.get(SHARED);
  if (!oldest) return shared && !edits.some(({ isFailing }) => isFailing) ? `${SHARED} is not pruned` : undefined;
  // A template that cannot be read may be rendering it still, on an older revision or for its holder.
  const hasSay = edits.filter(
    ({ source }, at) => at < edits.indexOf(oldest) || source === (shared && marksOf(shared))?.source,
  );
  if (shared && hasSay.some(({ fails }) => fails === 'always')) return undefined;
  const value = shared && valueIn(shared);
  return value === `v${oldest.number}` ? undefined : `${SHARED} has ${value}, not v${oldest.number}`;
}
