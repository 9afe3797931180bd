import { groupOf } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import { CRDS, collectionPath, type Resource } from '../../kube/resource.ts';

export type CrdState =
  /** `uid` is empty for a kind that has no CRD. */
  { readonly present: true; readonly uid: string; readonly created: number } | { readonly present: false };

interface Check {
  readonly began: number;
  readonly answer: Promise<CrdState>;
}

const MAX_AGE_MS = 1000;

/** Deleting a CRD looks like the deletion of each of its objects. This tells the two apart. */
export class CrdGuard {
  readonly #client: Client;
  readonly #checks = new Map<string, Check>();
  readonly #uids = new Map<string, string>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** The UID that the kind's CRD had when last seen in good health. */
  lastUid(resource: Resource): string | undefined {
    return this.#uids.get(crdName(resource));
  }

  /** Answers from a read that began after `since`, by `performance.now()`. Rejects when it cannot tell. */
  check(resource: Resource, since: number = performance.now()): Promise<CrdState> {
    const name = crdName(resource);
    const now = performance.now();
    const last = this.#checks.get(name);
    if (last && last.began >= since && now - last.began < MAX_AGE_MS) return last.answer;
    const answer = this.#read(resource, name);
    this.#checks.set(name, { began: now, answer });
    return answer;
  }

  async #read(resource: Resource, name: string): Promise<CrdState> {
    const crd = await this.#client.get({ resource: CRDS, name });
    if (crd?.metadata.deletionTimestamp || (!crd && this.#uids.get(name))) return { present: false };
    // Without a CRD, the kind is built in or aggregated, or else it is gone and this fails.
    if (!crd && !resource.namespaced)
      await this.#client.json({ verb: 'list', path: collectionPath(resource), query: { limit: '1' } });
    const uid = crd?.metadata.uid ?? '';
    this.#uids.set(name, uid);
    return { present: true, uid, created: Date.parse(crd?.metadata.creationTimestamp ?? '') || 0 };
  }
}

export function crdName({ plural, apiVersion }: Resource): string {
  return `${plural}.${groupOf(apiVersion)}`;
}
