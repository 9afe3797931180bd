import { ApiError, type Client } from '../../../support/client.ts';
import { type Manifest, manifest, namespace, namespaceConfig, template } from '../../../support/manifests.ts';
import { randomOf } from '../../conformance/schemas/samples.ts';
import { leaves } from './judge.ts';
import { KINDS, type Kind } from './kinds.ts';
import { type Choice, fill, type Slot, write } from './slots.ts';
import { HOOKED, HOOKS, isHookable } from './webhook.ts';

/** For a write that the server may refuse, as it may a tenant's. */
export function unlessRefused(error: unknown): undefined {
  if (error instanceof ApiError && [403, 422].includes(error.code)) return undefined;
  // Without a conversion webhook, it cannot apply in one version to what a manager wrote in another.
  if (error instanceof ApiError && error.message.includes('.spec.tier: field not declared')) return undefined;
  throw error;
}

/** One object, with a config and a namespace of its own. The seed decides all that happens to it. */
export abstract class Case {
  readonly name: string;
  readonly kind: Kind;
  readonly source: Manifest;
  /** What has been done, for the report of a failure. */
  readonly story: string[] = [];
  /** The config's generation. */
  generation = 0;
  /** True if the last step only edited the template, so that the next Ready must be true at once. */
  isPromised = false;
  /** The latest reason of the config's Ready condition. */
  reason = '';
  protected apiVersion: string;
  protected choice: Choice = new Map();
  readonly #random: () => number;

  constructor(
    protected readonly admin: Client,
    readonly seed: number,
    readonly mode: string,
  ) {
    // Neighbouring seeds would otherwise start with nearly the same numbers.
    this.#random = randomOf(Math.floor(Math.abs(Math.sin(seed)) * 2 ** 40) >>> 0);
    this.name = `case${seed}`;
    this.kind = this.pick(KINDS);
    this.apiVersion = this.pick(this.kind.versions);
    // Nobody could update a Job whose pod a webhook rewrites only then, and a patch cannot recreate it.
    const hooks = HOOKS.filter((each) => !(mode === 'Patch' && this.kind.kind === 'Job' && each.startsWith('update')));
    const hook = isHookable(this.kind.kind) && this.chance(0.5) ? this.pick(hooks) : undefined;
    this.source = namespace(`${this.name}-${hook ?? 'plain'}`, { case: this.name, ...(hook && HOOKED) });
  }

  abstract start(): Promise<void>;
  abstract step(): Promise<void>;
  abstract finish(): Promise<void>;
  /** What is wrong, given the reason of the config's Ready condition. */
  abstract faults(reason: string): Promise<string[]>;
  /** What is wrong once the operator has done all its work. */
  async lastFaults(): Promise<string[]> {
    return [];
  }

  protected chance = (share: number) => this.#random() < share;
  protected pick = <T>(items: readonly T[]): T => items[Math.floor(this.#random() * items.length)];
  protected leavesOf = (object) => leaves(object, this.kind);
  protected tell = (what: string, detail?: unknown) => this.story.push(`${what} ${JSON.stringify(detail) ?? ''}`);

  /** Draws these slots anew. */
  protected vary(from: Choice, slots: Slot[], mayDrop = (place: Slot) => !place.required): Choice {
    const choice = new Map(from);
    for (const place of slots) {
      if (mayDrop(place) && this.chance(0.5)) choice.delete(place);
      else choice.set(place, this.pick(place.values));
    }
    // In the kind's order, so that a slot's place in a list does not depend on the case's past.
    return new Map(this.kind.slots.filter((each) => choice.has(each)).map((each) => [each, choice.get(each)]));
  }

  protected some = (slots: Slot[]) => slots.filter(() => this.chance(0.5));

  protected reference(name = this.name): Manifest {
    const path = this.kind.clusterScoped ? name : `${this.source.metadata.name}/${name}`;
    return manifest(this.apiVersion, this.kind.kind, path);
  }

  protected whole = (choice: Choice, name = this.name): Manifest =>
    fill({ ...this.reference(name), ...this.kind.base }, choice);

  protected async configure(object: Manifest, fields: object = {}) {
    this.tell('template', { ...fields, ...object });
    // JSON is YAML too, and keeps line breaks as they are.
    const entry = template(JSON.stringify(object, undefined, 1), { mode: this.mode, ...fields });
    const { metadata } = await this.admin.apply(namespaceConfig(this.name, { case: this.name }, [entry]));
    this.isPromised = metadata.generation !== this.generation;
    this.generation = metadata.generation as number;
  }

  /** As `kubectl edit` does. Gives nothing if the server refuses. */
  protected edit = (live: Manifest, place: Slot, value: unknown) =>
    this.admin.replace(write(structuredClone(live), place, value), 'tenant').catch(unlessRefused);
}
