import type { KubeObject } from '../../../api/object.ts';
import { groupKind, groupOf } from '../../../api/object.ts';
import { alwaysHoldsData, dataIn, scopeOfDeletion } from '../../../enforce/prune/data.ts';
import { deletesData } from '../../../enforce/prune/disposal.ts';
import { maskNames } from '../../../enforce/secrets.ts';
import { contentOf } from '../../../enforce/snapshot.ts';
import type { ModelView } from '../../model/model.ts';
import { templatesInUse } from '../../model/revisions.ts';
import type { Move } from '../step.ts';
import { waitFor } from '../step.ts';
import type { Contents } from '../view.ts';
import { isApproved } from './approval.ts';
import type { Candidate } from './candidate.ts';
import { hold } from './candidate.ts';
import { disposalInputFor, isOnlyWithheld } from './disposal.ts';
import { orphanMarkOn } from './orphan-mark.ts';
import type { Fate } from './residents.ts';
import { fateOfInstance, fateOfResident, notGoingWith } from './residents.ts';

/** What would go with an object. Each is a phrase for the status, such as "the PersistentVolumeClaim archive". */
export interface Holdings {
  /** Something that no template could bring back. */
  readonly data?: string | undefined;
  /** Something that `deletionPolicy: Orphan` protects, even from an approval. */
  readonly orphan?: string | undefined;
}

/** No look inside counts for longer than this. */
const VALID_MS = 4000;

/** What the candidate holds, or the step that finds out. */
export function holdingsOf(candidate: Candidate): Holdings | Move {
  const { entry, model, live, record, findings, now } = candidate;
  const scope = scopeOfDeletion(entry.kind.resource);
  const isDataWanted = !mayDeleteData(candidate);
  if (scope === undefined) return { data: ownDataIn(candidate) };
  if (scope === 'dependents' && !isDataWanted) return {};

  const fateOf = (object: KubeObject): Fate => (scope === 'instances' ? fateOfInstance : fateOfResident)(model, object);
  const { contents } = findings;
  if (!contents || now.elapsed - contents.at > VALID_MS) {
    const isEnough = (object: KubeObject): boolean => isDataWanted && fateOf(object) !== 'goes';
    return { step: { do: 'lookInside', scope, live, isEnough } };
  }
  if (scope === 'dependents') return { data: describe(contents.objects) ?? describeUnlisted(contents) };
  const hidden = contents.unlisted.find(({ isForbidden, group }) => !isForbidden && managesKindsOf(model, group));
  if (hidden && !isDataWanted)
    return hold('held', `${hidden.name} cannot be listed, and an Orphan may be among them`, waitFor(10_000));

  const staying = notGoingWith(live.uid, contents.objects, fateOf);
  const isKept = record.keep || orphanMarkOn(model, entry.identity, contentOf(live).metadata.annotations)?.keep;
  return {
    data: describe(staying) ?? describeUnlisted(contents),
    orphan:
      describe(staying.filter((object) => fateOf(object) === 'orphan')) ??
      (isKept && !isDataWanted ? 'an Orphan' : undefined),
  };
}

/** The data in the object itself, as against in what would go with it. */
export function ownDataIn({ entry, live, record, config }: Candidate): string | undefined {
  return dataIn(entry.kind.name, live, record, templatesInUse(config));
}

/** Whether a policy, the operator's flag or a person has allowed that. */
export function mayDeleteData(candidate: Candidate): boolean {
  const { model, entry, config, record } = candidate;
  const input = disposalInputFor(entry);
  const isFlagged = model.settings.pruneDefaults.deleteData === true && !isOnlyWithheld(entry, config, record);
  const isAllowed = isFlagged || (input !== undefined && deletesData(input));
  return isAllowed || isApproved(candidate);
}

function managesKindsOf({ kinds }: ModelView, group: string): boolean {
  return [...kinds.all].some(({ resource }) => groupOf(resource.apiVersion) === group);
}

function describe(objects: readonly KubeObject[]): string | undefined {
  const first = objects.find((object) => alwaysHoldsData(groupKind(object))) ?? objects[0];
  return first && `the ${first.kind} ${maskNames(first.metadata, first.metadata.annotations).name}`;
}

function describeUnlisted({ unlisted: [first] }: Contents): string | undefined {
  return first && `whatever ${first.name} there are, which cannot be listed`;
}
