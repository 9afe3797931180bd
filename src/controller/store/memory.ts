import type { Logger } from 'pino';
import type { Config } from '../../api/spec.ts';
import { retryDelay } from '../../kube/backoff.ts';
import type { Client } from '../../kube/client.ts';
import { every, sleep } from '../../kube/clock.ts';
import { outcomeOfError } from '../decide/errors.ts';
import type { Model } from '../model/model.ts';
import { forEachConfig } from '../observe/config-list.ts';
import type { ObserverContext } from '../observe/context.ts';
import { CarriedStore, type StoredCarried } from './carried-store.ts';
import { InstallError } from './install.ts';
import { KeyStore } from './key.ts';
import { loadFormat1, OnceStore } from './once-store.ts';
import { OnceSweeper } from './once-sweeper.ts';
import { RolloutStore } from './rollout-store.ts';
import { Store } from './store.ts';
import { TrustStore } from './trust.ts';

const SWEEP_MS = 10 * 60_000;
const CHECK_MS = 60_000;
const MAX_RETRY_MS = 30_000;

/** The model's part that outlasts a process: the key, what is trusted, what Once has made, recreates and rollouts. */
export class Memory {
  readonly once: OnceStore;
  readonly carried: CarriedStore;
  readonly rollouts: RolloutStore;
  readonly #model: Model;
  readonly #client: Client;
  readonly #key: KeyStore;
  readonly #trust: TrustStore;

  constructor(model: Model, client: Client, namespace: string) {
    const store = new Store(client, namespace);
    this.#model = model;
    this.#client = client;
    this.#key = new KeyStore(store);
    this.#trust = new TrustStore(store, model.seals);
    this.once = new OnceStore(store, model.once);
    this.carried = new CarriedStore(store);
    this.rollouts = new RolloutStore(store);
  }

  /**
   * Loads the store for the operator, and makes the key if there is none. Gives the recreates that an earlier process
   * left unfinished.
   */
  async open(onDamaged: (name: string) => void): Promise<StoredCarried[]> {
    const [key, rollouts] = await Promise.all([
      this.#key.read(),
      this.rollouts.read(onDamaged),
      this.once.load(onDamaged),
    ]);
    this.#model.rollouts.load(rollouts);
    this.#model.seals.useKey(key ?? (await this.#key.create(() => this.#setUp())));
    const [carried] = await Promise.all([this.carried.read(onDamaged), this.#trust.load(onDamaged)]);
    return carried;
  }

  /** Whether the key that `open` found or made is no longer the stored one. */
  async isKeyUndone(): Promise<boolean> {
    try {
      return (await this.#key.stored()) !== 'own';
    } catch (error) {
      if (error instanceof InstallError) return true;
      throw error;
    }
  }

  /** Loads the store for a command, without writing. Gives false if there is no key. */
  async read(): Promise<boolean> {
    const key = await this.#key.read();
    if (!key) return false;
    await Promise.all([this.once.load(() => {}), this.#trust.load(() => {})]);
    this.#model.seals.useKey(key);
    return true;
  }

  /** Keeps the store up to date and small, until the signal aborts. Calls `onUndone` if it has to be opened anew. */
  async maintain({ client, discovery, signal }: ObserverContext, log: Logger, onUndone: () => void): Promise<void> {
    const { clock } = client;
    const sweeper = new OnceSweeper(this.#model, client);
    this.once.follow(clock, signal);
    every(clock, SWEEP_MS, signal, () => void sweeper.sweep());
    every(clock, CHECK_MS, signal, () => void this.putBackIfLost(log, onUndone));

    const lister = { client, discovery, namespaces: this.#model.settings.scope.namespaces };
    for (let failures = 1; !signal.aborted; failures++) {
      const failure = await this.#trust.review(lister, 'unlisted');
      if (failure === undefined) break;
      if (failures === 3) log.warn({ problem: outcomeOfError(failure).message }, 'cannot list the records to seal');
      await sleep(clock, retryDelay(clock, failures, MAX_RETRY_MS), signal);
    }
    // The next review waits until nearly all trusted records have been sealed.
    await sleep(clock, SWEEP_MS, signal);
    if (!signal.aborted) await this.#trust.review(lister, 'all');
  }

  /**
   * Writes the store again if its key has been deleted, since this process then has the only copy. The key goes last, so
   * that a failure midway is tried again. Never rejects.
   */
  async putBackIfLost(log: Logger, onUndone?: () => void): Promise<void> {
    const stored = await this.#key.stored().catch(() => undefined);
    if (stored === 'other') {
      log.warn('the stored key is no longer the one in use, so the store is opened again');
      return onUndone?.();
    }
    if (stored !== 'none') return;
    try {
      await this.once.saveAll();
      await this.#trust.saveAll();
      await this.#key.putBack();
      log.warn("the operator's key had been deleted, and its store has been written again");
    } catch (error) {
      const problem = outcomeOfError(error).message;
      log.error(
        { problem },
        "the operator's key has been deleted, and is lost if this process ends before it is stored",
      );
    }
  }

  async #setUp(): Promise<void> {
    const configs: Config[] = [];
    await forEachConfig(this.#client, (config) => configs.push(config));
    loadFormat1(this.#model.once, configs);
    await this.once.save();
    await this.#trust.begin(configs, { client: this.#client, namespaces: this.#model.settings.scope.namespaces });
  }
}
