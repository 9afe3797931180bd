import { ConfigError } from '../../api/errors.ts';
import { isInForce, type Pause, readInterventions } from '../../api/interventions.ts';
import { MANAGED_LABEL } from '../../api/markers.ts';
import { groupKind, identityOf, type KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { storedType } from '../../api/stored-type.ts';
import { approvalToken } from '../../controller/decide/prune/approval.ts';
import { sourceTarget } from '../../controller/model/interventions.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { patchMarker, patchRecordOf, storedPatch } from '../../enforce/patch/record.ts';
import { type ObjectRecord, readOwnership, recordOf } from '../../enforce/records/record.ts';
import { Seals } from '../../enforce/records/seals.ts';
import { Snapshots } from '../../enforce/snapshot.ts';
import { sourceTypeOf } from '../../select/source.ts';

/** What an object's markers say of one config and one source. */
export interface Mark extends Pick<ObjectRecord, 'config' | 'source' | 'shared' | 'unwantedSince' | 'retained'> {
  /** The config holds only some fields of the object. */
  readonly patch?: true;
}

/** Reads either the markers of managed objects, or those of one config's patches. Metadata is enough. */
export interface MarkReader {
  /** Selects the objects that may have them. */
  readonly labelSelector: string;
  /** None where the markers do not count. */
  marksOn(object: KubeObject): Mark[];
}

export function managedMarks(seals: Seals): MarkReader {
  const snapshots = new Snapshots(seals);
  return {
    labelSelector: `${MANAGED_LABEL}=true`,
    marksOn(object: KubeObject): Mark[] {
      const { namespace, name } = object.metadata;
      const ownership = readOwnership(snapshots.live(object), identityOf(object, namespace, name));
      return ownership ? [recordOf(ownership)] : [];
    },
  };
}

export function patchMarks(config: Config, seals: Seals): MarkReader {
  const key = nameOfConfig(config);
  return {
    labelSelector: `${patchMarker(key)}=true`,
    marksOn({ metadata: { annotations, uid = '' } }: KubeObject): Mark[] {
      const record = storedPatch(annotations, uid, { key, seals })?.record;
      const parts = record === undefined ? [] : patchRecordOf({ record }).parts;
      return parts.map(({ source, unwantedSince }) => ({ config: key, source, unwantedSince, patch: true }));
    },
  };
}

/** The marks of a managed object, and those of this config's patches on it. Their seals are not checked. */
export function marksOf(config: Config, object: KubeObject): Mark[] {
  const seals = new Seals();
  return [managedMarks(seals), patchMarks(config, seals)].flatMap((reader) => reader.marksOn(object));
}

/** The token by which an approval names the object. Undefined until its prune delay has begun. */
export function tokenOf(uid: string, { source, unwantedSince, patch }: Mark): string | undefined {
  return unwantedSince && approvalToken(uid, unwantedSince, patch && source);
}

/** The group and kind of the config's sources. Undefined where its spec names none. */
export function sourcesOf(config: Config): string | undefined {
  try {
    return groupKind(storedType(sourceTypeOf(config)));
  } catch (error) {
    if (error instanceof ConfigError) return undefined;
    throw error;
  }
}

/** Gives a function that finds the config's pause, if one is in force, on an object or on its source. */
export function pausesOn(config: Config, now: number): (object: KubeObject, mark: Mark) => Pause | undefined {
  const pauses = [...readInterventions(config.metadata.annotations).pauses.values()]
    .filter((pause) => isInForce(pause, now))
    .sort((a, b) => b.until - a.until);
  const type = sourcesOf(config) ?? '';
  return (object, { source }) => {
    if (pauses.length === 0) return undefined;
    const targets = [identityOf(object, object.metadata.namespace, object.metadata.name), sourceTarget(type, source)];
    return pauses.find(({ target }) => targets.includes(target));
  };
}
