import { mayHaveCrd } from '../../api/object.ts';
import { CRDS, crdName, type Resource, serves } from '../../kube/resource.ts';
import type { CrdState } from '../decide/view.ts';
import type { SourceSet } from '../model/rows.ts';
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

  async checkSources(set: SourceSet, since: number): Promise<CrdState[]> {
    const states = await Promise.all(
      set.collections.map(({ resource, query }) =>
        mayHaveCrd(resource) ? this.check(resource, since, query?.user) : BUILT_IN,
      ),
    );
    const uids = states.flatMap((state) => (state.present ? [state.uid] : []));
    if (uids.length === states.length) this.#context.model.sources.setCrds(set, uids.join());
    return states;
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
