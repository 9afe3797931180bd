import { ORPHANED_ANNOTATION, RECORD_ANNOTATION } from '../../../api/markers.ts';
import type { KubeObject, StringMap } from '../../../api/object.ts';
import type { ObjectRecord, Ownership } from '../../../enforce/records/record.ts';
import { readOwnership } from '../../../enforce/records/record.ts';
import { joinSeal, splitSeal } from '../../../enforce/records/seals.ts';
import { Snapshots } from '../../../enforce/snapshot.ts';
import type { ModelView } from '../../model/model.ts';

// A released Orphan keeps one annotation. A stored format: see docs/reference/markers.md.

export interface OrphanMark extends Pick<ObjectRecord, 'config' | 'source'> {
  /** Carried over from a record of format 1, whose Orphans have no mark. */
  readonly keep?: true | undefined;
}

const WELL_FORMED = /^\{"config":"[\w./-]+","source":"([^"\\\p{Cc}]|\\["\\])*"(,"keep":true)?\}$/u;

export function orphanMarkFor({ seals }: ModelView, identity: string, { config, source, keep }: OrphanMark): string {
  const text = JSON.stringify({ config, source, keep });
  return joinSeal({ seal: seals.sign(`orphan ${identity} ${text}`), text });
}

/** Undefined unless the operator wrote it on an object of this identity. */
export function orphanMarkOn(
  { seals }: ModelView,
  identity: string,
  annotations: StringMap = {},
): OrphanMark | undefined {
  const annotation = annotations[ORPHANED_ANNOTATION];
  if (annotation === undefined) return undefined;
  const { seal, text } = splitSeal(annotation);
  // A command that may not read the key accepts any seal, so the text may be forged and must be parsed with care.
  return seals.verify(`orphan ${identity} ${text}`, seal) && WELL_FORMED.test(text) ? JSON.parse(text) : undefined;
}

export function ownershipOfListed({ seals }: ModelView, object: KubeObject, identity: string): Ownership | undefined {
  return object.metadata.annotations?.[RECORD_ANNOTATION] === undefined
    ? undefined
    : readOwnership(new Snapshots(seals).live(object), identity);
}
