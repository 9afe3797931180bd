import { type KubeObject, mayHaveCrd } from '../../api/object.ts';
import type { Job } from '../../controller/decide/step.ts';
import { ApiWriter, refOf } from '../../controller/execute/writer.ts';
import type { Live } from '../../enforce/snapshot.ts';
import { Client } from '../../kube/client.ts';
import { systemClock } from '../../kube/clock.ts';
import { hasCode } from '../../kube/errors.ts';
import { CRDS, crdName, NAMESPACES, type ObjectRef, type Resource } from '../../kube/resource.ts';
import { Estimate } from '../dry-run/estimate.ts';
import { asItIs, isMadeUp, stamped, timestamp } from '../dry-run/made-up.ts';
import { type Attempt, lacksSomething, type Stage } from '../dry-run/stage.ts';
import type { Catalog } from '../render/catalog.ts';
import { Overlay } from './overlay.ts';
import { OverlayDiscovery } from './overlay-discovery.ts';
import { mayNotImpersonate, OverlayTransport } from './overlay-transport.ts';

/** The last is how the server refuses an apply that may patch but not create. */
const LACK_OF_RIGHTS = /User "[^"]*" cannot |attempting to grant RBAC permissions|is forbidden:\s*$/;

/** A write that may be sent as a dry run. */
export interface Probe {
  readonly ref: ObjectRef;
  readonly verb: 'create' | 'update';
  /** The service account that it is sent as. */
  readonly user?: string | undefined;
}

/** The cluster as it would be: the real one, or an empty one, with the preview's writes laid over it. */
export class Sandbox implements Stage {
  /** Reads the cluster as it would be. */
  readonly client: Client;
  readonly overlay: Overlay;
  readonly discovery: OverlayDiscovery;
  readonly transport: OverlayTransport;
  /** The Namespaces that have been deleted, and not yet emptied. */
  readonly terminating = new Set<string>();
  readonly #cluster: Client | undefined;
  readonly #server: ApiWriter | undefined;
  readonly #estimate = new Estimate(this);
  /** The sorts of dry run that the user has no right to, which are not sent again. */
  readonly #refused = new Set<string>();
  readonly #crds = new Map<string, Promise<KubeObject | undefined>>();

  /** The client of a cluster must refuse any write but a dry run. */
  constructor(base: Client | Catalog, signal: AbortSignal) {
    this.#cluster = base instanceof Client ? base : undefined;
    this.#server = this.#cluster && new ApiWriter(this.#cluster, { dryRun: true });
    this.overlay = new Overlay();
    this.discovery = new OverlayDiscovery(this.overlay, base);
    this.transport = new OverlayTransport(this.overlay, this.discovery, this.#cluster);
    this.client = Client.over(this.transport, { userAgent: '', signal, clock: systemClock });
    this.overlay.subscribe(CRDS, ({ object }) => this.#crds.delete(object.metadata.name));
  }

  /** Some of the operator's writes have been estimated, because the user may not send them. */
  get lacksRights(): boolean {
    return [...this.#refused].some((sort) => sort.startsWith('operator'));
  }

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    return this.#cluster && !this.overlay.covers(ref) ? this.client.get(ref) : this.overlay.get(ref);
  }

  read(job: Job): Promise<KubeObject | undefined> {
    return this.get(refOf(job));
  }

  async crdOf(resource: Resource): Promise<KubeObject | undefined> {
    if (!mayHaveCrd(resource)) return undefined;
    const name = crdName(resource);
    const crd = this.#crds.get(name) ?? this.get({ resource: CRDS, name }).catch(() => undefined);
    this.#crds.set(name, crd);
    return crd;
  }

  async attempt(job: Job, live: Live | undefined, attempt: Attempt): Promise<KubeObject> {
    const server = this.#server;
    if (!server) return attempt(this.#estimate);
    const probe: Probe = { ref: refOf(job), verb: live ? 'update' : 'create', user: job.config?.plan.user };
    const answer = live && isMadeUp(live) ? undefined : await this.probe('operator', probe, () => attempt(server));
    return answer ?? attempt(this.#estimate);
  }

  /** Gives the answer to a dry run, or undefined where the server cannot give one that counts. */
  async probe(
    writer: 'operator' | 'files',
    { ref, verb, user }: Probe,
    send: (cluster: Client) => Promise<KubeObject>,
  ): Promise<KubeObject | undefined> {
    const sort = `${writer} ${verb} ${crdName(ref.resource)} ${user}`;
    const isUnknown = this.overlay.covers(ref) || this.discovery.isMadeUp(ref.resource);
    if (!this.#cluster || isUnknown || this.#refused.has(sort)) return undefined;
    try {
      return await send(this.#cluster);
    } catch (error) {
      // What a config's own account may not do, the operator could not do either.
      const isOwnLack = user ? mayNotImpersonate(error) : hasCode(error, 403) && LACK_OF_RIGHTS.test(error.message);
      if (isOwnLack) this.#refused.add(sort);
      else if (verb !== 'create' || !lacksSomething(error)) throw error;
      return undefined;
    }
  }

  put({ resource, entry }: Job, object: KubeObject): void {
    this.overlay.put(resource, object, entry);
  }

  delete(job: Job, live: Live): KubeObject | undefined {
    return this.remove(refOf(job), asItIs(refOf(job), live));
  }

  /** A Namespace only begins to terminate, so that the operator leaves its contents to it, as it would. */
  remove(ref: ObjectRef, object: KubeObject): KubeObject | undefined {
    if (crdName(ref.resource) !== crdName(NAMESPACES)) return void this.overlay.remove(ref);
    const terminating = stamped(object, identityIn(object));
    terminating.metadata.deletionTimestamp = timestamp();
    this.terminating.add(ref.name);
    this.overlay.put(NAMESPACES, terminating);
    return terminating;
  }

  /** Does the namespace controller's work, all in one turn, so that the operator sees nothing in between. */
  async prepareTerminations(): Promise<() => void> {
    const names = [...this.terminating];
    const emptiers = await Promise.all(names.map((name) => this.transport.prepareEmptying(name)));
    return () => {
      for (const empty of emptiers) empty();
      for (const name of names) if (this.terminating.delete(name)) this.overlay.remove({ resource: NAMESPACES, name });
    };
  }
}

export function identityIn({ metadata }: KubeObject): Pick<Live, 'uid' | 'created'> {
  return { uid: metadata.uid ?? '', created: Date.parse(metadata.creationTimestamp ?? '') / 1000 || 0 };
}
