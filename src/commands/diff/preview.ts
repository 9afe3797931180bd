import { InputError } from '../../api/errors.ts';
import { CONFIG_KINDS } from '../../api/kinds.ts';
import { MANAGED_LABEL } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { isLegacyRbac } from '../../api/stored-type.ts';
import { Model } from '../../controller/model/model.ts';
import type { PlanSettings } from '../../controller/model/plan.ts';
import { type ConfigState, type Entry, nameOfConfig } from '../../controller/model/rows.ts';
import { type Summary, summarise } from '../../controller/report/summary.ts';
import type { Client } from '../../kube/client.ts';
import { sleep } from '../../kube/clock.ts';
import { sourceKey } from '../../select/source.ts';
import { pretendingController, storedConfigs } from '../dry-run/controller.ts';
import { recall } from '../dry-run/memory.ts';
import type { Retention } from '../dry-run/recording-writer.ts';
import { type Change, RecordingWriter } from '../dry-run/recording-writer.ts';

export interface PreviewOptions extends PlanSettings {
  /** It must refuse any write but a dry run: see `refuseRealWrites`. */
  readonly client: Client;
  readonly signal: AbortSignal;
  /** The cluster's configs that are not among those given count as deleted. */
  readonly prune: boolean;
  readonly onProgress: (text: string) => void;
}

export interface Preview {
  readonly changes: readonly Change[];
  readonly retentions: readonly Retention[];
  readonly configs: readonly { readonly config: ConfigState; readonly summary: Summary }[];
  /** The keys of the cluster's configs that are not among those given, and whether they count as deleted. */
  readonly lacking: { readonly keys: readonly string[]; readonly deleted: boolean };
}

/**
 * Runs the operator's own controller until it rests, with a writer that only records. The given configs stand in for
 * the cluster's of the same name; the cluster's others take part, since they may share objects or follow on.
 */
export async function preview(given: readonly Config[], options: PreviewOptions): Promise<Preview> {
  const { client, signal, prune } = options;
  const stored = await storedConfigs(client);
  if (!stored && given.length === 0) throw new InputError('the cluster has no config CRDs; name config files with -f');
  const all = new Map(stored?.map((config) => [nameOfConfig(config), config]));
  const wanted = new Set(given.length > 0 ? given.map(nameOfConfig) : all.keys());
  const lacking = [...all.values()].filter((config) => !wanted.has(nameOfConfig(config)) && comesFromFiles(config));
  for (const config of given)
    all.set(nameOfConfig(config), {
      ...(all.get(nameOfConfig(config)) ?? { ...config, status: undefined }),
      spec: config.spec,
    });
  const deletionTimestamp = new Date(client.clock.now()).toISOString();
  for (const config of prune ? lacking : []) {
    // Without the finalizer it goes at once, and nothing is pruned.
    if (!config.metadata.finalizers?.includes(CONFIG_KINDS[config.kind].finalizer)) all.delete(nameOfConfig(config));
    else all.set(nameOfConfig(config), { ...config, metadata: { ...config.metadata, deletionTimestamp } });
    wanted.add(nameOfConfig(config));
  }

  const model = new Model(options, client.clock);
  await recall(model, client, stored ?? []);
  const writer = new RecordingWriter(client, (entry, object) => pretendSource(model, entry, object));
  const controller = pretendingController(all.values(), { model, client, writer, signal });
  const shown = new Set(model.configs.all.filter(({ key }) => wanted.has(key)));
  do {
    const { render = 0, enforce = 0 } = controller.queueDepths;
    options.onProgress(`${render} left to render, ${enforce} to compare, ${writer.changes.size} changes so far`);
    await sleep(client.clock, 25, signal);
  } while (!controller.idle);

  const changes = [...writer.changes.values()];
  const affected = new Set(
    changes.flatMap(({ config, job }) => (shown.has(config) ? `${job.entry.kind.type}/${sourceKey(job.entry)}` : [])),
  );
  const followsOn = ({ job: { entry }, config }: Change): boolean =>
    entry.claims.some(({ pair }) => shown.has(pair.config) || affected.has(`${config.sources.type}/${pair.source}`)) ||
    affected.has(`Namespace/${entry.namespace}`);
  return {
    changes: changes.filter((change) => shown.has(change.config) || followsOn(change)),
    retentions: [...writer.retentions.values()].filter(({ job }) => shown.has(job.config) && job.entry.unwanted),
    configs: [...shown].map((config) => ({ config, summary: summarise(model, config) })),
    lacking: { keys: lacking.map(nameOfConfig).sort(), deleted: prune },
  };
}

/**
 * Whether the cluster's config would be expected in the files. One that another config renders, or that is being
 * deleted, is not.
 */
function comesFromFiles({ metadata }: Config): boolean {
  return !metadata.deletionTimestamp && metadata.labels?.[MANAGED_LABEL] !== 'true';
}

/** An object that would be written or deleted may be a source, or a namespace that others wait for. */
function pretendSource({ sources }: Model, entry: Entry, object: KubeObject | undefined): void {
  for (const set of sources.ofType(entry.kind.type)) {
    const [collection] = set.collections;
    // OpenShift's legacy kinds show the object in another shape.
    if (!object || !isLegacyRbac(collection.resource)) sources.put(set, collection, sourceKey(entry), object);
  }
}
