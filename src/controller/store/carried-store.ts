import { hash } from 'node:crypto';
import type { KubeObject } from '../../api/object.ts';
import type { Ownership } from '../../enforce/records/record.ts';
import { objectOf } from '../../enforce/requests/requests.ts';
import { ApiError } from '../../kube/errors.ts';
import { isTransient } from '../decide/errors.ts';
import type { Recreate } from '../model/activity.ts';
import type { Model } from '../model/model.ts';
import type { Entry } from '../model/rows.ts';
import type { Documents, Store } from './store.ts';

/** A stored format: see docs/reference/markers.md. */
export interface StoredCarried {
  readonly v: 1;
  readonly object: KubeObject;
  readonly ownership?: Ownership | undefined;
  readonly config?: string | undefined;
  /** As `Live.created`. Format 1 did not say. */
  readonly created?: number | undefined;
  readonly namespaceUid?: string | undefined;
}

/** Keeps an object that is being replaced, so that a crash loses none of its values. */
export class CarriedStore {
  readonly #documents: Documents<StoredCarried>;

  constructor(store: Store) {
    this.#documents = store.documents('carried');
  }

  /** The recreates that an earlier process left unfinished. */
  async read(onDamaged: (name: string) => void): Promise<StoredCarried[]> {
    return [...(await this.#documents.read(onDamaged)).values()];
  }

  async store(entry: Entry, { old, ownership, config, namespaceUid }: Recreate): Promise<void> {
    const stored: StoredCarried = {
      v: 1,
      object: objectOf(entry.refAs(), old),
      ownership,
      config,
      created: old.created,
      namespaceUid,
    };
    await this.#documents.put(documentName(entry, old), stored).catch((error) => {
      if (isTransient(error)) throw error;
      // The error is wrapped, since callers would take a 404 or a 409 to be about the object and not about the store.
      const message = `the values that its recreate must carry over cannot be stored, so it is not deleted: ${error.message}`;
      throw new ApiError(424, { message });
    });
  }

  async discard(entry: Entry, { old, phase }: Recreate): Promise<void> {
    if (phase !== 'nothingToStore') await this.#documents.remove(documentName(entry, old));
  }
}

export function resumeRecreates(model: Model, stored: readonly StoredCarried[]): void {
  for (const { object, ownership, config, created = 0, namespaceUid } of stored) {
    const old = { ...model.objects.snapshots.live(object), created };
    const entry = model.kinds.entryOf(model.kinds.of(object), object.metadata.namespace ?? '', object.metadata.name);
    model.activities.recreateBegan(entry, { phase: 'stored', old, ownership, config, namespaceUid });
    model.entryChanged(entry, 'fresh');
  }
}

function documentName({ identity }: Entry, { uid, resourceVersion }: Recreate['old']): string {
  return hash('sha256', `${identity} ${uid} ${resourceVersion}`).slice(0, 32);
}
