import { hash } from 'node:crypto';
import { MANAGED_LABEL, RECORD_ANNOTATION } from '../../api/markers.ts';
import { groupKind, groupOf, identityOf, type KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import type { KindInUse } from '../../api/status.ts';
import { patchMarker, storedPatch } from '../../enforce/patch/record.ts';
import { readOwnership } from '../../enforce/records/record.ts';
import { type Seals, TOKEN_LENGTH, type Trust } from '../../enforce/records/seals.ts';
import { Snapshots } from '../../enforce/snapshot.ts';
import { standsForAnother } from '../../enforce/stored-form.ts';
import type { Client } from '../../kube/client.ts';
import type { Discovery } from '../../kube/discovery.ts';
import { NotServedError } from '../../kube/errors.ts';
import { NAMESPACES, type Resource, serves } from '../../kube/resource.ts';
import { nameOfConfig } from '../model/rows.ts';
import { kindsSpeltOut } from '../observe/lost-kinds.ts';
import { type Documents, SECRETS, type Store } from './store.ts';

/** A stored format: see docs/reference/markers.md. */
interface StoredTrust {
  readonly v: 2;
  readonly type: KindInUse;
  /** Whose patches they are. Empty for managed objects. */
  readonly config: string;
  readonly patchKey?: string | undefined;
  /** The tokens of the trusted records, joined into one string. Absent until the kind has been listed. */
  readonly tokens?: string;
}

export interface Lister {
  readonly client: Client;
  readonly discovery: Discovery;
  /** Empty for the whole cluster. */
  readonly namespaces: readonly string[];
}

const RBAC = 'rbac.authorization.k8s.io/v1';
/** A config may be applied only after the key is made, and the access that it no longer renders must still end. */
const ACCESS_KINDS: readonly Resource[] = [
  { apiVersion: RBAC, kind: 'RoleBinding', plural: 'rolebindings', namespaced: true },
  { apiVersion: RBAC, kind: 'ClusterRoleBinding', plural: 'clusterrolebindings', namespaced: false },
  { apiVersion: RBAC, kind: 'Role', plural: 'roles', namespaced: true },
  { apiVersion: RBAC, kind: 'ClusterRole', plural: 'clusterroles', namespaced: false },
  SECRETS,
];
const TOKENS = new RegExp(`.{${TOKEN_LENGTH}}`, 'g');

/**
 * Remembers the records that existed when the key was made, and so have no seal. One list of each kind notes them, and
 * ordinary writes seal them later. An object that is paused or refuses writes thus keeps its record, while a record
 * that is forged after the list is not trusted.
 */
export class TrustStore {
  readonly #documents: Documents<StoredTrust>;
  readonly #seals: Seals;
  #stored = new Map<string, StoredTrust>();

  constructor(store: Store, seals: Seals) {
    this.#documents = store.documents('trusted');
    this.#seals = seals;
  }

  /** Notes the kinds whose records are to be trusted. It comes before the key is finished. */
  async begin(configs: readonly Config[], lister: Omit<Lister, 'discovery'>): Promise<void> {
    const isMarked = await Promise.all(ACCESS_KINDS.map((resource) => hasMarkedObjects(lister, resource)));
    const marked = ACCESS_KINDS.filter((_, index) => isMarked[index]);
    for (const [id, stored] of kindsOf(configs, marked)) await this.#documents.put(id, stored);
  }

  async load(onDamaged: (name: string) => void): Promise<void> {
    this.#stored = await this.#documents.read(onDamaged);
    for (const stored of this.#stored.values()) trust(this.#seals, stored);
  }

  async saveAll(): Promise<void> {
    for (const [id, stored] of this.#stored) await this.#documents.put(id, stored);
  }

  /**
   * Lists each kind, or each that has not been listed yet, and from then on trusts only what it found unsealed.
   * Gives the first failure.
   */
  async review(lister: Lister, which: 'all' | 'unlisted'): Promise<unknown> {
    const due = [...this.#stored].filter(([, { tokens }]) => which === 'all' || tokens === undefined);
    const results = await Promise.allSettled(due.map(([id, stored]) => this.#review(lister, id, stored)));
    return results.find((result) => result.status === 'rejected')?.reason;
  }

  async #review(lister: Lister, id: string, before: StoredTrust): Promise<void> {
    const tokens: string[] = [];
    const snapshots = new Snapshots(this.#seals);
    await list(lister, before, (object) => {
      const annotation = this.#unsealedRecordOn(object, before, snapshots);
      if (annotation !== undefined) tokens.push(this.#seals.tokenOf(object.metadata.uid ?? '', annotation));
    });
    const after = { ...before, patchKey: undefined, tokens: tokens.join('') };
    // Before it is stored, so that a record that is forged while that write hangs is not trusted.
    trust(this.#seals, after);
    if (tokens.length === 0) {
      this.#seals.setTrust(before.config, groupKind(before.type), undefined);
      await this.#documents.remove(id);
      this.#stored.delete(id);
    } else if (after.tokens !== before.tokens) {
      await this.#documents.put(id, after);
      this.#stored.set(id, after);
    }
  }

  #unsealedRecordOn(object: KubeObject, { config }: StoredTrust, snapshots: Snapshots): string | undefined {
    const { annotations = {}, uid = '', namespace, name } = object.metadata;
    if (config) {
      const stored = storedPatch(annotations, uid, { key: config, seals: this.#seals });
      return stored && !stored.isSealed ? annotations[patchMarker(config)] : undefined;
    }
    const live = snapshots.live(object);
    const isTrusted = !live.isSealed && readOwnership(live, identityOf(object, namespace, name));
    return isTrusted ? annotations[RECORD_ANNOTATION] : undefined;
  }
}

function trust(seals: Seals, { type, config, patchKey, tokens }: StoredTrust): void {
  const entry: Trust = { tokens: tokens === undefined ? undefined : new Set(tokens.match(TOKENS)), patchKey };
  seals.setTrust(config, groupKind(type), entry);
}

/**
 * The kinds to list for unsealed records, by id. Namespaces are always among them: one can outlast the config that made
 * it, and its record may be all that keeps its contents from being pruned.
 */
function kindsOf(configs: readonly Config[], marked: readonly Resource[]): Map<string, StoredTrust> {
  const all = [NAMESPACES, ...marked].map(
    ({ apiVersion, kind }): StoredTrust => ({ v: 2, type: { apiVersion, kind }, config: '' }),
  );
  for (const config of configs) {
    const { managedKinds = [], patchKey } = config.status ?? {};
    // The status of a config that comes from a backup, or was made again, may lack kinds. It comes last, for its versions.
    const types = [...kindsSpeltOut(config.spec ?? {}), ...managedKinds];
    for (const type of types.filter((each) => !standsForAnother(each))) {
      if (!type.patched) all.push({ v: 2, type, config: '' });
      else if (patchKey) all.push({ v: 2, type, config: nameOfConfig(config), patchKey });
    }
  }
  return new Map(all.map((each) => [hash('sha256', `${groupKind(each.type)} ${each.config}`).slice(0, 16), each]));
}

/** A kind that the operator may not list wherever it works has no objects of its own. */
async function hasMarkedObjects(
  { client, namespaces }: Omit<Lister, 'discovery'>,
  resource: Resource,
): Promise<boolean> {
  const within = resource.namespaced && namespaces.length > 0 ? namespaces : [''];
  for (const namespace of within) if (!(await mayList(client, resource, namespace))) return false;
  const options = { labelSelector: `${MANAGED_LABEL}=true`, metadataOnly: true, firstOnly: true };
  let found = 0;
  for (const namespace of within) await client.list(resource, { ...options, namespace }, () => found++);
  return found > 0;
}

/** Asked first, so that a narrow role causes no refused request in an audit log. */
async function mayList(client: Client, { apiVersion, plural }: Resource, namespace: string): Promise<boolean> {
  const resourceAttributes = { verb: 'list', group: groupOf(apiVersion), resource: plural, namespace };
  const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } };
  const path = `/apis/${body.apiVersion}/selfsubjectaccessreviews`;
  return (await client.json<{ status: { allowed: boolean } }>({ verb: 'create', path, body })).status.allowed;
}

async function list(lister: Lister, { type, config }: StoredTrust, each: (object: KubeObject) => void): Promise<void> {
  const { client, discovery, namespaces } = lister;
  const resource = await discovery.resolveAnyVersion(type).catch((error) => {
    if (!(error instanceof NotServedError)) throw error;
  });
  if (!resource || !serves(resource, 'list')) return;
  const labelSelector = `${config ? patchMarker(config) : MANAGED_LABEL}=true`;
  for (const namespace of resource.namespaced && namespaces.length > 0 ? namespaces : [''])
    await client.list(resource, { namespace, labelSelector, metadataOnly: true }, each);
}
