import type { KubeObject } from '../../api/object.ts';
import type { Difference } from '../../enforce/compare.ts';
import { creation, manifestOf, marking, release, takeover, trial, update } from '../../enforce/patches.ts';
import type { Content, Live } from '../../enforce/snapshot.ts';
import type { Target } from '../../enforce/target.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import type { ObjectRef } from '../../kube/resource.ts';
import type { ConfigState } from '../state/config-state.ts';
import type { Entry } from '../state/entry.ts';

/** Which object is written, for which config, and under which field manager. */
export interface Job {
  readonly entry: Entry;
  readonly ref: ObjectRef;
  readonly config: ConfigState;
  readonly manager: string;
}

/** Every request that changes a managed object. `nco diff` overrides them to record instead. */
export class Writer {
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  /** Fails with a conflict if the object exists. */
  create(job: Job, content: Content, dryRun = false): Promise<KubeObject> {
    return this.#as(job).apply(job.ref, creation(job.ref, content), { manager: job.manager, dryRun });
  }

  /** Creates the object without applying it, so that its fields do not count as declared by us. */
  restore(job: Job, content: Content, dryRun = false): Promise<KubeObject> {
    return this.#as(job).create(job.ref.resource, manifestOf(job.ref, content), { manager: job.manager, dryRun });
  }

  async update(
    job: Job,
    target: Target,
    live: Live,
    found: readonly Difference[],
    dryRun = false,
  ): Promise<KubeObject> {
    const { ref, manager } = job;
    const manifest = update(ref, target, live);
    const ownership = takeover(ref.resource.apiVersion, target, live, found);
    if (ownership.length > 0 && !dryRun) {
      const { metadata } = await this.#as(job).jsonPatch(ref, ownership, { manager });
      manifest.metadata.resourceVersion = metadata.resourceVersion;
    }
    return this.#as(job).apply(ref, manifest, { manager, dryRun });
  }

  /** What the object would be with these differences undone. Changes nothing. */
  trial(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    return this.#as(job).jsonPatch(job.ref, trial(live, found), { manager: job.manager, dryRun: true });
  }

  /** Fails unless the content could be created once the object is gone. Changes nothing. */
  async checkReplacement(job: Job, content: Content): Promise<void> {
    try {
      await this.restore(job, content, true);
    } catch (error) {
      // The name is the last thing that the server checks, after authorization, validation and admission.
      if (!hasCode(error, 409) || error.status.reason !== 'AlreadyExists') throw error;
    }
  }

  /** Gives the object if a finalizer holds it. */
  delete(job: Job, { uid, resourceVersion }: Live): Promise<KubeObject | undefined> {
    return this.#as(job).delete(job.ref, { uid, resourceVersion });
  }

  async release(job: Job, live: Live): Promise<void> {
    await this.#as(job).jsonPatch(job.ref, release(live), { manager: job.manager });
  }

  mark(job: Job, live: Live, record: string): Promise<KubeObject> {
    return this.#as(job).mergePatch(job.ref, marking(live, record), { manager: job.manager });
  }

  /** A binding goes on granting for as long as a finalizer holds it, unless it has no subjects. */
  revoke(job: Job, { resourceVersion }: Live): Promise<KubeObject> {
    return this.#as(job).mergePatch(
      job.ref,
      { metadata: { resourceVersion }, subjects: null },
      { manager: job.manager },
    );
  }

  #as({ config }: Job): Client {
    return this.#client.as(config.user);
  }
}
