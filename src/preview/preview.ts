import { InputError } from '../api/errors.ts';
import type { SourceKind } from '../api/kinds.ts';
import { groupKind, type TypeName } from '../api/object.ts';
import type { Config } from '../api/spec.ts';
import { Engine } from '../controller/engine.ts';
import { ConfigStores, configResource } from '../controller/inputs/config-stores.ts';
import { SOURCE_RESOURCES } from '../controller/inputs/sources.ts';
import type { Observer } from '../controller/reconcile/observer.ts';
import { explain } from '../controller/report/explain.ts';
import { type Summary, summarise } from '../controller/report/summary.ts';
import { type ConfigState, configKey } from '../controller/state/config-state.ts';
import { pause } from '../kube/backoff.ts';
import type { Client } from '../kube/client.ts';
import type { Store } from '../kube/store.ts';
import type { Scope } from '../select/scope.ts';
import type { Engines } from '../template/contract.ts';
import { type Change, RecordingWriter } from './recording-writer.ts';

export interface PreviewOptions {
  readonly client: Client;
  readonly engines: Engines;
  readonly scope: Scope;
  readonly signal: AbortSignal;
}

export interface Preview {
  readonly changes: readonly Change[];
  readonly configs: readonly { readonly config: ConfigState; readonly summary: Summary }[];
}

const SILENT: Observer = {
  changed: () => {},
  acted: () => {},
  renderFailed: () => {},
  clearance: () => undefined,
  isUpToDate: async () => true,
};

/**
 * Runs the operator's own engine until it rests, with a writer that only records. The given configs stand in for
 * the cluster's of the same name; the cluster's others take part, since they may share objects or follow on.
 */
export async function preview(given: readonly Config[], options: PreviewOptions): Promise<Preview> {
  const { client, signal } = options;
  const stored = await storedConfigs(client, signal, given.length === 0);
  const writer = new RecordingWriter(client);
  const engine = new Engine({ ...options, writer, observer: SILENT, concurrency: 16, configsKnown: () => true });
  const sourceStore = (type: TypeName): Store | undefined => {
    const kind = (Object.keys(SOURCE_RESOURCES) as SourceKind[]).find(
      (name) => groupKind(SOURCE_RESOURCES[name][0]) === groupKind(type),
    );
    return kind && engine.sources.store(kind);
  };
  const affected = new Set<string>();
  writer.onWritten = (object) => sourceStore(object)?.put(object);

  const keyOf = ({ kind, metadata }: Config): string => configKey(kind, metadata.name);
  const all = new Map(stored.map((config) => [keyOf(config), config]));
  for (const config of given)
    all.set(keyOf(config), { ...(all.get(keyOf(config)) ?? { ...config, status: undefined }), spec: config.spec });
  const states = [...all.values()].map((config) => engine.setConfig(config));
  for (const state of states.filter(({ phase }) => phase === 'leaving')) {
    if ((await engine.guard.check(configResource(state.object.kind))).present) engine.pruneConfig(state);
  }

  const shown = new Set(
    states.filter(({ key }) => given.length === 0 || given.some((config) => keyOf(config) === key)),
  );

  // Deleting a source ends what other configs render for it, and that may delete further sources.
  const removed = new Set<Change>();
  for (let count = -1; count < removed.size; ) {
    count = removed.size;
    do await pause(25, signal);
    while (!engine.idle);
    for (const change of writer.changes.values()) {
      const { ref, config } = change.job;
      if (shown.has(config)) affected.add(`${ref.resource.kind}/${ref.name}`);
      if (change.verb !== 'delete' || removed.has(change) || !sourceStore(ref.resource)) continue;
      removed.add(change);
      sourceStore(ref.resource)?.remove(ref.name);
    }
  }

  const followsOn = ({ entry, config }: Change['job']): boolean =>
    entry.claims.some(({ pair }) => shown.has(pair.config) || affected.has(`${config.sourceKind}/${pair.source}`)) ||
    affected.has(`Namespace/${entry.namespace}`);
  return {
    changes: [...writer.changes.values()].filter(({ job }) => shown.has(job.config) || followsOn(job)),
    configs: [...shown].map((config) => ({ config, summary: summarise(engine, config) })),
  };
}

async function storedConfigs(client: Client, signal: AbortSignal, required: boolean): Promise<Config[]> {
  const configs: Config[] = [];
  const listed = new AbortController();
  const listener = {
    changed: (config: Config) => configs.push(config),
    removed: (): void => {},
    stateChanged: (): void => {},
  };
  const stores = new ConfigStores(client, listener, listed.signal);
  while (stores.starting) await pause(10, signal);
  listed.abort();
  if (stores.failure) throw new InputError(`cannot read the cluster's configs: ${explain(stores.failure).message}`);
  if (required && !stores.loaded) throw new InputError('the cluster has no config CRDs; name config files with -f');
  return configs;
}
