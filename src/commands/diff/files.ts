import { isConfigKind, USER_API_VERSION } from '../../api/kinds.ts';
import { groupKind, identityOf, isObject, type KubeObject, sameJson, type TypeName } from '../../api/object.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import { redact, secretValues } from '../../enforce/secrets.ts';
import { contentOf, type Snapshot, Snapshots } from '../../enforce/snapshot.ts';
import { asStored } from '../../enforce/stored-form.ts';
import type { Client } from '../../kube/client.ts';
import { Discovery } from '../../kube/discovery.ts';
import { ApiError, NotServedError } from '../../kube/errors.ts';
import { describeRef, isPathSegment, type ObjectRef, serves } from '../../kube/resource.ts';
import { asUpdateOf } from '../dry-run/estimate.ts';
import { afterApply } from '../dry-run/field-sets.ts';
import { stamped } from '../dry-run/made-up.ts';
import { addDefaults } from '../dry-run/server-defaults.ts';
import { asApplied } from '../render/inventory.ts';
import { lastApplied, mergeOver } from './merge.ts';
import { identityIn, type Sandbox } from './sandbox.ts';

/** What the files themselves would do to one object that is no config. */
export interface FileChange {
  readonly ref: ObjectRef;
  readonly before: Snapshot | undefined;
  readonly after: Snapshot | undefined;
}

interface Placed {
  readonly ref: ObjectRef;
  readonly object: KubeObject;
}

const MANAGER = 'kubectl';
const AT_ONCE = 16;
/** Each is applied before the next: a kind needs its CRD, and an Identity the UID of its User. */
const ORDER = ['CustomResourceDefinition.apiextensions.k8s.io', 'User.user.openshift.io'];

/** Applies to the sandbox the objects in the files that are no configs, as whoever deploys the files would. */
export class Files {
  changes: FileChange[] = [];
  errors: string[] = [];
  skipped: string[] = [];
  readonly #sandbox: Sandbox;
  readonly #namespace: string;
  readonly #onProgress: (text: string) => void;
  readonly #snapshots = new Snapshots();
  /** What has been applied, by identity. */
  #applied = new Map<string, Placed>();

  /** `namespace` is for the objects that name none. */
  constructor(sandbox: Sandbox, namespace: string, onProgress: (text: string) => void) {
    this.#sandbox = sandbox;
    this.#namespace = namespace;
    this.#onProgress = onProgress;
  }

