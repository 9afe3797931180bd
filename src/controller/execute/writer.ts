import { type KubeObject, mayHaveCrd } from '../../api/object.ts';
import { isStuck } from '../../enforce/compare/baseline.ts';
import { type Difference, fingerprint } from '../../enforce/compare/compare.ts';
import { needsApplyToCreate } from '../../enforce/requests/creation.ts';
import { applyPatch } from '../../enforce/requests/json-patch.ts';
import { emptiesDeclared, keepDefaults } from '../../enforce/requests/kept-values.ts';
import { moveManagers, takeover } from '../../enforce/requests/managers.ts';
import {
  createOnly,
  manifestOf,
  marking,
  objectOf,
  release,
  unchangedSince,
  undoing,
  update,
} from '../../enforce/requests/requests.ts';
import { redact } from '../../enforce/secrets.ts';
import type { Content, Live } from '../../enforce/snapshot.ts';
import { Background } from '../../generated-values/background.ts';
import { Filling } from '../../generated-values/fill.ts';
import type { Client, PatchOperation } from '../../kube/client.ts';
import { ApiError, hasCode, isNamespaceTerminating } from '../../kube/errors.ts';
import { type ObjectRef, serves } from '../../kube/resource.ts';
import type { Job, Update } from '../decide/step.ts';
import { isStarvedAccess } from '../model/activity.ts';
import { userFor } from '../model/revisions.ts';
import type { Entry } from '../model/rows.ts';
import { secretsAround } from '../model/secrets.ts';
import { asNamed, withTestsForVersion } from './preconditions.ts';

/** Every request about a managed object. No write is sent twice, and none is sent late: see PostponedError. */
export interface Writer {
  read(job: Job): Promise<KubeObject | undefined>;
  /** What the object would be with these differences undone. Changes nothing. */
  dryRunUpdate(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject>;
  /** What a new object would be, under this name if one is given. Changes nothing. */
  dryRunCreate(job: Job, content: Content, name?: string): Promise<KubeObject>;
  /** Fails with a conflict if the object exists. */
  create(job: Job, content: Content, carriesOthers: boolean): Promise<KubeObject>;
  takeOver(job: Job, update: Update): Promise<KubeObject>;
  apply(job: Job, update: Update): Promise<KubeObject>;
  mark(job: Job, live: Live, record: string): Promise<KubeObject>;
  /** For a template in mode Patch. */
  patch(job: Job, live: Live, operations: PatchOperation[]): Promise<KubeObject>;
  revoke(job: Job, live: Live, operations: readonly PatchOperation[]): Promise<KubeObject>;
  /** Gives the object if a finalizer holds it. */
  delete(job: Job, live: Live): Promise<KubeObject | undefined>;
  release(job: Job, live: Live, orphanMark?: string): Promise<KubeObject>;
  /** Forgets the values that were generated for a write that failed, or whose answer was lost. */
  discardValues?(entry: Entry): void;
}

/** The fault is in the stored object as another version sees it, and not in what was sent. */
const FAILED_CONVERSION =
  /^(?!.*failed to create typed patch object).*(field not declared in schema|failed to convert)/s;

export function refOf({ entry, resource }: Job): ObjectRef {
  return entry.refAs(resource);
}

export class ApiWriter implements Writer {
  readonly #client: Client;
  readonly #dryRun: boolean;
  readonly #background = new Background();
  readonly #fillings = new WeakMap<Entry, Filling>();

  constructor(client: Client, { dryRun = false } = {}) {
    this.#client = client;
    this.#dryRun = dryRun;
  }

  read(job: Job): Promise<KubeObject | undefined> {
    return this.#client.get(refOf(job));
  }

  dryRunUpdate(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    return this.#patch(job, live, undoing(live, found), true);
  }

  dryRunCreate(job: Job, content: Content, name: string = job.entry.name): Promise<KubeObject> {
    const manifest = manifestOf({ ...refOf(job), name }, content);
    return this.#as(job).create(job.resource, manifest, { manager: job.manager, dryRun: true });
  }

