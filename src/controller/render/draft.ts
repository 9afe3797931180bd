import { identityOf, type JsonObject, type KubeObject, mayHaveCrd } from '../../api/object.ts';
import type { KindInUse, RenderErrorStatus } from '../../api/status.ts';
import { escapeControls } from '../../api/text.ts';
import { type Policy, patches } from '../../enforce/policy.ts';
import { depthAsOutput, uncheckedRecordOn } from '../../enforce/records/record.ts';
import { redact, withMaskedNames } from '../../enforce/secrets.ts';
import { asStored, placesAsStored } from '../../enforce/stored-form.ts';
import { isWrittenOnce } from '../../enforce/written-once.ts';
import { describeRef, type Resource, serves } from '../../kube/resource.ts';
import { guardsFor } from '../../select/scope.ts';
import { confinementOf, homeOf, parseSourceKey } from '../../select/source.ts';
import type { LookupQuery, Rendered, RenderFailure, Source } from '../../template/contract.ts';
import { MAX_OUTPUT_DEPTH } from '../decide/depth.ts';
import { outcomeOfError } from '../decide/errors.ts';
import type { Wanted } from '../model/claims.ts';
import { tableName } from '../model/kinds.ts';
import { failed, type Outcome } from '../model/outcome.ts';
import type { CompiledTemplate } from '../model/plan.ts';
import { recordedConfigs, recordedParts } from '../model/recorded.ts';
import type { Input, Pair, RejectedObject, RenderTrouble, StandIn } from '../model/rows.ts';
import { derivedInput, secretsIn, sourceInputs } from '../model/secrets.ts';
import type { ObserverContext } from '../observe/context.ts';
import { type Found, LookupError } from '../observe/lookup-reading.ts';
import type { Readings } from '../observe/readings.ts';
import { LookedUp } from './looked-up.ts';
import { Notices } from './notices.ts';
import { admit } from './placement.ts';
import { unpatched } from './unpatched.ts';

/** What one rendering of a pair has come to so far. */
export class Draft {
  readonly wanted: Wanted[] = [];
  readonly inputs: Set<Input>;
  /** When the result may change although nothing else does, by `Clock.elapsed`. */
  expiresAt = Number.POSITIVE_INFINITY;
  readonly #context: ObserverContext;
  readonly #readings: Readings;
  readonly #pair: Pair;
  readonly #errors: RenderErrorStatus[] = [];
  readonly #rejections: RenderErrorStatus[] = [];
  readonly #notices: Notices;
  readonly #rejected: RejectedObject[] = [];
  readonly #standIns: StandIn[] = [];
  readonly #found = new Set<Found>();
  readonly #lookedUp = new Map<Policy, LookedUp>();
  #transientErrors = 0;
  /** The Secrets that each template has read, as `<namespace>/<name>`. A list has no name. */
  readonly #secretsRead = new Map<Policy, Set<string>>();

  constructor(context: ObserverContext, readings: Readings, pair: Pair) {
    this.#context = context;
    this.#readings = readings;
    this.#pair = pair;
    this.inputs = new Set(sourceInputs(pair));
    const { type } = pair.config.sources;
    this.#notices = new Notices(homeOf(type, parseSourceKey(pair.source)), type === 'Secret');
  }

  /** How many times a lookup was answered with an object that has vanished. */
  get standInsUsed(): number {
    return this.#standIns.length;
  }

