import type { KubeObject } from '../../../api/object.ts';
import { groupKind, identityOf } from '../../../api/object.ts';
import { alwaysHoldsData, dataIn, isInEveryNamespace } from '../../../enforce/prune/data.ts';
import { deletesData, disposalOf } from '../../../enforce/prune/disposal.ts';
import type { Ownership } from '../../../enforce/records/record.ts';
import { recordOf } from '../../../enforce/records/record.ts';
import type { ModelView } from '../../model/model.ts';
import { planFor } from '../../model/revisions.ts';
import type { Entry } from '../../model/rows.ts';
import { disposalInputFor, isOrphan } from './disposal.ts';
import { orphanMarkOn, ownershipOfListed } from './orphan-mark.ts';

// Judges what a look into a Namespace, or at a CRD's objects, has found. Only metadata is known of those objects.

/** `goes`: the operator would delete it itself, or it does not count. `dependent`: its owners decide. */
export type Fate = 'goes' | 'data' | 'orphan' | 'dependent';

export function fateOfResident(model: ModelView, object: KubeObject): Fate {
  const { namespace, name, uid, annotations, deletionTimestamp, ownerReferences } = object.metadata;
  if (deletionTimestamp) return 'goes';
  const entry = model.kinds.get(groupKind(object))?.entries.get(`${namespace ?? ''}/${name}`);
  if (entry && isOrphan(model, entry)) return 'orphan';
  const identity = identityOf(object, namespace, name);
  const ownership = entry?.ownership?.uid === uid ? entry?.ownership : ownershipOfListed(model, object, identity);
  const fate = ownership && fateOfManaged(model, object, ownership, entry);
  if (fate === 'orphan' || (!ownership && orphanMarkOn(model, identity, annotations))) return 'orphan';
  if (isInEveryNamespace(object)) return 'goes';
  return fate ?? (ownerReferences?.length && !alwaysHoldsData(groupKind(object)) ? 'dependent' : 'data');
}

/** Even the operator's own objects keep their CRD: one that is still there is wanted, or may own a claim. */
export function fateOfInstance(model: ModelView, object: KubeObject): Fate {
  if (object.metadata.deletionTimestamp) return 'goes';
  return fateOfResident(model, object) === 'orphan' ? 'orphan' : 'data';
}

function fateOfManaged(model: ModelView, object: KubeObject, ownership: Ownership, entry: Entry | undefined): Fate {
  const record = recordOf(ownership);
  const kind = groupKind(object);
  const config = model.configs.get(record.config);
  const templates = config ? planFor(config, record.source).templates : [];
  const input = (entry?.ownership === ownership && disposalInputFor(entry)) || {
    ...{ groupKind: kind, record, adopted: ownership.adopted, isOwnSource: false },
    templates: templates.map(({ policy }) => policy),
  };
  const disposal = disposalOf(input);
  if (disposal !== 'delete') return disposal === 'orphan' || record.policy === 'Orphan' ? 'orphan' : 'data';
  if (deletesData(input)) return 'goes';
  const live = entry?.live?.resourceVersion === object.metadata.resourceVersion ? entry?.live : undefined;
  return dataIn(kind, live, record, templates) === undefined ? 'goes' : 'data';
}

/** Those objects that count as data or as orphans. One whose owners would all go does not. */
export function notGoingWith(
  containerUid: string,
  objects: readonly KubeObject[],
  fateOf: (object: KubeObject) => Fate,
): KubeObject[] {
  const fates = new Map(objects.map((object) => [object, fateOf(object)]));
  const going = new Set([containerUid]);
  const services = new Set<string>();
  const goes = ({ apiVersion, kind, metadata }: KubeObject, fate: Fate): boolean => {
    if (fate === 'dependent') return metadata.ownerReferences?.every(({ uid }) => going.has(String(uid))) ?? false;
    // The cluster keeps these for each Service, without an owner reference.
    return (
      fate === 'goes' || (fate === 'data' && `${apiVersion}/${kind}` === 'v1/Endpoints' && services.has(metadata.name))
    );
  };
  for (let size = -1; size !== fates.size; ) {
    size = fates.size;
    for (const [object, fate] of fates) {
      if (!goes(object, fate)) continue;
      fates.delete(object);
      going.add(object.metadata.uid ?? '');
      if (groupKind(object) === 'Service') services.add(object.metadata.name);
    }
  }
  // Owners first, since they are what a person would recognise.
  return [...fates.keys()].sort((a, b) => Number(fates.get(a) === 'dependent') - Number(fates.get(b) === 'dependent'));
}
