import { FIELD_MANAGER } from '../../api/markers.ts';
import type { Config } from '../../api/spec.ts';
import type { ConfigStatus } from '../../api/status.ts';
import { retryDelay } from '../../kube/backoff.ts';
import type { Client, PatchOperation } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { configResource } from '../../kube/resource.ts';
import { outcomeOfError } from '../decide/errors.ts';
import type { Model } from '../model/model.ts';
import type { ConfigState } from '../model/rows.ts';

/** A write that fails because the config changed or went is retried in silence this many times in a row. */
const QUIET_RACES = 3;
const MAX_RETRY_MS = 5000;

/** A restore of etcd can bring back a kind with its objects. Once overwritten, nothing would say to look for them. */
function sameKinds({ status }: Config): PatchOperation {
  return { op: 'test', path: status ? '/status/managedKinds' : '/status', value: status?.managedKinds ?? null };
}

/**
 * The only writes to a config: its status and its finalizers. Each is guarded by just what it depends on, not by the
 * resourceVersion, so someone who edits the config meanwhile causes no conflict.
 */
export class ConfigClient {
  readonly #model: Model;
  readonly #client: Client;
  readonly #onFieldDropped: () => void;
  readonly #failures = { status: new WeakMap<ConfigState, number>(), life: new WeakMap<ConfigState, number>() };

  constructor(model: Model, client: Client, onFieldDropped: () => void) {
    this.#model = model;
    this.#client = client;
    this.#onFieldDropped = onFieldDropped;
  }

  /** Gives how long to wait before another try, or undefined on success. */
  async writeStatus(config: ConfigState, status: ConfigStatus): Promise<number | undefined> {
    const retryMs = await this.#patch(config, 'status', [
      sameKinds(config.object),
      { op: 'add', path: '/status', value: status },
    ]);
    if (retryMs !== undefined) return retryMs;
    // The server has dropped a field of the status, so someone may have put an older CRD back.
    if (Object.keys(status).some((field) => !(field in (config.object.status ?? {})))) this.#onFieldDropped();
    this.keepStatus(config, status);
    return undefined;
  }

  /** Notes that the cluster has this status. Objects of the kinds that it lists may then be written. */
  keepStatus(config: ConfigState, { managedKinds = [] }: ConfigStatus): void {
    this.#model.configs.setFailure(config, 'status', undefined);
    this.#model.configs.recorded(config, managedKinds);
  }

  setFinalizers(config: ConfigState, finalizers: readonly string[]): Promise<number | undefined> {
    const path = '/metadata/finalizers';
    return this.#patch(config, 'life', [
      { op: 'test', path, value: config.object.metadata.finalizers ?? null },
      { op: 'add', path, value: [...finalizers] },
    ]);
  }

  async #patch(config: ConfigState, of: 'status' | 'life', operations: PatchOperation[]): Promise<number | undefined> {
    const { configs } = this.#model;
    const sameConfig: PatchOperation = { op: 'test', path: '/metadata/uid', value: config.object.metadata.uid ?? '' };
    const ref = { resource: configResource(config.kind), name: config.name };
    const sentAt = this.#client.clock.elapsed();
    try {
      const answer = await this.#client.jsonPatch(
        ref,
        [sameConfig, ...operations],
        { manager: FIELD_MANAGER },
        of === 'status' ? '/status' : '',
      );
      this.#failures[of].delete(config);
      if (configs.isListedSince(config, sentAt)) return retryDelay(this.#client.clock, 1, MAX_RETRY_MS);
      configs.answered(config, answer as Config);
      configs.setFailure(config, of, undefined);
      return undefined;
    } catch (error) {
      const failures = (this.#failures[of].get(config) ?? 0) + 1;
      this.#failures[of].set(config, failures);
      const outcome = outcomeOfError(error);
      if (!hasCode(error, 404, 409, 422) || failures > QUIET_RACES)
        configs.setFailure(config, of, { ...outcome, message: `cannot write to the config: ${outcome.message}` });
      if (hasCode(error, 422) && failures > QUIET_RACES) await this.#readAgain(config);
      return retryDelay(this.#client.clock, failures, MAX_RETRY_MS);
    }
  }

  /** A guard that keeps failing shows that the watch is behind. A deletion is still left for the watch to show. */
  async #readAgain(config: ConfigState): Promise<void> {
    const { configs } = this.#model;
    const began = this.#client.clock.elapsed();
    const ref = { resource: configResource(config.kind), name: config.name };
    const object = await this.#client.get(ref).catch(() => undefined);
    if (!object || !configs.has(config) || configs.isListedSince(config, began)) return;
    const { uid, deletionTimestamp } = object.metadata;
    if (uid === config.object.metadata.uid && !deletionTimestamp) configs.listed(object as Config, began);
  }
}
