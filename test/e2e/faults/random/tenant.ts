import { MANAGED_LABEL, RECORD_ANNOTATION } from '../../../../src/api/markers.ts';
import { ApiError, type Client } from '../../../support/client.ts';
import { type Manifest, withMetadata } from '../../../support/manifests.ts';

export const GARBLED_RECORD = '{"not a record';

const MARKER_EDITS = {
  'strip label': { labels: { [MANAGED_LABEL]: null } },
  'strip record': { annotations: { [RECORD_ANNOTATION]: null } },
  'strip markers': { labels: { [MANAGED_LABEL]: null }, annotations: { [RECORD_ANNOTATION]: null } },
  'garble record': { annotations: { [RECORD_ANNOTATION]: GARBLED_RECORD } },
};

const EDITS: Record<string, object> = {
  ConfigMap: { data: { value: 'edited' } },
  NetworkPolicy: { spec: { ingress: [{}] } },
  RoleBinding: { subjects: [{ apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: 'intruder' }] },
};

export const TAMPERINGS = [
  ...(['remove', 'remove', 'edit', 'edit', 'extend', 'recreate', 'recreate', 'copy'] as const),
  ...(Object.keys(MARKER_EDITS) as (keyof typeof MARKER_EDITS)[]),
];
export type Tampering = (typeof TAMPERINGS)[number];

/** Tampers with managed objects, and remembers by UID what that entitles it to. */
export class Tenant {
  /** What it made and has not removed. */
  readonly made = new Map<string | undefined, Manifest>();
  readonly copies = new Set<string | undefined>();
  readonly unmarked = new Set<string | undefined>();
  /** Objects that got an undeclared field, `data.tenant`. */
  readonly extended = new Set<string | undefined>();

  constructor(readonly client: Client) {}

  /** Does nothing when the operator got there first, or the object or its namespace is going. */
  async tamper(how: Tampering, object: Manifest): Promise<void> {
    try {
      await this.#tamper(how, object);
    } catch (error) {
      if (!(error instanceof ApiError && [403, 404, 409].includes(error.code))) throw error;
    }
  }

  async #tamper(how: Tampering, object: Manifest): Promise<void> {
    if (how === 'remove' || how === 'recreate') {
      this.made.delete((await this.client.find(object))?.metadata.uid);
      await this.client.delete(object);
      if (how === 'recreate') await this.#make({ ...object, ...EDITS[object.kind] });
    } else if (how === 'copy') {
      const live = await this.client.get(object);
      // With its managedFields, as `kubectl get --show-managed-fields` piped to `kubectl create` would leave it.
      const name = `${live.metadata.name}-copy`;
      this.copies.add(await this.#make(withMetadata(live, { name, uid: undefined, resourceVersion: undefined })));
    } else if (how === 'edit') {
      await this.client.patch(object, EDITS[object.kind] ?? {});
    } else if (how !== 'extend') {
      this.unmarked.add((await this.client.patch(object, { metadata: MARKER_EDITS[how] })).metadata.uid);
    } else if (object.kind === 'ConfigMap') {
      this.extended.add((await this.client.patch(object, { data: { tenant: 'mine' } })).metadata.uid);
    }
  }

  async #make(object: Manifest): Promise<string | undefined> {
    const made = await this.client.create(object, 'tenant');
    this.made.set(made.metadata.uid, made);
    return made.metadata.uid;
  }
}
