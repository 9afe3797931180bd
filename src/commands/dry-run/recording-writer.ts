import { RETAINED_LABEL } from '../../api/markers.ts';
import { type KubeObject, sameJson } from '../../api/object.ts';
import type { Job, Update } from '../../controller/decide/step.ts';
import { ApiWriter, refOf, type Writer } from '../../controller/execute/writer.ts';
import type { ConfigState, Entry } from '../../controller/model/rows.ts';
import { type Difference, differences } from '../../enforce/compare/compare.ts';
import { recordOf } from '../../enforce/records/record.ts';
import { applyPatch } from '../../enforce/requests/json-patch.ts';
import { manifestOf, marking, needsTakeover, objectOf, release, undoing } from '../../enforce/requests/requests.ts';
import { type Content, contentOf, type Live, Snapshots } from '../../enforce/snapshot.ts';
import type { ApiRequest, Client, PatchOperation } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { isOlder } from '../../kube/resource.ts';

/** What would become of one object. */
export interface Change {
  readonly job: Job;
  readonly config: ConfigState;
  readonly before: Live | undefined;
  readonly after: Content | undefined;
  readonly verb: 'create' | 'update' | 'recreate' | 'delete' | 'release';
}

/** An object that would become retained. */
export interface Retention {
  readonly job: Job;
  readonly holds: string;
}

/** Told of each object as it would be, and of none for one that would be deleted. */
type Listener = (entry: Entry, object: KubeObject | undefined) => void;

/** Above any real version, so that the watches cannot take back what has been made up. */
const FIRST_MADE_UP_VERSION = 10n ** 19n;

/** For the client of a command that must change nothing. */
export function refuseRealWrites({ verb, path, query }: ApiRequest): void {
  if (query?.dryRun !== 'All' || verb === 'delete') throw new Error(`a preview may not ${verb} ${path}`);
}

/** Sends dry runs only, and answers the controller as if they had been real, so that it goes on to what would follow. */
export class RecordingWriter implements Writer {
  readonly changes = new Map<Entry, Change>();
  readonly retentions = new Map<Entry, Retention>();
  readonly #dry: ApiWriter;
  readonly #listener: Listener;
  readonly #snapshots = new Snapshots();
  readonly #madeUp = new Map<Entry, KubeObject | undefined>();
  /** What each object was last brought to. */
  readonly #targets = new Map<Entry, Content>();
  /** Objects as the server has them, before their record was changed here. A dry run needs their real version. */
  readonly #unmarked = new Map<Entry, Live>();
  #version = FIRST_MADE_UP_VERSION;

  constructor(client: Client, listener: Listener) {
    this.#dry = new ApiWriter(client, { dryRun: true });
    this.#listener = listener;
  }

  async read(job: Job): Promise<KubeObject | undefined> {
    return this.#madeUp.has(job.entry) ? this.#madeUp.get(job.entry) : this.#dry.read(job);
  }

  async dryRunUpdate(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    if (job.entry.kind.patchedBy && isMadeUp(live)) return applyPatch(asItIs(job, live), undoing(live, found));
    return this.#madeUp.has(job.entry) ? asItIs(job, live) : this.#dry.dryRunUpdate(job, live, found);
  }

  dryRunCreate(job: Job, content: Content, name?: string): Promise<KubeObject> {
    return this.#dry.dryRunCreate(job, content, name);
  }

  async create(job: Job, content: Content): Promise<KubeObject> {
    const before = this.changes.get(job.entry)?.before;
    // A replacement has had its dry run already, and an object in a namespace that is only made up cannot have one.
    const answer = before ? undefined : await this.#dry.create(job, content, false).catch(unlessNamespaceIsMissing);
    this.#record(job, { before, after: content, verb: before ? 'recreate' : 'create' });
    this.#targets.set(job.entry, content);
    return this.#pretend(job, answer ?? manifestOf(refOf(job), content), undefined);
  }

  /** A dry run cannot first take over the fields that must go, so the whole update is tried at once. */
  takeOver(job: Job, update: Update): Promise<KubeObject> {
    return this.apply(job, update);
  }

