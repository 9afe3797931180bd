import { RECORD_ANNOTATION } from '../api/markers.ts';
import {
  groupKind,
  identityOf,
  isObject,
  type JsonObject,
  type KubeObject,
  type ObjectMeta,
  put,
} from '../api/object.ts';
import { placeholders } from '../generated-values/placeholders.ts';
import type { Manager } from './compare/owners.ts';
import type { Health } from './health/health.ts';
import { kstatusOf } from './health/kstatus.ts';
import { Pool } from './pool.ts';
import { joinSeal, Seals, splitSeal } from './records/seals.ts';

/** The metadata that a template can declare. */
export type Metadata = Required<Pick<ObjectMeta, 'labels' | 'annotations'>> &
  Pick<ObjectMeta, 'finalizers' | 'ownerReferences'>;

/** An object without its identity and server-set metadata: what comparing looks at. */
export type Content = JsonObject & { metadata: Metadata };

/** Content as it is kept in memory: JSON text, split so that the parts are equal across many objects. */
export interface Snapshot {
  readonly body: string;
  readonly metadata: string;
}

export interface Live extends Snapshot {
  readonly apiVersion: string;
  readonly uid: string;
  readonly resourceVersion: string;
  /** In seconds since 1970. */
  readonly created: number;
  readonly terminating: boolean;
  /** All that is kept of the status. It is mostly a shared constant, and spares a read when a config asks for it. */
  readonly health: Health;
  /** The record without its seal, if it is to be believed. Any other is just one of the annotations in `metadata`. */
  readonly record: string | undefined;
  readonly seal: string;
  /** False for a record that is believed only because it was there when the key was made. */
  readonly isSealed: boolean;
  readonly managers: readonly Manager[];
}

type Verifier = Pick<Seals, 'fits' | 'trustsRecord'>;

const NO_RECORD = { record: undefined, seal: '', isSealed: false };

export class Snapshots {
  readonly #seals: Verifier;
  readonly #texts = new Pool<string>((text) => text);
  readonly #managers = new Pool<Manager[]>((text) => JSON.parse(text));

  constructor(seals: Verifier = new Seals()) {
    this.#seals = seals;
  }

  text(text: string): string {
    return this.#texts.get(text);
  }

  desired(object: KubeObject): Snapshot {
    const { apiVersion, kind, metadata, ...body } = object;
    const folded = groupKind({ apiVersion, kind }) === 'Secret' ? foldStringData(body) : body;
    return { body: this.text(JSON.stringify(folded)), metadata: this.#metadata(metadata, true) };
  }

  live(object: KubeObject): Live {
    const { apiVersion, kind: _kind, metadata, status, ...body } = object;
    const managers = (metadata.managedFields ?? []).map(
      ({ manager = '', operation, apiVersion, subresource, fieldsV1 = {} }): Manager => ({
        manager,
        operation,
        apiVersion,
        subresource,
        fields: fieldsV1,
      }),
    );
    // Status changes all the time, and only matters for the rare kind that takes it along with the rest.
    const keepsStatus = managers.some(({ subresource, fields }) => !subresource && 'f:status' in fields);
    const { record, seal, isSealed } = this.#recordOn(object);
    return {
      apiVersion: this.text(apiVersion),
      uid: metadata.uid ?? '',
      resourceVersion: metadata.resourceVersion ?? '',
      created: Math.floor(Date.parse(metadata.creationTimestamp ?? '') / 1000) || 0,
      terminating: metadata.deletionTimestamp !== undefined,
      health: kstatusOf(object),
      record,
      seal,
      isSealed,
      managers: this.#managers.get(JSON.stringify(managers)),
      body: this.text(JSON.stringify(keepsStatus ? { ...body, status } : body)),
      metadata: this.#metadata(metadata, record !== undefined),
    };
  }

  #recordOn(object: KubeObject): Pick<Live, 'record' | 'seal' | 'isSealed'> {
    const { annotations, namespace, name, uid = '' } = object.metadata;
    const annotation = annotations?.[RECORD_ANNOTATION];
    if (annotation === undefined) return NO_RECORD;
    const stored = splitSeal(annotation);
    const isSealed = this.#seals.fits(identityOf(object, namespace, name), stored);
    if (!isSealed && !this.#seals.trustsRecord(groupKind(object), uid, annotation)) return NO_RECORD;
    return { record: stored.text, seal: stored.seal, isSealed };
  }

  #metadata({ labels = {}, annotations = {}, finalizers, ownerReferences }: ObjectMeta, dropsRecord: boolean): string {
    const { [RECORD_ANNOTATION]: _record, ...others } = annotations;
    return this.text(
      JSON.stringify({ labels, annotations: dropsRecord ? others : annotations, finalizers, ownerReferences }),
    );
  }
}

/** A fresh copy, which the caller may change. */
export function contentOf(snapshot: Snapshot | Live): Content {
  const content: Content = JSON.parse(snapshot.body);
  content.metadata = JSON.parse(snapshot.metadata);
  if ('record' in snapshot && snapshot.record !== undefined)
    content.metadata.annotations[RECORD_ANNOTATION] = joinSeal({ seal: snapshot.seal, text: snapshot.record });
  return content;
}

/** The server never returns stringData, and would keep a key in `data` after it was dropped from there. */
function foldStringData({ stringData, ...body }: JsonObject): JsonObject {
  if (!isObject(stringData)) return stringData === undefined ? body : { ...body, stringData };
  const data = { ...(isObject(body.data) ? body.data : {}) };
  for (const [key, value] of Object.entries(stringData)) put(data, key, placeholders.base64(String(value)));
  return Object.keys(data).length > 0 ? { ...body, data } : body;
}
