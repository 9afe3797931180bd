import { type Json, type JsonObject, type KubeObject, mayHaveCrd, own, put, sameJson } from '../../api/object.ts';
import type { Job, Update } from '../../controller/decide/step.ts';
import { refOf, type Writer } from '../../controller/execute/writer.ts';
import { isUnownedExtra } from '../../enforce/compare/baseline.ts';
import type { Difference } from '../../enforce/compare/compare.ts';
import { applyPatch, type PatchOperation, patchInPlace } from '../../enforce/requests/json-patch.ts';
import { manifestOf, undoing } from '../../enforce/requests/requests.ts';
import type { Content, Live } from '../../enforce/snapshot.ts';
import { ApiError } from '../../kube/errors.ts';
import type { Resource } from '../../kube/resource.ts';
import { illegalNames } from '../../manifests/schema/names.ts';
import { afterApply, afterUpdate } from './field-sets.ts';
import { immutableChange } from './immutable.ts';
import { asItIs } from './made-up.ts';
import { addDefaults, keepStored } from './server-defaults.ts';

/** The requests whose answer says what the server would make of an object. */
export type Trial = Pick<Writer, 'dryRunUpdate' | 'dryRunCreate' | 'create' | 'apply' | 'patch'>;

export interface Knowledge {
  read(job: Job): Promise<KubeObject | undefined>;
  /** Undefined if the kind has none, or it cannot be read. */
  crdOf(resource: Resource): Promise<KubeObject | undefined>;
}

/** Answers in place of a dry run. It knows common defaults and immutable fields, and nothing of admission. */
export class Estimate implements Trial {
  readonly #knowledge: Knowledge;

  constructor(knowledge: Knowledge) {
    this.#knowledge = knowledge;
  }

  dryRunUpdate(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    // What nobody owns, the server has put there, and would again.
    const wanted = found.filter((difference) => !isUnownedExtra(difference));
    const before = asItIs(refOf(job), live);
    return this.#stored(job, before, undone(before, live, wanted));
  }

  async dryRunCreate(job: Job, content: Content, twin?: string): Promise<KubeObject> {
    // A twin would lack the defaults that an update keeps, and those would then seem to be stuck in the object.
    if (twin !== undefined) throw new ApiError(422, { reason: 'Invalid', message: 'only the server can make a twin' });
    const { resource } = job;
    const object: KubeObject = JSON.parse(JSON.stringify(manifestOf(refOf(job), content)));
    const crd = await this.#knowledge.crdOf(resource);
    const [illegal] = illegalNames(object, { namespaced: resource.namespaced, custom: crd !== undefined });
    if (illegal) throw new ApiError(422, { reason: 'Invalid', message: illegal.message });
    addDefaults(object, crd);
    object.metadata.managedFields = afterApply(undefined, object, job.manager, content);
    return object;
  }

  async create(job: Job, content: Content): Promise<KubeObject> {
    if (await this.#knowledge.read(job))
      throw new ApiError(409, { reason: 'AlreadyExists', message: 'the object already exists' });
    return this.dryRunCreate(job, content);
  }

  async apply(job: Job, { target, live, found }: Update): Promise<KubeObject> {
    const before = asItIs(refOf(job), live);
    const after = await this.#stored(job, before, undone(before, live, found));
    after.metadata.managedFields = afterApply(before, after, job.manager, target.content);
    return after;
  }

  async patch(job: Job, live: Live, operations: PatchOperation[]): Promise<KubeObject> {
    const before = asItIs(refOf(job), live);
    const after = await this.#stored(job, before, applyPatch(before, operations));
    after.metadata.managedFields = afterUpdate(before, after, job.manager);
    return after;
  }

  async #stored({ resource }: Job, before: KubeObject, after: KubeObject): Promise<KubeObject> {
    asUpdateOf(before, after, await this.#knowledge.crdOf(resource));
    const field = immutableChange(before, after);
    if (field) throw new ApiError(422, { reason: 'Invalid', message: `${field}: field is immutable` });
    keepKeyOrder(after, before);
    return after;
  }
}

/** A baseline knows a value by its JSON, so one that stays the same must keep the server's order of keys. */
function keepKeyOrder(after: Json | undefined, before: Json | undefined): void {
  if (typeof after !== 'object' || typeof before !== 'object' || !after || !before) return;
  for (const [key, value] of Object.entries(after)) {
    const stored = own(before as JsonObject, key);
    if (sameJson(value, stored)) put(after as JsonObject, key, stored);
    else keepKeyOrder(value, stored);
  }
}

/** `undoing` replaces whole fields of the object and of its metadata, so the others need no copy. */
function undone(before: KubeObject, live: Live, found: readonly Difference[]): KubeObject {
  const copy = Object.assign({}, before, { metadata: { ...before.metadata } });
  return patchInPlace(copy, undoing(live, found));
}

/** Makes `after` what the server would store in place of `before`. */
export function asUpdateOf(before: KubeObject, after: KubeObject, crd: KubeObject | undefined): void {
  addDefaults(after, crd);
  const isBuiltIn = !mayHaveCrd(after) || after.apiVersion.includes('.k8s.io/');
  if (isBuiltIn && !crd) keepStored(after.spec, before.spec);
}
