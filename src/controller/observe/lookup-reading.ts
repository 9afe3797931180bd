import {
  groupKind,
  type JsonObject,
  type KubeObject,
  mayHaveCrd,
  type ObjectMeta,
  sameJson,
} from '../../api/object.ts';
import { depthAsOutput } from '../../enforce/records/record.ts';
import { secretValues } from '../../enforce/secrets.ts';
import { MAX_RETRY_MS } from '../../kube/backoff.ts';
import { byName, crdName, isPathSegment, type Resource } from '../../kube/resource.ts';
import type { Matcher } from '../../select/selector.ts';
import { compileSelectorText } from '../../select/selector-text.ts';
import type { LookupQuery } from '../../template/contract.ts';
import { isTransient, outcomeOfError } from '../decide/errors.ts';
import type { Plan } from '../model/plan.ts';
import type { ChangeFeeds, Subscription } from './change-feeds.ts';
import type { ObserverContext } from './context.ts';
import type { CrdGuard } from './crd-guard.ts';
import { type Effect, Reading } from './reading.ts';

export interface Found {
  /** By `<namespace>/<name>`, in the server's order. */
  readonly objects: ReadonlyMap<string, KubeObject>;
  readonly answer: JsonObject;
  /** A named object that has gone, and when. */
  readonly vanished?: { readonly object: KubeObject; readonly at: number } | undefined;
}

export interface LookupContext extends ObserverContext {
  readonly feeds: ChangeFeeds;
  readonly guard: CrdGuard;
  /** Has the lookup read again when its turn comes. */
  readonly readLater: (reading: LookupReading) => void;
}

export class LookupError extends Error {
  readonly transient: boolean;

  constructor(message: string, transient: boolean) {
    super(message);
    this.transient = transient;
  }
}

/** When more of a list's items have changed, listing it again is cheaper than reading each. */
const MAX_SINGLE_READS = 16;

/** One looked-up object or list, kept up to date by reading again just what its kind's feed says has changed. */
export class LookupReading extends Reading<Found> {
  protected readonly maxRetryMs = MAX_RETRY_MS;
  readonly #context: LookupContext;
  readonly #query: LookupQuery;
  readonly #user: string | undefined;
  readonly #matches: Matcher;
  #subscription: Subscription | undefined;
  #changed: Map<string, ObjectMeta> | 'all' = 'all';

  constructor(context: LookupContext, query: LookupQuery, user: string | undefined, onClose: () => void) {
    super(context, onClose);
    this.#context = context;
    this.#query = query;
    this.#user = user;
    this.#matches = compileSelectorText(query.selector ?? '');
  }

