import { RECORD_ANNOTATION } from '../api/markers.ts';
import type { KubeObject } from '../api/object.ts';
import { type Job, Writer } from '../controller/reconcile/writer.ts';
import type { Entry } from '../controller/state/entry.ts';
import { type Difference, differences } from '../enforce/compare.ts';
import { manifestOf, takeover } from '../enforce/patches.ts';
import { type Content, contentOf, type Live, Snapshots } from '../enforce/snapshot.ts';
import type { Target } from '../enforce/target.ts';
import { hasCode } from '../kube/errors.ts';

/** What would become of one object. */
export interface Change {
  readonly job: Job;
  readonly before: Live | undefined;
  readonly after: Content | undefined;
  readonly verb: 'create' | 'update' | 'recreate' | 'delete' | 'release';
}

/** Above any real version, so that the watches cannot take back what has been made up. */
const FIRST_MADE_UP_VERSION = 10n ** 19n;

/** Sends dry runs only, and answers the engine as if they had been real, so that it goes on to what would follow. */
export class RecordingWriter extends Writer {
  readonly changes = new Map<Entry, Change>();
  /** Told of each object that would be written, since it may be a source or a namespace that others wait for. */
  onWritten: (object: KubeObject) => void = () => {};
  readonly #snapshots = new Snapshots();
  #version = FIRST_MADE_UP_VERSION;

  override async create(job: Job, content: Content): Promise<KubeObject> {
    const before = this.changes.get(job.entry)?.before;
    // A replacement has had its dry run already, and an object in a namespace that is only made up cannot have one.
    const answer = before ? undefined : await super.create(job, content, true).catch(unlessNamespaceIsMissing);
    this.changes.set(job.entry, { job, before, after: content, verb: before ? 'recreate' : 'create' });
    return this.#pretend(answer ?? manifestOf(job.ref, content), undefined);
  }

  override restore(job: Job, content: Content, dryRun = false): Promise<KubeObject> {
    return dryRun ? super.restore(job, content, true) : this.create(job, content);
  }

  override async update(job: Job, target: Target, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    const earlier = this.changes.get(job.entry);
    const before = earlier ? earlier.before : live;
    if (!before || earlier?.verb === 'recreate') return this.create(job, target.content);
    const real = earlier ? differences(target, before) : found;
    // A dry run cannot first take over the fields that must go, so they are undone directly.
    const needsTakeover = takeover(job.ref.resource.apiVersion, target, before, real).length > 0;
    const answer = await (needsTakeover
      ? super.trial(job, before, real)
      : super.update(job, target, before, real, true));
    this.changes.set(job.entry, { job, before, after: contentOf(this.#snapshots.live(answer)), verb: 'update' });
    return this.#pretend(answer, before.uid);
  }

  override async trial(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    return this.changes.has(job.entry) ? objectOf(job, live) : super.trial(job, live, found);
  }

  override async delete(job: Job, live: Live): Promise<undefined> {
    this.#end(job, live, 'delete');
    return undefined;
  }

  override async release(job: Job, live: Live): Promise<void> {
    this.#end(job, live, 'release');
  }

  override async mark(job: Job, live: Live, record: string): Promise<KubeObject> {
    const object = objectOf(job, live);
    object.metadata.annotations = { ...object.metadata.annotations, [RECORD_ANNOTATION]: record };
    return this.#pretend(object, live.uid);
  }

  override async revoke(job: Job, live: Live): Promise<KubeObject> {
    const { subjects: _subjects, ...after } = contentOf(live);
    this.changes.set(job.entry, { job, before: live, after, verb: 'update' });
    const { subjects: _same, ...object } = objectOf(job, live);
    return this.#pretend(object, live.uid);
  }

  #end(job: Job, live: Live, verb: 'delete' | 'release'): void {
    const earlier = this.changes.get(job.entry);
    if (earlier && !earlier.before) this.changes.delete(job.entry);
    else this.changes.set(job.entry, { job, before: earlier?.before ?? live, after: undefined, verb });
  }

  #pretend(object: KubeObject, uid: string | undefined): KubeObject {
    const resourceVersion = String(this.#version++);
    const answer = { ...object, metadata: { ...object.metadata, resourceVersion, uid: uid ?? resourceVersion } };
    this.onWritten(structuredClone(answer));
    return answer;
  }
}

function unlessNamespaceIsMissing(error: unknown): undefined {
  if (hasCode(error, 404) && error.status.details?.kind === 'namespaces') return undefined;
  throw error;
}

function objectOf({ ref }: Job, live: Live): KubeObject {
  const object = manifestOf(ref, contentOf(live));
  object.metadata.managedFields = live.managers.map(({ fields, ...entry }) => ({ ...entry, fieldsV1: fields }));
  if (live.terminating) object.metadata.deletionTimestamp = new Date().toISOString();
  return object;
}
