import { once } from 'node:events';
import { FIELD_MANAGER } from '../../api/markers.ts';
import type { Config } from '../../api/spec.ts';
import { MAX_RECONNECT_MS, retryDelay } from '../../kube/backoff.ts';
import { sleep } from '../../kube/clock.ts';
import type { Witness } from '../../kube/continuity.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import { configResource, isOlder } from '../../kube/resource.ts';
import { isTransient } from '../decide/errors.ts';
import type { ObserverContext } from './context.ts';

/**
 * Tells a restore of etcd by the configs. Nearly all that the operator does changes a status, so a restore that undid any
 * of it has also undone the latest change to a config.
 */
export class RestoreWitness implements Witness {
  readonly #context: ObserverContext;
  readonly #onRestored: () => void;
  #noted = new Map<string | undefined, Config>();
  #lastRemoved: Config | undefined;

  /** `onRestored` must lead to the context's signal being aborted. No write is let through before that. */
  constructor(context: ObserverContext, onRestored: () => void) {
    this.#context = context;
    this.#onRestored = onRestored;
    context.model.events.on('configRemoved', ({ object }) => {
      if (isLeaving(object)) this.#lastRemoved = object;
    });
  }

  remember(): void {
    const configs = this.#context.model.configs.all.map(({ object }) => object);
    const leaving = [...configs.filter(isLeaving), ...(this.#lastRemoved ? [this.#lastRemoved] : [])];
    // One that is being deleted proves nothing by being gone, so the latest of the others is read too.
    for (const config of [latestOf(leaving), latestOf(configs.filter((each) => !isLeaving(each)))]) {
      const before = this.#noted.get(config?.metadata.uid);
      if (config && (!before || isBehind(before, config))) this.#noted.set(config.metadata.uid, config);
    }
  }

  async check(): Promise<void> {
    const { signal } = this.#context;
    const noted = [...this.#noted.values()];
    this.#noted = new Map();
    if (!(await Promise.all(noted.map((config) => this.#isUndone(config)))).includes(true) || signal.aborted) return;
    const ended = once(signal, 'abort');
    this.#onRestored();
    await ended;
  }

  /** A config that was removed by force just now counts too, since nothing tells that from a restore. */
  async #isUndone(known: Config): Promise<boolean> {
    const { client, signal } = this.#context;
    const ref = { resource: configResource(known.kind), name: known.metadata.name };
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const stored = (await client.get(ref).catch(unlessNotFound)) as Config | undefined;
        if (!stored || stored.metadata.uid !== known.metadata.uid) return !isLeaving(known);
        return isBehind(stored, known) || (isLeaving(known) && !isLeaving(stored));
      } catch (error) {
        if (!isTransient(error)) break;
        await sleep(client.clock, retryDelay(client.clock, failures, MAX_RECONNECT_MS), signal);
      }
    }
    return false;
  }
}

function isLeaving({ metadata }: Config): boolean {
  return metadata.deletionTimestamp !== undefined;
}

/** An edit after the restore can take the version past the old one, but leaves the status as old as the backup. */
function isBehind(a: Config, b: Config): boolean {
  return (
    isOlder(a.metadata.resourceVersion ?? '', b.metadata.resourceVersion ?? '') ||
    (a.metadata.generation ?? 0) < (b.metadata.generation ?? 0) ||
    statusWrittenAt(a) < statusWrittenAt(b)
  );
}

function statusWrittenAt({ metadata: { managedFields = [] } }: Config): string {
  return managedFields.find(({ manager, subresource }) => manager === FIELD_MANAGER && subresource)?.time ?? '';
}

function latestOf(configs: readonly Config[]): Config | undefined {
  const versionOf = (config: Config | undefined): string => config?.metadata.resourceVersion ?? '';
  return configs.reduce((latest, each) => (isOlder(versionOf(latest), versionOf(each)) ? each : latest), configs[0]);
}