  get trouble(): RenderTrouble | undefined {
    const [errors, rejections, rejected] = [this.#errors, this.#rejections, this.#rejected];
    if (errors.length + rejected.length + this.#standIns.length === 0) return undefined;
    const faults = errors.length - rejections.length;
    const transient = faults > 0 ? this.#transientErrors >= faults : rejections.length === 0;
    const notice = this.#notices.first;
    const isWorthTelling = notice && (notice.reason === 'Rejected' || !transient);
    return {
      errors,
      rejections,
      notice: isWorthTelling ? { ...notice, message: escapeControls(this.redact(notice.message)) } : undefined,
      rejected,
      transient,
      standIns: this.#standIns.map(({ template, name }) => ({ template, name: this.redact(name) })),
    };
  }

  /** After a restart, this is all that shows that the output has been feeding itself. */
  get hasReadDeepestOutput(): boolean {
    return [...this.#found].some(hasDeepestOutput);
  }

  /** With `standsIn`, an object that has vanished is still found for as long as `prune.delaySeconds` says. */
  async render(
    { template, policy }: CompiledTemplate,
    source: Source,
    standsIn: boolean,
    now?: number,
  ): Promise<Rendered> {
    const { clock } = this.#context.client;
    const secrets = this.#secretsRead.get(policy) ?? new Set<string>();
    const lookup = (query: LookupQuery): JsonObject | Promise<JsonObject> => {
      if (query.kind === 'Secret') this.#secretsRead.set(policy, secrets.add(`${query.namespace}/${query.name}`));
      this.#notices.lookedUp(policy, query);
      return this.#lookup(policy, query, standsIn);
    };
    const rendered = await template.render(source, lookup, {
      now: now ?? clock.now(),
      isWrittenOnce: (object, path) => isWrittenOnce(policy, object, path),
      ...guardsFor(this.#context.model.settings.scope, homeOf(this.#pair.config.sources.type, source.object.metadata)),
    });
    if (rendered.secrets) this.inputs.add(derivedInput(rendered.secrets));
    if (rendered.expiresAt !== undefined)
      this.expiresAt = Math.min(this.expiresAt, rendered.expiresAt - clock.now() + clock.elapsed());
    return rendered;
  }

  /** Without a cause, the failure has nothing to do with this source, and its owners are not told. */
  fail(policy: Policy, failure: RenderFailure | Pick<RenderFailure, 'line' | 'message'>): void {
    const { line, message } = failure;
    const error = {
      template: policy.index,
      ...(policy.name && { templateName: policy.name }),
      source: this.#pair.source,
      ...(line && { line }),
      message: this.redact(message),
    };
    this.#errors.push(error);
    if (!('cause' in failure)) return;
    if (failure.cause === 'rejected') this.#rejections.push(error);
    this.#notices.failed(policy, failure);
  }

  redact(message: string): string {
    return redact(message, secretsIn(this.inputs));
  }

  /**
   * Adds a template's objects. `without` is set if it was rendered with a stand-in, and is the rendering without that. A
   * stand-in delays only removals, so it counts only for the objects that the pair has already.
   */
  async add(
    policy: Policy,
    rendered: Rendered & { ok: true },
    without?: Rendered,
    expiries?: ReadonlyMap<KubeObject, string>,
  ): Promise<void> {
    const kept = without ? rendered.objects.filter((object) => this.#hasAlready(policy, object)) : rendered.objects;
    for (const object of kept) await this.#place(policy, object, rendered, expiries?.get(object));
    if (without?.ok === false && (kept.length === 0 || kept.length < rendered.objects.length))
      this.fail(policy, without.failure);
    if (!without?.ok) return;
    const identity = (object: KubeObject): string =>
      identityOf(object, object.metadata.namespace, object.metadata.name);
    const known = new Set(kept.map(identity));
    const expiry = new Map([...(expiries ?? [])].map(([object, time]) => [identity(object), time]));
    for (const object of without.objects)
      if (!known.has(identity(object))) await this.#place(policy, object, without, expiry.get(identity(object)));
  }

  /** The record counts too, since a rendering that failed has left no claim. */
  #hasAlready(policy: Policy, rendered: KubeObject): boolean {
    const { config, source } = this.#pair;
    const { apiVersion, kind, metadata } = asStored(rendered);
    const type: KindInUse = { apiVersion, kind, ...(patches({ policy }) && { patched: true }) };
    const table = this.#context.model.kinds.get(tableName(type, config.key));
    const entry = table?.entries.get(`${(table.resource.namespaced && metadata.namespace) || ''}/${metadata.name}`);
    if (!entry) return false;
    const isRecorded =
      recordedConfigs(entry).includes(config.key) && recordedParts(entry).some((part) => part.source === source);
    return isRecorded || entry.claims.some(({ pair }) => pair === this.#pair);
  }

  #lookup(policy: Policy, query: LookupQuery, standsIn: boolean): JsonObject | Promise<JsonObject> {
    const reading = this.#readings.ofLookup(query, this.#pair.plan.user);
    this.inputs.add(reading);
    const noteFailure = (error: unknown): never => {
      if (standsIn && error instanceof LookupError && error.transient) this.#transientErrors++;
      throw error;
    };
    const answer = (found: Found): JsonObject => {
      const { standInsUsed } = this;
      const value = this.#answer(policy, found, standsIn);
      this.#notices.found(policy, found);
      const lookedUp = this.#lookedUp.get(policy) ?? new LookedUp();
      this.#lookedUp.set(policy, lookedUp);
      lookedUp.add(query, reading, found, this.standInsUsed > standInsUsed ? found.vanished?.object : undefined);
      return value;
    };
    try {
      const found = reading.get(this.#pair);
      return found instanceof Promise ? found.then(answer, noteFailure) : answer(found);
    } catch (error) {
      return noteFailure(error);
    }
  }

  #answer({ index }: Policy, found: Found, standsIn: boolean): JsonObject {
    this.#found.add(found);
    const { answer, vanished } = found;
    const until = vanished ? vanished.at + this.#pair.config.plan.delayMs : 0;
    if (!vanished || !standsIn || until <= this.#context.client.clock.elapsed())
      return unpatched(answer, this.#pair.config);
    this.expiresAt = Math.min(this.expiresAt, until);
    const name = describeRef({ resource: vanished.object, ...vanished.object.metadata });
    this.#standIns.push({ template: index, name });
    return unpatched(vanished.object, this.#pair.config);
  }

  async #place(
    policy: Policy,
    rendered: KubeObject,
    { unresolved, names }: Rendered & { ok: true },
    expires?: string,
  ): Promise<void> {
    const { model, discovery } = this.#context;
    const stored = asStored(rendered);
    const known = discovery.known(stored);
    const resource = known && !belies(stored, known) ? known : await this.#discover(stored);
    const { object, refusal } = admit(
      stored,
      resource instanceof Error ? undefined : resource,
      names?.get(rendered)?.isSteered === true,
      model.settings.scope,
      confinementOf({ kind: this.#pair.config.kind, spec: this.#pair.plan.spec }, parseSourceKey(this.#pair.source)),
    );
    const { name, namespace = '' } = object.metadata;
    const leaveOut = (outcome: Outcome): void => {
      this.#rejected.push({
        template: policy.index,
        type: { apiVersion: object.apiVersion, kind: object.kind },
        namespace,
        name,
        outcome,
      });
    };
    if (refusal?.reason === 'RenderFailed')
      this.fail(policy, { message: `${object.kind} "${name}": ${refusal.message}` });
    else if (refusal) leaveOut(failed(refusal.reason, this.redact(refusal.message)));
    else if (resource instanceof Error) leaveOut(outcomeOfError(resource, 'DiscoveryFailed'));
    else
      this.wanted.push({
        policy,
        resource,
        namespace,
        name,
        desired: model.objects.snapshots.desired(
          patches({ policy }) ? object : withMaskedNames(object, names?.get(rendered)?.secret),
        ),
        unresolved: placesAsStored(rendered, unresolved?.get(rendered)),
        isCopy: object.kind === 'Secret' && this.#isCopy(policy, `${namespace}/${name}`),
        expires,
        selfLookup: this.#lookedUp.get(policy)?.find(object),
      });
  }

  /** A Secret that only reads its own values back is no copy, unless it began as one. */
  #isCopy(policy: Policy, key: string): boolean {
    const read = this.#secretsRead.get(policy) ?? new Set();
    if (this.#pair.config.sources.type === 'Secret' || read.size > (read.has(key) ? 1 : 0)) return true;
    if (read.size === 0) return false;
    // The model may not have listed it yet, and a tenant may have taken the record off it.
    const stored = [...this.#found].flatMap(({ objects }) => objects.get(key) ?? []).map(uncheckedRecordOn);
    const known = this.#context.model.kinds.get('Secret')?.entries.get(key)?.record;
    return [known, ...stored].some((record) => record?.data?.copied);
  }

  async #discover(object: KubeObject): Promise<Resource | Error> {
    const reading = this.#readings.ofKind(object);
    this.inputs.add(reading);
    try {
      const read = await reading.get(this.#pair);
      const resource = this.#context.discovery.known(object) ?? read;
      if (belies(object, resource)) reading.doubt();
      return resource;
    } catch (error) {
      return error as Error;
    }
  }
}

/**
 * The kind has another scope than the template takes it to have, or cannot be created, as while its CRD is being deleted.
 * That CRD may have been replaced, or may be about to be.
 */
function belies(object: KubeObject, resource: Resource): boolean {
  const fits = resource.namespaced === Boolean(object.metadata.namespace) && serves(resource, 'create');
  return !fits && mayHaveCrd(object);
}

/** Thousands of pairs may share one long list. */
const deepestOutputs = new WeakMap<Found, boolean>();

function hasDeepestOutput(found: Found): boolean {
  const has =
    deepestOutputs.get(found) ??
    [...found.objects.values()].some((object) => depthAsOutput(object) >= MAX_OUTPUT_DEPTH);
  deepestOutputs.set(found, has);
  return has;
}
