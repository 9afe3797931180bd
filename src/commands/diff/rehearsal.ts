import { CONFIG_KIND_NAMES, CONFIG_KINDS, type ConfigKind } from '../../api/kinds.ts';
import { type KubeObject, sameJson } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import type { Controller, ControllerOptions } from '../../controller/controller.ts';
import type { Contents } from '../../controller/decide/view.ts';
import type { Model } from '../../controller/model/model.ts';
import { TARGET_MISSING } from '../../controller/model/outcome.ts';
import { configKey, type Entry, nameOfConfig } from '../../controller/model/rows.ts';
import { failedCollection } from '../../controller/model/sources.ts';
import { managerFor } from '../../enforce/records/record.ts';
import { sleep } from '../../kube/clock.ts';
import { configResource } from '../../kube/resource.ts';
import { pretendingController } from '../dry-run/controller.ts';
import { isMadeUp, stamped, timestamp } from '../dry-run/made-up.ts';
import { RecordingWriter } from '../dry-run/recording-writer.ts';
import type { Sandbox } from './sandbox.ts';

export interface RehearsalOptions {
  readonly model: Model;
  readonly sandbox: Sandbox;
  readonly signal: AbortSignal;
  readonly decide?: ControllerOptions['decide'];
  readonly onProgress: (text: string) => void;
}

const POLL_MS = 20;
/** The operator asks again for a kind that is not served within this time. */
const NEW_KIND_MS = 6000;

/** The operator's own controller at work in the sandbox, with the cluster's controllers played as far as it needs them. */
export class Rehearsal {
  readonly writer: RecordingWriter;
  /** The user may not list all that would go with some object. */
  hasOverlooked = false;
  readonly #options: RehearsalOptions;
  readonly #controller: Controller;
  readonly #startedAt = performance.now();