  get kind(): string {
    return groupKind(this.#query);
  }

  /** Empty for all, or for a kind that has none. */
  get namespace(): string {
    return this.#query.namespace ?? '';
  }

  /** Empty for a list. */
  get name(): string {
    return this.#query.name ?? '';
  }

  get warning(): string | undefined {
    const error = this.#subscription?.watch.error;
    return (
      error && `looked-up ${groupKind(this.#query)} objects are polled, not watched: ${outcomeOfError(error).message}`
    );
  }

  get secrets(): string[] {
    if (this.#query.kind !== 'Secret' || !this.value) return [];
    const { objects, vanished } = this.value;
    return [...objects.values(), ...(vanished ? [vanished.object] : [])].flatMap(secretValues);
  }

  versionOf(key: string): string | undefined {
    return this.value?.objects.get(key)?.metadata.resourceVersion;
  }

  /** Reads all of it from the server, whatever the feed has said. */
  readAgain(): Promise<void> {
    this.#changed = 'all';
    return this.reload();
  }

  protected override retry(): void {
    this.#context.readLater(this);
  }

  protected override close(): void {
    this.#subscription?.cancel();
    super.close();
  }

  protected async load(previous: Found | undefined): Promise<Found> {
    try {
      const resource = await this.#context.discovery.resolve(this.#query);
      const namespace = resource.namespaced ? this.#query.namespace : '';
      if (resource.namespaced && this.#query.name && !namespace)
        throw new LookupError(`a ${resource.kind} has a namespace, but none was given`, false);
      if (this.isOpen)
        this.#subscription ??= this.#context.feeds.subscribe(resource, namespace, this.#query.name, (changed) =>
          this.#note(changed),
        );
      await this.#subscription?.ready;
      return await this.#compare(resource, previous, await this.#read(resource, namespace, previous));
    } catch (error) {
      this.#changed = 'all';
      throw error instanceof LookupError ? error : new LookupError(outcomeOfError(error).message, isTransient(error));
    }
  }

  protected effectOf({ objects: before }: Found, { objects: after }: Found): Effect {
    const changes = [...new Set([...before.keys(), ...after.keys()])]
      .map((key) => ({ from: before.get(key), to: after.get(key) }))
      .filter(({ from, to }) => from !== to);
    const depthFor = ({ templates }: Plan): number | undefined => {
      const noticed = changes.filter(
        ({ from, to }) => !from || !to || templates.some(({ template }) => template.mayNotice(from, to)),
      );
      return noticed.length > 0
        ? noticed.reduce((least, { to }) => Math.min(least, to ? depthAsOutput(to) : 0), Number.POSITIVE_INFINITY)
        : undefined;
    };
    const byPlan = new Map<Plan, number | undefined>();
    return ({ config: { plan } }) => (byPlan.has(plan) ? byPlan : byPlan.set(plan, depthFor(plan))).get(plan);
  }

  #note(changed: ObjectMeta | undefined): void {
    if (!changed) {
      this.#changed = 'all';
      this.#context.readLater(this);
      return;
    }
    // A change to an item that neither matches nor is known can be ignored. That does not hold during a read, whose
    // answer may have the item.
    if (!this.isLoading && !this.#matches(changed.labels) && !this.value?.objects.has(keyOf(changed))) return;
    if (this.#changed === 'all' || this.#changed.size >= MAX_SINGLE_READS) this.#changed = 'all';
    else this.#changed.set(keyOf(changed), changed);
    this.refresh();
  }

  async #read(resource: Resource, namespace: string, previous: Found | undefined): Promise<Map<string, KubeObject>> {
    const { name, selector: labelSelector } = this.#query;
    const client = this.#context.client.as(this.#user);
    const changed = previous && !name ? this.#changed : 'all';
    this.#changed = new Map();
    const objects = new Map(changed === 'all' ? [] : previous?.objects);
    const keep = (object: KubeObject | undefined): void => {
      if (!object) return;
      delete object.metadata.managedFields;
      const key = keyOf(object.metadata);
      const known = previous?.objects.get(key);
      objects.set(key, known && isSameVersion(known, object) ? known : object);
    };
    if (![namespace, name].every((text) => !text || couldBeName(text))) return objects;
    if (name) keep(await client.get({ resource, namespace, name }));
    else if (changed === 'all') await client.list(resource, { namespace, labelSelector }, keep);
    else {
      for (const key of changed.keys()) objects.delete(key);
      // Each item is read by a list, since the lookup needs the right to list and may lack the right to get.
      await Promise.all(
        [...changed.values()].map((item) =>
          client.list(resource, { namespace: item.namespace, labelSelector, fieldSelector: byName(item.name) }, keep),
        ),
      );
    }
    return new Map([...objects].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  async #compare(resource: Resource, previous: Found | undefined, objects: Map<string, KubeObject>): Promise<Found> {
    const before = [...(previous?.objects ?? [])];
    if (previous && before.length === objects.size && before.every(([key, object]) => objects.get(key) === object))
      return previous;
    // Objects may have vanished because their CRD was deleted. The first read checks too, since the guard must have
    // seen the CRD once to notice that it has gone.
    if (!previous || before.some(([key]) => !objects.has(key)))
      await this.#requireCrd(resource, previous ? this.clock.elapsed() : 0);
    const items = [...objects.values()];
    if (!this.#query.name)
      return { objects, answer: { apiVersion: resource.apiVersion, kind: `${resource.kind}List`, items } };
    const last = items.length === 0 ? before[0]?.[1] : undefined;
    return { objects, answer: items[0] ?? {}, vanished: last && { object: last, at: this.clock.elapsed() } };
  }

  async #requireCrd(resource: Resource, since: number): Promise<void> {
    if (mayHaveCrd(resource) && !(await this.#context.guard.check(resource, since)).present)
      throw new LookupError(`the CRD ${crdName(resource)} is being deleted`, false);
  }
}

function keyOf({ namespace = '', name }: ObjectMeta): string {
  return `${namespace}/${name}`;
}

/** After a restore from a backup, one version number can name two contents. */
function isSameVersion(a: KubeObject, b: KubeObject): boolean {
  return a.metadata.resourceVersion === b.metadata.resourceVersion && sameJson(a, b);
}

/** It may be a tenant's text. The server would refuse a request for any other, and so fail the template. */
function couldBeName(text: string): boolean {
  return isPathSegment(text) && !text.includes('%');
}
