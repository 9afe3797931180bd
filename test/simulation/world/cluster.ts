import type { Call } from '../runtime/call.ts';
import type { Random } from '../runtime/random.ts';
import type { Scheduler } from '../runtime/scheduler.ts';
import { type Answer, ModelServer, type Snapshot } from '../server/model-server.ts';
import { admissionAnswer } from './admission.ts';
import { apiVersionOf, collectionOf, crdKeyOf, INSTALLATION, KINDS } from './installation.ts';
import { DENIED, keyOfObject, type Stored } from './objects.ts';

export interface Change {
  readonly key: string;
  /** As it is now, or as it last was. */
  readonly object: Stored;
  readonly before: Stored | undefined;
  readonly after: Stored | undefined;
  /** Only if the operator made the change. */
  readonly call: Call | undefined;
}

const DENIAL: Answer = {
  code: 403,
  body: JSON.stringify({ kind: 'Status', code: 403, reason: 'Forbidden', message: 'a policy denied the request' }),
};

let installed: Snapshot | undefined;

/** The model server with the cluster's own controllers, as people and the oracle see it: at once, and with no fault. */
export class Cluster {
  readonly server: ModelServer;
  leaseHolder: unknown;
  /** Those that the server accepted. */
  readonly dryRuns: Call[] = [];
  readonly #objects = new Map<string, Stored>();
  readonly #scheduler: Scheduler;
  readonly #random: Random;
  readonly #listeners: ((change: Change) => void)[] = [];
  readonly #restoreListeners: (() => void)[] = [];
  readonly #maxChoreMs: number;
  #serving: Call | undefined;
  #choreIsSet = false;

  constructor(scheduler: Scheduler, random: Random) {
    this.#scheduler = scheduler;
    this.#random = random;
    this.#maxChoreMs = random.pick([10, 200, 1000]);
    this.server = new ModelServer({ now: () => scheduler.wallTime });
    if (!installed) for (const object of INSTALLATION) this.create(object);
    installed ??= this.server.snapshot();
    this.restore(installed);
    this.server.onChange(({ before, after }) => this.#changed(before as Stored, after as Stored));
  }

  get wallTime(): number {
    return this.#scheduler.wallTime;
  }

  onChange(listener: (change: Change) => void): void {
    this.#listeners.push(listener);
  }

  onRestore(listener: () => void): void {
    this.#restoreListeners.push(listener);
  }

  get(key: string): Stored | undefined {
    return this.#objects.get(key);
  }

  everything(): Stored[] {
    return [...this.#objects.values()];
  }

  all(kind: string): Stored[] {
    return this.everything().filter((object) => object.kind === kind);
  }

  within(namespace: string): Stored[] {
    return this.everything().filter(({ metadata }) => metadata.namespace === namespace);
  }

  isLosingCrd(kind: string): boolean {
    return this.get(crdKeyOf(kind))?.metadata.deletionTimestamp !== undefined;
  }

  isNamespaceGoing({ metadata }: Stored): boolean {
    return this.get(`Namespace/${metadata.namespace}`)?.metadata.deletionTimestamp !== undefined;
  }

  /** A stored time, in milliseconds since the run began. */
  timeOf(timestamp: string): number {
    return Date.parse(timestamp) - this.#scheduler.wallTime + this.#scheduler.now;
  }

  serve(call: Call): Answer {
    if (call.request.body?.includes(`"${DENIED}"`) && this.#wouldCreate(call)) return DENIAL;
    const admitted = admissionAnswer(this.server, call);
    if (admitted) return admitted;
    this.#serving = call;
    const answer = this.server.handle(call.request);
    this.#serving = undefined;
    if (answer.code === 200 && call.request.path.includes('dryRun')) this.dryRuns.push(call);
    return answer;
  }

  // People's writes. One that comes too late, such as into a Namespace that is going, does nothing.

  create(object: Stored, manager = 'kubectl'): void {
    this.#send('POST', `${collectionOf(object)}?fieldManager=${manager}`, object);
  }

  edit(key: string, change: (object: Stored) => void, manager = 'kubectl'): void {
    const object = structuredClone(this.get(key));
    if (!object) return;
    change(object);
    this.#send('PUT', `${collectionOf(object)}/${object.metadata.name}?fieldManager=${manager}`, object);
  }

  delete(key: string, propagationPolicy = 'Background'): void {
    const object = this.get(key);
    if (object) this.#send('DELETE', `${collectionOf(object)}/${object.metadata.name}`, { propagationPolicy });
  }

  restore(snapshot: Snapshot): void {
    this.server.restore(snapshot);
    this.#objects.clear();
    for (const object of KINDS.flatMap((kind) => this.server.list(apiVersionOf(kind), kind) as Stored[]))
      this.#objects.set(keyOfObject(object), object);
    for (const listener of this.#restoreListeners) listener();
    this.#setChore();
  }

  #wouldCreate({ verb, request }: Call): boolean {
    return verb === 'create' || this.server.handle({ ...request, method: 'GET' }).code === 404;
  }

  #send(method: string, path: string, body: object): void {
    const headers = { 'Content-Type': 'application/json' };
    const answer = this.server.handle({ method, path, headers, body: JSON.stringify(body) });
    const isMalformed =
      [400, 415, 422].includes(answer.code) && !/immutable|being deleted|cannot change/.test(answer.body);
    if (isMalformed) throw new Error(`the simulation's own ${method} ${path} was refused: ${answer.body}`);
  }

  #changed(before: Stored | undefined, after: Stored | undefined): void {
    const object = (after ?? before) as Stored;
    if (object.kind === 'Lease') {
      this.leaseHolder = (object.spec as { holderIdentity?: string }).holderIdentity;
      return;
    }
    const key = keyOfObject(object);
    if (after) this.#objects.set(key, after);
    else this.#objects.delete(key);
    for (const listener of this.#listeners) listener({ key, object, before, after, call: this.#serving });
    this.#setChore();
  }

  /** The cluster's controllers make one write at a time, in any order. */
  #setChore(): void {
    if (this.#choreIsSet) return;
    this.#choreIsSet = true;
    this.#scheduler.after(this.#random.between(1, this.#maxChoreMs), () => {
      this.#choreIsSet = false;
      const chores = this.server.pendingChores();
      if (chores.length > 0) this.#random.pick(chores)();
    });
  }
}
