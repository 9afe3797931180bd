import { Owners } from '../../../enforce/compare/owners.ts';
import { placeId } from '../../../enforce/compare/places.ts';
import { lostRecordOn } from '../../../enforce/patch/lost-record.ts';
import { appliersOf, handBack, type Transition } from '../../../enforce/patch/ownership.ts';
import {
  type HeldField,
  type PatchPart,
  type PatchRecord,
  patchManager,
  patchRecordOf,
} from '../../../enforce/patch/record.ts';
import { changesTo, marked } from '../../../enforce/patch/request.ts';
import type { Neighbours, Situation } from '../../../enforce/patch/revise.ts';
import { type Content, contentOf, type Live } from '../../../enforce/snapshot.ts';
import type { Maybe } from '../../model/known.ts';
import { patchParts } from '../../model/patches.ts';
import type { ConfigState, Pair } from '../../model/rows.ts';
import { claimsOfSource } from '../claimants.ts';
import { type Job, type Move, type PatchChange, waitOn } from '../step.ts';
import type { View } from '../view.ts';
import { hidesField } from './authors.ts';
import { abandonedOn, type PatchView, patchesOn } from './neighbours.ts';

/** One config's patch, on a target that exists. */
export interface Patching extends PatchView {
  readonly config: ConfigState;
  readonly job: Job;
  readonly live: Live;
}

/** With a fresh copy of the object, for a revision to change. */
export function situationOf(
  { entry, config, live }: Patching,
  neighbours: Neighbours,
): Situation & { content: Content } {
  return {
    content: contentOf(live),
    uid: live.uid,
    owners: Owners.of(live.managers, ''),
    appliers: appliersOf(live),
    manager: patchManager(config.key),
    seals: config.seals,
    config: config.key,
    parts: patchParts(entry),
    isSecret: entry.kind.type === 'Secret',
    lostRecord: entry.ownership ? undefined : lostRecordOn(live, config.key),
    baseline: entry.baseline,
    neighbours,
  };
}

/** Whether it is known if the source still wants this field. A failing template hides that, until the field expires. */
export function claimsOnField({ entry, model, config, now }: Patching, source: string, field: HeldField): Maybe<void> {
  const hidesClaim = (pair: Pair): boolean => hidesField(entry, pair, field, now.wall);
  return claimsOfSource(model, config.key, source, hidesClaim);
}

function recordFor({ config }: Patching, parts: readonly PatchPart[], at: string): string | undefined {
  return parts.length > 0 ? JSON.stringify({ v: 1, config: config.key, at, parts } satisfies PatchRecord) : undefined;
}

export function isRecorded(patching: Patching, parts: readonly PatchPart[]): boolean {
  const { ownership } = patching.entry;
  return ownership !== undefined && recordFor(patching, parts, patchRecordOf(ownership).at) === ownership.record;
}

/** The write that gives the object this content and these parts. Undefined if it has them already. */
export function transitionTo(
  patching: Patching,
  content: Content,
  after: readonly PatchPart[],
): Transition | undefined {
  const { entry, config, live } = patching;
  const isInPlace =
    isRecorded(patching, after) &&
    changesTo(live, marked(content, live.uid, config, entry.ownership?.record)).length === 0;
  return isInPlace ? undefined : { live, content, before: patchParts(entry), after };
}

export function requestFor(patching: Patching, transition: Transition): PatchChange {
  const { config, job, live } = patching;
  const beside = patchesOn(patching, live);
  const others = beside.known ? beside.value.flatMap(({ parts }) => parts) : [];
  const { parts, operations } = handBack(transition, job.manager, others);
  const record = recordFor(patching, parts, live.resourceVersion);
  const content = marked(withoutInherited(patching, transition.content, parts), live.uid, config, record);
  return { job, live, content, record, handback: operations };
}

/** A deleted config's record gives up the fields that this config holds, so that its former values are used once. */
function withoutInherited(patching: Patching, content: Content, parts: readonly PatchPart[]): Content {
  const { entry, config, live } = patching;
  return abandonedOn(patching, live).reduce((result, left) => {
    const held = new Set(
      [...patchParts(entry), ...parts].flatMap(({ fields }) => fields.map(({ path }) => placeId(path))),
    );
    const rest = left.parts
      .map((part) => ({ ...part, fields: part.fields.filter(({ path }) => !held.has(placeId(path))) }))
      .filter(({ fields }) => fields.length > 0);
    const record = rest.length > 0 ? JSON.stringify({ ...left, parts: rest }) : undefined;
    return marked(result, live.uid, { key: left.config, seals: config.seals }, record);
  }, content);
}

/** Two patches that are sent together would make one fail, so those on one object take turns. */
export function inTurn({ entry, model }: View, step: Move['step']): Move {
  const sending = model.kinds.otherPatchesOf(entry).find(({ activity }) => activity.write?.phase === 'sending');
  return { step: sending ? waitOn(sending) : step };
}