  /** Those that its objects are in. */
  get namespaces(): string[] {
    return [...this.#applied.values()].flatMap(({ ref }) => ref.namespace ?? []);
  }

  holdsKind(type: TypeName): boolean {
    return [...this.#applied.values()].some(({ object }) => groupKind(object) === groupKind(type));
  }

  holds(type: TypeName, { metadata }: KubeObject): boolean {
    return this.#applied.has(identityOf(type, metadata.namespace, metadata.name));
  }

  /** What an earlier call applied, and these lack, is deleted. Only what this call does is reported. */
  async apply(given: readonly KubeObject[]): Promise<void> {
    const earlier = this.#applied;
    Object.assign(this, { changes: [], errors: [], skipped: [] });
    this.#applied = new Map();
    const objects = given.map(asStored).filter(({ kind }) => !isConfigKind(kind));
    for (const rank of [...ORDER.keys(), -1]) {
      const queue = (await this.#place(objects.filter((each) => ORDER.indexOf(groupKind(each)) === rank))).entries();
      const work = async (): Promise<void> => {
        for (const [identity, placed] of queue) {
          this.#applied.set(identity, placed);
          if (this.#applied.size % 100 === 0)
            this.#onProgress(`${this.#applied.size} of ${objects.length} objects applied`);
          await this.#applyOne(placed, earlier.get(identity)?.object).catch((error) => this.#fail(placed, error));
        }
      };
      await Promise.all(Array.from({ length: AT_ONCE }, work));
    }
    for (const [identity, { ref }] of earlier) if (!this.#applied.has(identity)) await this.#delete(ref);
  }

  /** Of two objects with one identity, the later counts. */
  async #place(objects: readonly KubeObject[]): Promise<Map<string, Placed>> {
    const discovery = new Discovery(this.#sandbox.client);
    const placed = new Map<string, Placed>();
    for (const given of objects) {
      try {
        const resource = await discovery.resolve(given);
        const object = declaredIn(asApplied(given, resource.namespaced, this.#namespace));
        const { namespace, name } = object.metadata;
        const ref = { resource, namespace, name };
        const identity = identityOf(object, namespace, name);
        if (!sameJson(placed.get(identity)?.object ?? object, object))
          this.skipped.push(`the files have differing copies of ${describeRef(ref)}, and only the last one counts`);
        if ([name, String(namespace)].every(isPathSegment)) placed.set(identity, { ref, object });
        else this.errors.push(`${describeRef(ref)}: a name or namespace cannot be "." or "..", or hold a slash`);
      } catch (error) {
        if (!(error instanceof NotServedError)) throw error;
        this.skipped.push(`${describeRef({ resource: given, ...given.metadata })} is left out: ${error.message}`);
      }
    }
    return placed;
  }

  async #applyOne({ ref, object }: Placed, earlier: KubeObject | undefined): Promise<void> {
    const sandbox = this.#sandbox;
    const [live, crd] = await Promise.all([sandbox.get(ref), sandbox.crdOf(ref.resource)]);
    // A file that has not changed is not applied again, so it does not undo what the operator has patched.
    const merged =
      live && sameJson(earlier, object)
        ? live
        : mergeOver(live ?? {}, earlier ?? (live && lastApplied(live, object)), await this.#withUserUid(object));
    const wanted: KubeObject = JSON.parse(JSON.stringify(merged));
    if (live) asUpdateOf(live, wanted, crd);
    else addDefaults(wanted, crd);
    if (sameJson(live, wanted)) return;

    const send = (cluster: Client): Promise<KubeObject> =>
      live
        ? cluster.update(ref, wanted, { manager: MANAGER, dryRun: true })
        : cluster.create(ref.resource, wanted, { manager: MANAGER, dryRun: true });
    const verb = live ? 'update' : 'create';
    const answer = serves(ref.resource, verb) ? await sandbox.probe('files', { ref, verb }, send) : undefined;
    if (!answer) wanted.metadata.managedFields = afterApply(live, wanted, MANAGER, object);
    const [before, after] = [live && this.#snapshot(live), this.#snapshot(live ? (answer ?? wanted) : object)];
    if (before && sameJson(contentOf(before), contentOf(after))) return;
    sandbox.overlay.put(ref.resource, stamped(answer ?? wanted, live && identityIn(live)));
    this.changes.push({ ref, before, after });
  }

  /** An Identity belongs to the User whose UID it has, and a file cannot know that. */
  async #withUserUid(object: KubeObject): Promise<KubeObject> {
    const { user } = object;
    if (groupKind(object) !== 'Identity.user.openshift.io' || !isObject(user)) return object;
    const named = this.#applied.get(identityOf({ apiVersion: USER_API_VERSION, kind: 'User' }, '', String(user.name)));
    const uid = named && (await this.#sandbox.get(named.ref))?.metadata.uid;
    return uid ? { ...object, user: { ...user, uid } } : object;
  }

  async #delete(ref: ObjectRef): Promise<void> {
    const live = await this.#sandbox.get(ref);
    if (!live) return;
    this.#sandbox.remove(ref, live);
    this.changes.push({ ref, before: this.#snapshot(live), after: undefined });
  }

  #snapshot(object: KubeObject): Snapshot {
    return this.#snapshots.desired({ ...object, status: undefined });
  }

  #fail({ ref, object }: Placed, error: unknown): void {
    if (!(error instanceof ApiError)) throw error;
    this.errors.push(`${describeRef(ref)}: ${redact(outcomeOfError(error).message, secretValues(object))}`);
  }
}

/** A file that was saved from a cluster has metadata that only the server may set. */
function declaredIn(object: KubeObject): KubeObject {
  const { uid, resourceVersion, generation, creationTimestamp, deletionTimestamp, managedFields, ...metadata } =
    object.metadata;
  return { ...object, metadata };
}
