import { FIELD_MANAGER, GATE_FIELD_MANAGER, POLICY_CONFIG_ANNOTATION, POLICY_LABEL } from '../../api/markers.ts';
import { type JsonObject, type KubeObject, sameJson } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode, unlessNotFound } from '../../kube/errors.ts';
import { CRDS, configResource, crdName, NAMESPACES, objectPath, type Resource } from '../../kube/resource.ts';
import type { ConfigState } from '../model/rows.ts';
import { type AdmissionPolicy, BINDINGS, POLICIES } from './policy.ts';

const MERGE_PATCH = { 'Content-Type': 'application/merge-patch+json' };
const WRITE = { manager: FIELD_MANAGER };

/** The requests for policies, their bindings and the labels that open gates. They are all made as the operator. */
export class PolicyClient {
  readonly #client: Client;
  /** What the server made of our last write to each object, where that is not what we sent. */
  readonly #respelt = new Map<string, { readonly sent: KubeObject; readonly stored: KubeObject }>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Gives the operator's user name. Rejects if it cannot read policies. */
  async connect(): Promise<string> {
    await this.#client.list(POLICIES, { firstOnly: true, metadataOnly: true }, () => {});
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
    const path = `/apis/${body.apiVersion}/selfsubjectreviews`;
    type Review = { status: { userInfo: { username: string } } };
    return (await this.#client.json<Review>({ verb: 'create', path, body })).status.userInfo.username;
  }

  /** The fields of `metadata` besides the labels are preconditions. */
  async labelNamespace(name: string, metadata: JsonObject): Promise<void> {
    const path = objectPath({ resource: NAMESPACES, name });
    const query = { fieldManager: GATE_FIELD_MANAGER };
    await this.#client
      .json({ verb: 'patch', path, query, headers: MERGE_PATCH, body: { metadata } })
      .catch(unlessNotFound);
  }

  /**
   * Gives whether it had to write. The policy belongs to the config's CRD, and the binding to the config. So with no
   * operator, the garbage collector ends the policy's effect when either is deleted.
   */
  async put(config: ConfigState, { name, spec }: AdmissionPolicy): Promise<boolean> {
    const crd = await this.#client.get({ resource: CRDS, name: crdName(configResource(config.kind)) });
    if (!crd || crd.metadata.deletionTimestamp) throw new Error("the config's CRD is being deleted");
    const manifest = ({ apiVersion, kind }: Resource, owner: KubeObject, content: JsonObject): KubeObject => ({
      apiVersion,
      kind,
      metadata: {
        name,
        labels: { [POLICY_LABEL]: 'true' },
        annotations: { [POLICY_CONFIG_ANNOTATION]: config.key },
        ownerReferences: [
          { apiVersion: owner.apiVersion, kind: owner.kind, name: owner.metadata.name, uid: owner.metadata.uid },
        ],
      },
      spec: content,
    });
    const binding = { policyName: name, validationActions: ['Deny'] };
    const wrotePolicy = await this.#put(POLICIES, manifest(POLICIES, crd, spec));
    return (await this.#put(BINDINGS, manifest(BINDINGS, config.object as KubeObject, binding))) || wrotePolicy;
  }

  /** Of the API server that answers. Others follow within about a second. */
  async isInForce({ kind, name }: ConfigState, { probe, revision }: AdmissionPolicy): Promise<boolean> {
    const path = objectPath({ resource: configResource(kind), name });
    const query = { dryRun: 'All', fieldManager: FIELD_MANAGER };
    try {
      await this.#client.json({ verb: 'patch', path, query, headers: MERGE_PATCH, body: { metadata: probe } });
      return false;
    } catch (error) {
      if (hasCode(error, 422) && error.message.includes(' is in force')) return error.message.includes(revision);
      throw error;
    }
  }

  async exists(name: string): Promise<boolean> {
    return (await this.#client.get({ resource: POLICIES, name })) !== undefined;
  }

  async remove(name: string): Promise<void> {
    for (const resource of [BINDINGS, POLICIES]) {
      const ref = { resource, name };
      // Reading first spares an operator that could never create the policy from needing the right to delete it.
      if (await this.#client.get(ref).catch(unlessNotFound))
        await this.#client.json({ verb: 'delete', path: objectPath(ref) }).catch(unlessNotFound);
      this.#respelt.delete(objectPath(ref));
    }
  }

  async #put(resource: Resource, sent: KubeObject): Promise<boolean> {
    const ref = { resource, name: sent.metadata.name };
    const live = await this.#client.get(ref);
    const last = this.#respelt.get(objectPath(ref));
    if (live && isAs(last && sameJson(last.sent, sent) ? last.stored : sent, live)) return false;
    const stored = await (live
      ? this.#client.update(ref, replacing(live, sent), WRITE)
      : this.#client.create(resource, sent, WRITE));
    if (isAs(sent, stored)) this.#respelt.delete(objectPath(ref));
    else this.#respelt.set(objectPath(ref), { sent, stored });
    return true;
  }
}

function isAs(wanted: KubeObject, live: KubeObject): boolean {
  const partsOf = ({ spec, metadata: { labels, annotations, ownerReferences } }: KubeObject): JsonObject => ({
    spec,
    ownerReferences,
    label: labels?.[POLICY_LABEL],
    config: annotations?.[POLICY_CONFIG_ANNOTATION],
  });
  return sameJson(partsOf(wanted), partsOf(live));
}

/** Other people's labels and annotations stay. */
function replacing({ metadata: live }: KubeObject, sent: KubeObject): KubeObject {
  const labels = { ...live.labels, ...sent.metadata.labels };
  const annotations = { ...live.annotations, ...sent.metadata.annotations };
  return { ...sent, metadata: { ...live, ...sent.metadata, labels, annotations } };
}
