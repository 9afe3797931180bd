import { type KubeObject, mayHaveCrd } from '../../api/object.ts';
import type { Job } from '../../controller/decide/step.ts';
import { ApiWriter } from '../../controller/execute/writer.ts';
import type { Difference } from '../../enforce/compare/compare.ts';
import type { Content, Live } from '../../enforce/snapshot.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { CRDS, crdName, type Resource } from '../../kube/resource.ts';
import { Estimate } from './estimate.ts';

/** For a controller that has `decideWithoutWrites`. It estimates the dry runs that the caller may not send. */
export class CheckingWriter extends ApiWriter {
  readonly #estimate: Estimate;
  /** The kinds of which the caller may not send dry runs. */
  readonly #forbidden = new Set<string>();

  constructor(client: Client) {
    super(client, { dryRun: true });
    const crds = new Map<string, Promise<KubeObject | undefined>>();
    const crdOf = async (resource: Resource): Promise<KubeObject | undefined> => {
      const name = crdName(resource);
      if (mayHaveCrd(resource) && !crds.has(name))
        crds.set(
          name,
          client.get({ resource: CRDS, name }).catch(() => undefined),
        );
      return crds.get(name);
    };
    this.#estimate = new Estimate({ read: (job) => this.read(job), crdOf });
  }

  get isEstimating(): boolean {
    return this.#forbidden.size > 0;
  }

  override dryRunUpdate(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    const estimate = (): Promise<KubeObject> => this.#estimate.dryRunUpdate(job, live, found);
    if (this.#forbidden.has(job.entry.kind.type)) return estimate();
    return super.dryRunUpdate(job, live, found).catch((error) => {
      if (!hasCode(error, 403)) throw error;
      this.#forbidden.add(job.entry.kind.type);
      return estimate();
    });
  }

  override dryRunCreate(job: Job, content: Content, name?: string): Promise<KubeObject> {
    return this.#forbidden.has(job.entry.kind.type)
      ? this.#estimate.dryRunCreate(job, content, name)
      : super.dryRunCreate(job, content, name);
  }
}