  async apply(job: Job, update: Update): Promise<KubeObject> {
    const { target, live } = update;
    if (sameJson(this.#targets.get(job.entry), target.content)) return this.#pretend(job, asItIs(job, live), live.uid);
    const earlier = this.changes.get(job.entry);
    const before = earlier ? earlier.before : (this.#unmarked.get(job.entry) ?? live);
    if (!before || earlier?.verb === 'recreate')
      return this.create(job, earlier?.verb === 'recreate' && earlier.after ? earlier.after : target.content);
    const found = before === live ? update.found : differences(target, before);
    const answer = await (needsTakeover(target, before, found)
      ? this.#dry.dryRunUpdate(job, before, found)
      : this.#dry.apply(job, { ...update, live: before, found }));
    this.#record(job, { before, after: contentOf(this.#snapshots.live(answer)), verb: 'update' });
    this.#targets.set(job.entry, target.content);
    return this.#pretend(job, answer, before.uid);
  }

  async mark(job: Job, live: Live, record: string): Promise<KubeObject> {
    const { retained: holds } = recordOf({ record });
    if (holds && !(RETAINED_LABEL in contentOf(live).metadata.labels)) this.retentions.set(job.entry, { job, holds });
    if (!this.#madeUp.has(job.entry)) this.#unmarked.set(job.entry, live);
    return this.#pretend(job, applyPatch(asItIs(job, live), marking(live, record)), live.uid);
  }

  async patch(job: Job, live: Live, operations: PatchOperation[]): Promise<KubeObject> {
    const answer = isMadeUp(live)
      ? applyPatch(asItIs(job, live), operations)
      : await this.#dry.patch(job, live, operations);
    const before = this.changes.get(job.entry)?.before ?? live;
    this.#record(job, { before, after: contentOf(this.#snapshots.live(answer)), verb: 'update' });
    return this.#pretend(job, answer, live.uid);
  }

  async revoke(job: Job, live: Live, operations: readonly PatchOperation[]): Promise<KubeObject> {
    const revoked = applyPatch(asItIs(job, live), operations);
    if (!this.changes.has(job.entry))
      this.#record(job, { before: live, after: contentOf(this.#snapshots.live(revoked)), verb: 'update' });
    return this.#pretend(job, revoked, live.uid);
  }

  async delete(job: Job, live: Live): Promise<undefined> {
    this.#end(job, live, 'delete');
    this.#madeUp.set(job.entry, undefined);
    this.#listener(job.entry, undefined);
  }

  async release(job: Job, live: Live, orphanMark?: string): Promise<KubeObject> {
    this.#end(job, live, 'release');
    return this.#pretend(job, applyPatch(asItIs(job, live), release(live, orphanMark)), live.uid);
  }

  #end(job: Job, live: Live, verb: 'delete' | 'release'): void {
    const earlier = this.changes.get(job.entry);
    this.#targets.delete(job.entry);
    this.retentions.delete(job.entry);
    if (earlier && !earlier.before) this.changes.delete(job.entry);
    else this.#record(job, { before: earlier?.before ?? live, after: undefined, verb });
  }

  #record(job: Job, change: Omit<Change, 'job' | 'config'>): void {
    this.changes.set(job.entry, { job, config: job.config, ...change });
  }

  #pretend(job: Job, object: KubeObject, uid: string | undefined): KubeObject {
    const resourceVersion = String(this.#version++);
    const answer = { ...object, metadata: { ...object.metadata, resourceVersion, uid: uid ?? resourceVersion } };
    this.#madeUp.set(job.entry, answer);
    this.#listener(job.entry, structuredClone(answer));
    return answer;
  }
}

/** The server knows nothing of a made-up version, such as the one that another config's patch has led to. */
function isMadeUp({ resourceVersion }: Live): boolean {
  return !isOlder(resourceVersion, String(FIRST_MADE_UP_VERSION));
}

function unlessNamespaceIsMissing(error: unknown): undefined {
  if (hasCode(error, 404) && error.status.details?.kind === 'namespaces') return undefined;
  throw error;
}

function asItIs(job: Job, live: Live): KubeObject {
  const object = objectOf(refOf(job), live);
  object.metadata.creationTimestamp = new Date(live.created * 1000).toISOString();
  if (live.terminating) object.metadata.deletionTimestamp = new Date().toISOString();
  return object;
}
