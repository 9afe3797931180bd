import { mayHaveCrd } from '../../api/object.ts';
import { CRDS, crdName, type Resource, serves } from '../../kube/resource.ts';
import type { CrdState } from '../decide/view.ts';
import type { Collection, SourceSet } from '../model/rows.ts';
import type { ObserverContext } from './context.ts';
import { SharedReads } from './shared-reads.ts';

const BUILT_IN: CrdState = { present: true, uid: '', created: 0 };

/** Deleting a CRD looks like the deletion of each of its objects. This tells the two apart. */
export class CrdGuard {
  readonly #context: ObserverContext;
  readonly #checks: SharedReads<CrdState>;
  /** The UID that each CRD had when it was last seen in good health. */
  readonly #uids = new Map<string, string>();

  constructor(context: ObserverContext) {
    this.#context = context;
    this.#checks = new SharedReads(context.client.clock, context.signal);
  }

  /** Answers from a read that began at `since` or later. Rejects when it cannot tell. */
  async check(resource: Resource, since: number, user?: string): Promise<CrdState> {
    const name = crdName(resource);
    const read = (): Promise<CrdState> => this.#read(resource, name, user);
    return (await this.#checks.get(`${name} ${user}`, { since, restMs: 20 }, read)).value;
  }

  checkSources(set: SourceSet, since: number): Promise<CrdState[]> {
    return Promise.all(
      set.collections.map(({ resource, query }) =>
        mayHaveCrd(resource) ? this.check(resource, since, query?.user) : BUILT_IN,
      ),
    );
  }

  /**
   * Notes which CRD a collection has just been listed under. At any other time the collection may still be that of an
   * earlier CRD, and a source that went with it would then seem to have been deleted.
   */
  async noteListed(collection: Collection): Promise<void> {
    const { client, model } = this.#context;
    const state = await this.check(collection.resource, client.clock.elapsed(), collection.query?.user);
    if (state.present) model.sources.setCrd(collection, state.uid);
  }

  async #read(resource: Resource, name: string, user: string | undefined): Promise<CrdState> {
    const { client } = this.#context;
    const crd = await client.get({ resource: CRDS, name });
    if (crd?.metadata.deletionTimestamp || (!crd && this.#uids.get(name))) return { present: false };
    // A kind without a CRD is built in, aggregated or gone. The list fails if it is gone.
    if (!crd && !resource.namespaced && serves(resource, 'list'))
      await client.as(user).list(resource, { firstOnly: true, metadataOnly: true }, () => {});
    const uid = crd?.metadata.uid ?? '';
    this.#uids.set(name, uid);
    return { present: true, uid, created: Date.parse(crd?.metadata.creationTimestamp ?? '') || 0 };
  }
}