  async create(job: Job, content: Content, carriesOthers: boolean): Promise<KubeObject> {
    const manifest = manifestOf(refOf(job), content);
    const options = { manager: job.manager, dryRun: this.#dryRun };
    // An apply would make other people's keys ours to drop.
    const isApplied = !carriesOthers && serves(job.resource, 'patch') && needsApplyToCreate(manifest);
    if (isApplied) return this.#as(job).apply(refOf(job), createOnly(manifest), options);
    try {
      return await this.#as(job).create(job.resource, manifest, options);
    } catch (error) {
      // A POST does not say which key of a map has the wrong type. The refusal of an apply does.
      if (hasCode(error, 400) && error.message.includes('cannot unmarshal') && serves(job.resource, 'patch'))
        await this.#as(job).apply(refOf(job), manifest, { ...options, dryRun: true });
      // The name is checked last, so what is in the way, in a quota or a webhook's eyes, may be the object itself.
      const mayExist = hasCode(error, 400, 403, 422) && !isNamespaceTerminating(error);
      if (mayExist && (await this.read(job).catch(() => undefined)))
        throw new ApiError(409, { reason: 'AlreadyExists', message: 'the object already exists' });
      throw error;
    }
  }

  async takeOver(job: Job, { target, live, found }: Update): Promise<KubeObject> {
    await this.#checkManagers(job, live);
    return this.#patch(job, live, takeover(job.resource.apiVersion, target, live, found));
  }

  async apply(job: Job, { target, live, all, found, baseline }: Update): Promise<KubeObject> {
    if (!serves(job.resource, 'patch')) return this.#patch(job, live, undoing(live, found));
    await this.#checkManagers(job, live);
    const drift = new Set(found.map(fingerprint));
    const accepted = all.filter(
      (difference) =>
        !drift.has(fingerprint(difference)) && (difference.kind === 'set' || isStuck(baseline, difference)),
    );
    const manifest = update(refOf(job), target, asNamed(job.entry, live), accepted);
    // An apply turns a map or a list into null when it takes the last item out, and a CRD's schema refuses that.
    if (mayHaveCrd(job.resource) && emptiesDeclared(manifest, all)) {
      const emptied = await this.#patch(job, live, undoing(live, found));
      if (this.#dryRun) return emptied;
      manifest.metadata.resourceVersion = emptied.metadata.resourceVersion ?? live.resourceVersion;
      keepDefaults(manifest, all, emptied);
    }
    try {
      return await this.#as(job).apply(refOf(job), manifest, { manager: job.manager, dryRun: this.#dryRun });
    } catch (error) {
      const cannotConvert = hasCode(error, 500) && FAILED_CONVERSION.test(error.message);
      if (!cannotConvert || moveManagers(live).length === 0) throw error;
      return this.#dryRun ? this.#patch(job, live, undoing(live, found)) : this.#moveManagers(job, live);
    }
  }

  mark(job: Job, live: Live, record: string): Promise<KubeObject> {
    return this.#patch(job, live, marking(asNamed(job.entry, live), record));
  }

  async patch(job: Job, live: Live, operations: PatchOperation[]): Promise<KubeObject> {
    await this.#checkManagers(job, live);
    return this.#patch(job, live, isStarvedAccess(job.entry) ? withTestsForVersion(live, operations) : operations);
  }

  revoke(job: Job, live: Live, operations: readonly PatchOperation[]): Promise<KubeObject> {
    return this.#patch(job, live, [unchangedSince(asNamed(job.entry, live)), ...operations]);
  }

  delete(job: Job, live: Live): Promise<KubeObject | undefined> {
    const { uid, resourceVersion } = asNamed(job.entry, live);
    return this.#as(job).delete(refOf(job), { uid, resourceVersion });
  }

  release(job: Job, live: Live, orphanMark?: string): Promise<KubeObject> {
    return this.#patch(job, live, release(live, orphanMark));
  }

  discardValues(entry: Entry): void {
    this.#fillings.delete(entry);
  }

  /** Where the server cannot convert an object to a manager's version, a patch silently wipes all of managedFields. */
  async #checkManagers(job: Job, live: Live): Promise<void> {
    if (this.#dryRun || !mayHaveCrd(job.resource) || moveManagers(live).length === 0) return;
    const { metadata } = await this.#patch(job, live, [unchangedSince(live)], true);
    if (!metadata.managedFields?.length) await this.#moveManagers(job, live);
  }

  /** Ends as a lost race does, so that the object is decided about again. */
  async #moveManagers(job: Job, live: Live): Promise<never> {
    await this.#patch(job, live, moveManagers(live));
    throw new ApiError(409, { reason: 'Conflict', message: 'its managedFields have just been moved to this version' });
  }

  /** A kind that cannot be patched gets the patched object whole. */
  #patch(job: Job, live: Live, operations: PatchOperation[], dryRun = this.#dryRun): Promise<KubeObject> {
    const [ref, options] = [refOf(job), { manager: job.manager, dryRun }];
    if (!serves(job.resource, 'patch'))
      return this.#as(job).update(ref, applyPatch(objectOf(ref, live), operations), options);
    return this.#as(job)
      .jsonPatch(ref, operations, options)
      .catch((error) => this.#asConflictIfChanged(job, live, error));
  }

  /**
   * The server runs a patch before it compares versions. So it answers one that no longer fits the object as it does an
   * invalid object, but names no field.
   */
  async #asConflictIfChanged(job: Job, live: Live, error: unknown): Promise<never> {
    if (!hasCode(error, 422) || error.status.details?.causes?.length) throw error;
    if ((await this.read(job))?.metadata.resourceVersion === live.resourceVersion) throw error;
    throw new ApiError(409, { reason: 'Conflict', message: 'someone keeps changing what the patch changes' });
  }

  #as(job: Job): Client {
    const { config, entry } = job;
    // A webhook that hangs on one config's creates then holds up no other config, no repair and no prune.
    const purpose = entry.unwanted ? 'prune' : entry.live ? 'update' : 'create';
    return this.#client.for({
      user: config && userFor(config, entry),
      mask: (warning) => redact(warning, secretsAround(entry)),
      lane: `${config?.key} ${purpose} ${entry.kind.name}`,
      filling: () => this.#fillingOf(job),
      postpones: true,
    });
  }

  #fillingOf({ config, entry }: Job): Filling {
    const filling =
      this.#fillings.get(entry) ?? new Filling((order) => this.#background.make(config?.key ?? '', order));
    this.#fillings.set(entry, filling);
    return filling;
  }
}