  constructor(configs: Iterable<Config>, options: RehearsalOptions) {
    const { model, sandbox, signal } = options;
    const { client, overlay } = sandbox;
    this.#options = options;
    model.health.presumesHealthy = true;
    this.writer = new RecordingWriter(sandbox);
    this.#controller = pretendingController(configs, {
      model,
      client,
      writer: this.writer,
      signal,
      confirmer: { confirm: () => this.#confirm() },
      decide: options.decide,
      inspectWith: (inspector) => ({
        look: async (entry, look) => this.#seen(entry, await inspector.look(entry, look)),
      }),
    });
    // One config can render another.
    for (const kind of CONFIG_KIND_NAMES)
      overlay.subscribe(configResource(kind), ({ object, exists }) =>
        exists ? this.applyConfig(object as Config) : this.deleteConfig(kind, object.metadata.name),
      );
  }

  /** Each watch and each lookup has taken in all that has been written. */
  get #hasHeard(): boolean {
    return this.#options.sandbox.transport.idle && !this.#controller.isReading;
  }

  applyConfig(config: Config): void {
    const { configs } = this.#options.model;
    const stored = configs.get(nameOfConfig(config));
    configs.observe(configAsApplied(config, stored?.life === 'active' ? stored.object : undefined));
  }

  deleteConfig(kind: ConfigKind, name: string): void {
    const { configs } = this.#options.model;
    const config = configs.get(configKey(kind, name));
    const deleted = config && asDeleted(config.object);
    if (deleted) configs.observe(deleted);
    else if (config) configs.remove(config);
  }

  /** The operator writes nothing until it has seen all of the change, so the order of the files does not matter. */
  atOnce(change: () => Promise<void>): Promise<void> {
    return this.#controller.withoutWrites(async () => {
      await change();
      await this.#follow(() => this.#controller.isRendered);
    });
  }

  /** Runs until nothing more would happen. `supply` may add what is missing, and says whether it has. */
  async settle(supply: () => boolean = () => false): Promise<void> {
    do await this.#follow(() => this.#controller.idle && !this.#awaitsNewKind());
    while ((await this.#finishTerminations()) || this.#addDefaultAccounts() || supply());
  }

  /** Shows the controller's progress until it has got this far. */
  async #follow(isDone: () => boolean): Promise<void> {
    const { sandbox, signal, onProgress } = this.#options;
    do {
      const { render = 0, enforce = 0 } = this.#controller.queueDepths;
      onProgress(`${render} left to render, ${enforce} to compare, ${this.writer.changes.size} changes so far`);
      await sleep(sandbox.client.clock, POLL_MS, signal);
    } while (!isDone() || !this.#hasHeard);
  }

  /**
   * The operator may list what the user may not, and would delete the object if it found no data. So that is what is
   * shown, unless it has looked already and retained the object.
   */
  #seen({ record }: Entry, contents: Contents): Contents {
    if (record?.retained || !contents.unlisted.some(({ isForbidden }) => isForbidden)) return contents;
    this.hasOverlooked = true;
    return { ...contents, unlisted: contents.unlisted.filter(({ isForbidden }) => !isForbidden) };
  }

  #awaitsNewKind(): boolean {
    const { model, sandbox } = this.#options;
    const { changedAt } = sandbox.discovery;
    if (changedAt < this.#startedAt || performance.now() - changedAt > NEW_KIND_MS) return false;
    return model.configs.all.some(({ failing, sources }) => failing.size > 0 || failedCollection(sources));
  }

  async #finishTerminations(): Promise<boolean> {
    const { model, sandbox } = this.#options;
    if (sandbox.terminating.size === 0) return false;
    const finish = await sandbox.prepareTerminations();
    for (const entry of model.kinds.entries()) {
      const { live, ownership, record, kind } = entry;
      const config = record && sandbox.terminating.has(entry.namespace) ? model.configs.get(record.config) : undefined;
      if (config && live && ownership)
        this.writer.recordDeletion(
          { entry, config, resource: kind.resource, manager: managerFor(ownership.adopted) },
          live,
        );
    }
    await this.atOnce(async () => finish());
    return true;
  }

  /** The cluster gives each new Namespace this account. It is only made up where a patch waits for it. */
  #addDefaultAccounts(): boolean {
    const { model, sandbox } = this.#options;
    const entries = model.kinds.patchTables('ServiceAccount').flatMap((table) => [...table.entries.values()]);
    const awaited = entries.filter((entry) => {
      const uid = model.sources.namespaceOf(entry.namespace)?.metadata.uid;
      const isMissing = entry.name === 'default' && entry.claims[0]?.outcome === TARGET_MISSING;
      return isMissing && uid && isMadeUp({ resourceVersion: uid }) && !sandbox.overlay.get(entry.refAs());
    });
    for (const entry of awaited) {
      const { resource, ...metadata } = entry.refAs();
      sandbox.overlay.put(
        resource,
        stamped({ apiVersion: 'v1', kind: resource.kind, metadata } as KubeObject, undefined),
      );
    }
    return awaited.length > 0;
  }

  /** Stands in for asking the server before a prune: the model is right once it has heard of every write. */
  async #confirm(): Promise<number> {
    const { sandbox, signal } = this.#options;
    const { clock } = sandbox.client;
    await new Promise<void>((resolve) => clock.nextTurn(resolve));
    while (!this.#hasHeard && !signal.aborted) await sleep(clock, 1, signal);
    return clock.elapsed();
  }
}

/** The config as it would be stored, over the one that is there. */
export function configAsApplied(config: Config, stored: Config | undefined): Config {
  const { spec, metadata } = config;
  if (!stored)
    return stamped({ ...config, metadata: { ...metadata, generation: 1 }, status: undefined }, undefined) as Config;
  const generation = (stored.metadata.generation ?? 0) + Number(!sameJson(stored.spec ?? {}, spec ?? {}));
  const annotations = { ...stored.metadata.annotations, ...metadata.annotations };
  return { ...stored, spec, metadata: { ...stored.metadata, generation, annotations } };
}

/** Undefined without the finalizer: it then goes at once, and nothing is pruned. */
export function asDeleted(config: Config): Config | undefined {
  const { kind, metadata } = config;
  if (!metadata.finalizers?.includes(CONFIG_KINDS[kind].finalizer)) return undefined;
  return { ...config, metadata: { ...metadata, deletionTimestamp: timestamp() } };
}
