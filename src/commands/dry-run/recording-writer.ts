import { RETAINED_LABEL } from '../../api/markers.ts';
import { type KubeObject, sameJson } from '../../api/object.ts';
import type { Job, Update } from '../../controller/decide/step.ts';
import { refOf, type Writer } from '../../controller/execute/writer.ts';
import { recordedParts } from '../../controller/model/recorded.ts';
import type { ConfigState, Entry } from '../../controller/model/rows.ts';
import type { Difference } from '../../enforce/compare/compare.ts';
import { recordOf } from '../../enforce/records/record.ts';
import { applyPatch } from '../../enforce/requests/json-patch.ts';
import { needsTakeover } from '../../enforce/requests/managers.ts';
import { manifestOf, marking, release } from '../../enforce/requests/requests.ts';
import { type Content, contentOf, type Live, type Snapshot, Snapshots } from '../../enforce/snapshot.ts';
import type { PatchOperation } from '../../kube/client.ts';
import type { ApiRequest } from '../../kube/sender.ts';
import { Estimate } from './estimate.ts';
import { asItIs, stamped } from './made-up.ts';
import type { Stage } from './stage.ts';

/** What would become of one object. */
export interface Change {
  readonly job: Job;
  readonly config: ConfigState;
  /** The key of the source that it is, or was, rendered for. */
  readonly source: string | undefined;
  readonly before: Live | undefined;
  readonly after: Snapshot | undefined;
  /** Rises with each write, of any object. */
  readonly serial: number;
  readonly verb: 'create' | 'update' | 'recreate' | 'delete' | 'release';
}

/** An object that would become retained. */
export interface Retention {
  readonly job: Job;
  readonly holds: string;
}

/** For the client of a command that must change nothing. */
export function refuseRealWrites({ verb, path, query }: ApiRequest): void {
  if (query?.dryRun !== 'All' || verb === 'delete') throw new Error(`a preview may not ${verb} ${path}`);
}

/** Writes nothing, and answers the controller as if it had, so that it goes on to what would follow. */
export class RecordingWriter implements Writer {
  readonly changes = new Map<Entry, Change>();
  readonly retentions = new Map<Entry, Retention>();
  readonly #stage: Stage;
  readonly #snapshots = new Snapshots();
  /** The targets that a takeover has reached already, so that the apply which follows it has nothing left to do. */
  readonly #reached = new Map<Entry, Content>();
  #serial = 0;

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  read(job: Job): Promise<KubeObject | undefined> {
    return this.#stage.read(job);
  }

  dryRunUpdate(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    return this.#stage.attempt(job, live, (trial) => trial.dryRunUpdate(job, live, found));
  }

  dryRunCreate(job: Job, content: Content, name?: string): Promise<KubeObject> {
    return this.#stage.attempt(job, undefined, (trial) => trial.dryRunCreate(job, content, name));
  }

  async create(job: Job, content: Content): Promise<KubeObject> {
    const answer = await this.#stage.attempt(job, undefined, (trial) => trial.create(job, content, false));
    const before = this.changes.get(job.entry)?.before;
    // A new object is shown as it is sent. A replacement is compared with the old one, which has its defaults.
    this.#record(job, before ? 'recreate' : 'create', before, before ? answer : manifestOf(refOf(job), content));
    return this.#pretend(job, answer, undefined);
  }

  /** A dry run cannot first take over the fields that must go, so the whole update is tried at once. */
  async takeOver(job: Job, update: Update): Promise<KubeObject> {
    const answer = await this.apply(job, update);
    this.#reached.set(job.entry, update.target.content);
    return answer;
  }

  async apply(job: Job, update: Update): Promise<KubeObject> {
    const { target, live, found } = update;
    const isReached = sameJson(this.#reached.get(job.entry), target.content);
    this.#reached.delete(job.entry);
    if (isReached) return this.#pretend(job, asItIs(refOf(job), live), live);
    const answer = await this.#stage.attempt(job, live, (trial) =>
      trial instanceof Estimate || !needsTakeover(target, live, found)
        ? trial.apply(job, update)
        : trial.dryRunUpdate(job, live, found),
    );
    this.retentions.delete(job.entry);
    return this.#update(job, 'update', live, answer);
  }

  async mark(job: Job, live: Live, record: string): Promise<KubeObject> {
    const { retained: holds } = recordOf({ record });
    if (holds && !(RETAINED_LABEL in contentOf(live).metadata.labels)) this.retentions.set(job.entry, { job, holds });
    return this.#pretend(job, applyPatch(asItIs(refOf(job), live), marking(live, record)), live);
  }

  async patch(job: Job, live: Live, operations: PatchOperation[]): Promise<KubeObject> {
    const answer = await this.#stage.attempt(job, live, (trial) => trial.patch(job, live, operations));
    return this.#update(job, 'update', live, answer);
  }

  async revoke(job: Job, live: Live, operations: readonly PatchOperation[]): Promise<KubeObject> {
    return this.#update(job, 'update', live, applyPatch(asItIs(refOf(job), live), operations));
  }

  async delete(job: Job, live: Live): Promise<KubeObject | undefined> {
    this.recordDeletion(job, live);
    return this.#stage.delete(job, live);
  }

  async release(job: Job, live: Live, orphanMark?: string): Promise<KubeObject> {
    this.retentions.delete(job.entry);
    return this.#update(job, 'release', live, applyPatch(asItIs(refOf(job), live), release(live, orphanMark)));
  }

  /** Also for an object that the operator does not delete itself, but that would go with its Namespace. */
  recordDeletion(job: Job, live: Live): void {
    const earlier = this.changes.get(job.entry);
    this.retentions.delete(job.entry);
    if (earlier && !earlier.before) this.changes.delete(job.entry);
    else this.#record(job, 'delete', earlier?.before ?? live, undefined);
  }

  #update(job: Job, verb: 'update' | 'release', live: Live, answer: KubeObject): KubeObject {
    const earlier = this.changes.get(job.entry);
    const isNew = earlier?.verb === 'create' || earlier?.verb === 'recreate';
    this.#record(job, isNew ? earlier.verb : verb, earlier ? earlier.before : live, answer);
    return this.#pretend(job, answer, live);
  }

  #record(job: Job, verb: Change['verb'], before: Live | undefined, object: KubeObject | undefined): void {
    const { entry, config } = job;
    const recorded = recordedParts(entry)[0];
    const source = entry.claims.find(({ pair }) => pair.config === config)?.pair.source ?? recorded?.source;
    // As `before` is, the result is kept without its status, unless that is written with the rest.
    const keepsStatus = !before || (object?.status !== undefined && 'status' in contentOf(before));
    const after = object && this.#snapshots.desired(keepsStatus ? object : { ...object, status: undefined });
    this.changes.set(entry, { job, config, source, before, after, verb, serial: this.#serial++ });
  }

  #pretend(job: Job, object: KubeObject, live: Live | undefined): KubeObject {
    const answer = stamped(object, live);
    this.#stage.put(job, answer);
    return answer;
  }
}
