import equal from 'fast-deep-equal';
import { CONFIG_KINDS, LEGACY_FINALIZER } from '../../api/kinds.ts';
import { FIELD_MANAGER } from '../../api/markers.ts';
import type { Config } from '../../api/spec.ts';
import type { ConfigStatus } from '../../api/status.ts';
import type { Client, PatchOperation } from '../../kube/client.ts';
import { isOlder } from '../../kube/resource.ts';
import { configResource } from '../inputs/config-stores.ts';
import type { ConfigState } from '../state/config-state.ts';

/**
 * The only writes to a config: its status and its finalizers. Each is guarded by just what it depends on, not by the
 * resourceVersion, so someone who edits the config meanwhile causes no conflict.
 */
export class ConfigClient {
  readonly #client: Client;
  readonly #config: ConfigState;
  #answer: Config | undefined;

  constructor(client: Client, config: ConfigState) {
    this.#client = client;
    this.#config = config;
  }

  /** The config as stored, which our last write may know better than the watch. */
  get stored(): Config {
    const { object } = this.#config;
    if (!isOlder(object.metadata.resourceVersion ?? '', this.#answer?.metadata.resourceVersion ?? ''))
      this.#answer = undefined;
    return this.#answer ?? object;
  }

  get hasFinalizer(): boolean {
    const { kind, metadata } = this.stored;
    return metadata.finalizers?.includes(CONFIG_KINDS[kind].finalizer) ?? false;
  }

  async writeStatus(status: ConfigStatus): Promise<void> {
    await this.#patch([{ op: 'add', path: '/status', value: status }], '/status');
  }

  async setFinalizer(wanted: boolean): Promise<void> {
    const { kind, metadata } = this.stored;
    const { finalizer } = CONFIG_KINDS[kind];
    const next = (metadata.finalizers ?? []).filter(
      (name) => name !== LEGACY_FINALIZER && (wanted || name !== finalizer),
    );
    if (wanted && !next.includes(finalizer)) next.push(finalizer);
    if (equal(next, metadata.finalizers ?? [])) return;
    const path = '/metadata/finalizers';
    await this.#patch([
      { op: 'test', path, value: metadata.finalizers ?? null },
      { op: 'add', path, value: next },
    ]);
  }

  async #patch(operations: PatchOperation[], subresource?: string): Promise<void> {
    const { kind, metadata } = this.#config.object;
    const sameConfig: PatchOperation = { op: 'test', path: '/metadata/uid', value: metadata.uid ?? '' };
    const ref = { resource: configResource(kind), name: metadata.name };
    this.#answer = (await this.#client.jsonPatch(
      ref,
      [sameConfig, ...operations],
      { manager: FIELD_MANAGER },
      subresource,
    )) as Config;
  }
}
