import { once } from 'node:events';
import type { Logger } from 'pino';
import { FIELD_MANAGER } from '../../api/markers.ts';
import type { StringMap } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { MAX_RECONNECT_MS, retryDelay } from '../../kube/backoff.ts';
import { sleep } from '../../kube/clock.ts';
import type { Witness } from '../../kube/continuity.ts';
import { ApiError, unlessNotFound } from '../../kube/errors.ts';
import { configResource, isOlder, objectPath } from '../../kube/resource.ts';
import { outcomeOfError } from '../decide/errors.ts';
import { nameOfConfig } from '../model/rows.ts';
import type { ObserverContext } from './context.ts';

/** After this many failures, the log says that writes are held back. */
const QUIET_FAILURES = 3;
/** A server that answers, but refuses the read this often, is not waited for. Starting anew is safe whatever it has. */
const MAX_REFUSALS = 8;

type Question = () => Promise<boolean>;

/**
 * Tells a restore of etcd by the configs. Nearly all that the operator does changes a status, so a restore that undid any
 * of it has also undone the latest change to a config.
 */
export class RestoreWitness implements Witness {
  readonly #context: ObserverContext;
  readonly #log: Logger;
  readonly #onRestored: () => void;
  #noted = new Map<string | undefined, Config>();
  #lastRemoved: Config | undefined;
  #isKeyUndone: Question | undefined;

  /**
   * `onRestored` must lead to the context's signal being aborted. No write is let through before that. `isKeyUndone` is
   * asked once, after the first list, since the store was read while no watch was open.
   */
  constructor(context: ObserverContext, log: Logger, onRestored: () => void, isKeyUndone: Question) {
    this.#isKeyUndone = isKeyUndone;
    this.#log = log;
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
    const answers = [...this.#noted.values()].map((config) =>
      this.#insist(() => this.#isUndone(config), { config: nameOfConfig(config) }),
    );
    if (this.#isKeyUndone) answers.push(this.#insist(this.#isKeyUndone, { secret: 'nco-key-seal' }));
    this.#noted = new Map();
    this.#isKeyUndone = undefined;
    if (!(await Promise.all(answers)).includes(true) || signal.aborted) return;
    const ended = once(signal, 'abort');
    this.#log.warn('etcd may have been restored, so the operator forgets what it knew and starts anew');
    this.#onRestored();
    await ended;
  }

  /** A config that was removed by force just now counts too, since nothing tells that from a restore. */
  async #isUndone(known: Config): Promise<boolean> {
    const { client, signal } = this.#context;
    const path = objectPath({ resource: configResource(known.kind), name: known.metadata.name });
    const stored = await client.json<Config>({ verb: 'get', path, signal }).catch(unlessNotFound);
    if (!stored || stored.metadata.uid !== known.metadata.uid) return !isLeaving(known);
    return isBehind(stored, known) || (isLeaving(known) && !isLeaving(stored));
  }

  async #insist(isUndone: Question, subject: StringMap): Promise<boolean> {
    const { client, signal } = this.#context;
    for (let failures = 1, refusals = 0; !signal.aborted && refusals < MAX_REFUSALS; failures++) {
      try {
        return await isUndone();
      } catch (error) {
        if (error instanceof ApiError) refusals++;
        if (failures === QUIET_FAILURES) {
          const fields = { ...subject, problem: outcomeOfError(error).message };
          this.#log.warn(fields, 'nothing is written until this has been read, since etcd may have been restored');
        }
        await sleep(client.clock, retryDelay(client.clock, failures, MAX_RECONNECT_MS), signal);
      }
    }
    return true;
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
