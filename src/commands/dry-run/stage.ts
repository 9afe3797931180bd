import type { KubeObject } from '../../api/object.ts';
import type { Job } from '../../controller/decide/step.ts';
import { ApiWriter } from '../../controller/execute/writer.ts';
import type { Entry } from '../../controller/model/rows.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { Estimate, type Trial } from './estimate.ts';
import { isMadeUp } from './made-up.ts';

export type Attempt = (trial: Trial) => Promise<KubeObject>;

/** Where a command's pretended writes take place. */
export interface Stage {
  /** The object as it would now be. */
  read(job: Job): Promise<KubeObject | undefined>;
  /** Asks the server if that can answer, and else the estimate. `live` is undefined for a new object. */
  attempt(job: Job, live: Live | undefined, attempt: Attempt): Promise<KubeObject>;
  put(job: Job, object: KubeObject): void;
  /** Gives the object if it would not be gone at once. */
  delete(job: Job, live: Live): KubeObject | undefined;
}

/** The server lacks something that the object needs, such as its namespace, which may be only made up. */
export function lacksSomething(error: unknown): boolean {
  return hasCode(error, 404) && error.status.details?.kind !== undefined;
}

/** Nothing follows from its writes, for a command that asks about the cluster as it is. */
export class IsolatedStage implements Stage {
  readonly #server: ApiWriter;
  readonly #estimate = new Estimate({ read: (job) => this.read(job), crdOf: async () => undefined });
  readonly #madeUp = new Map<Entry, KubeObject | undefined>();

  constructor(client: Client) {
    this.#server = new ApiWriter(client, { dryRun: true });
  }

  async read(job: Job): Promise<KubeObject | undefined> {
    return this.#madeUp.has(job.entry) ? this.#madeUp.get(job.entry) : this.#server.read(job);
  }

  attempt(job: Job, live: Live | undefined, attempt: Attempt): Promise<KubeObject> {
    if (live ? isMadeUp(live) : this.#madeUp.has(job.entry)) return attempt(this.#estimate);
    return attempt(this.#server).catch((error) => {
      if (live || !lacksSomething(error)) throw error;
      return attempt(this.#estimate);
    });
  }

  put({ entry }: Job, object: KubeObject): void {
    this.#madeUp.set(entry, object);
  }

  delete({ entry }: Job): undefined {
    this.#madeUp.set(entry, undefined);
  }
}
