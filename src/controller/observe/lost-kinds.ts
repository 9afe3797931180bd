import { MANAGED_LABEL, RECORD_ANNOTATION } from '../../api/markers.ts';
import type { ConfigSpec } from '../../api/spec.ts';
import type { KindInUse } from '../../api/status.ts';
import { patchMarker } from '../../enforce/patch/record.ts';
import { retryDelay } from '../../kube/backoff.ts';
import { sleep } from '../../kube/clock.ts';
import { hasCode, NotServedError } from '../../kube/errors.ts';
import { surveyTemplate } from '../../template/survey.ts';
import { tableName } from '../model/kinds.ts';
import type { Plan } from '../model/plan.ts';
import type { ConfigState } from '../model/rows.ts';
import type { ObserverContext } from './context.ts';

/**
 * The search waits this long. By then a config has claimed the kinds that it still renders, and those need no search.
 */
const SETTLE_MS = 5000;
/** An API that is down must not keep a deleted config for good, when nothing says that it has objects there. */
const MAX_FAILURES_WHILE_PRUNING = 6;

/** The kinds that each config used in this process's previous term, by the config's key. */
export type FormerKinds = ReadonlyMap<string, readonly KindInUse[]>;

/**
 * A config's status lists the kinds that it has written. Restoring the config loses that list, and the objects of a
 * kind that no source renders any more would then never be pruned. So the other kinds of each spec are searched once,
 * and those that it used before a restore of etcd ended the term.
 */
export function findLostKinds(context: ObserverContext, former?: FormerKinds): void {
  const searched = new WeakMap<ConfigState, Plan>();
  const hurried = new WeakSet<ConfigState>();
  context.model.events.on('config', (config) => {
    const before = searched.get(config);
    // A deleted config waits for the search, so that begins at once.
    const isUrgent = config.life === 'pruning' && config.mayLackKinds && !hurried.has(config);
    if (before === config.plan && !isUrgent) return;
    if (isUrgent) hurried.add(config);
    searched.set(config, config.plan);
    if (!before) context.model.configs.setMayLackKinds(config, true);
    void searchAll(context, config, former?.get(config.key) ?? []);
  });
}

async function searchAll(context: ObserverContext, config: ConfigState, former: readonly KindInUse[]): Promise<void> {
  const { model, client, signal } = context;
  const { plan, life } = config;
  const isCurrent = (): boolean => model.configs.has(config) && config.life === life && config.plan === plan;
  if (life !== 'active' && life !== 'pruning') return;
  await sleep(client.clock, life === 'active' ? SETTLE_MS : 0, signal);
  for (let failures = 1; !signal.aborted && isCurrent(); failures++) {
    try {
      for (const type of [...kindsSpeltOut(config.plan.spec), ...former]) await search(context, config, type);
    } catch {
      if (life === 'active' || failures < MAX_FAILURES_WHILE_PRUNING) {
        await sleep(client.clock, retryDelay(client.clock, failures), signal);
        continue;
      }
    }
    if (config.mayLackKinds) model.configs.setMayLackKinds(config, false);
    return;
  }
}

export function kindsSpeltOut(spec: ConfigSpec): Iterable<KindInUse> {
  const types = (spec.templates ?? []).flatMap(({ mode, objectTemplate: text }) =>
    surveyTemplate(spec.templateEngine ?? 'Go', mode === 'Audit' ? '' : text).objects.flatMap(({ apiVersions, kind }) =>
      apiVersions.map((apiVersion): KindInUse => ({ apiVersion, kind, ...(mode === 'Patch' && { patched: true }) })),
    ),
  );
  return new Map(types.map((type) => [tableName(type, ''), type])).values();
}

async function search(context: ObserverContext, config: ConfigState, type: KindInUse): Promise<void> {
  const { model } = context;
  if (config.kinds.has(tableName(type, config.key))) return;
  try {
    if (!(await hasObjects(context, config.key, type)) || !model.configs.has(config)) return;
  } catch (error) {
    // The operator cannot have managed objects of a kind that is not served or that it may not list.
    if (error instanceof NotServedError || hasCode(error, 403, 404, 405)) return;
    throw error;
  }
  model.kinds.of(type, config.key);
  model.configs.useKind(config, type);
}

async function hasObjects(
  { model, client, discovery, signal }: ObserverContext,
  key: string,
  type: KindInUse,
): Promise<boolean> {
  // The watch of a kind that another config uses finds this one's objects too.
  if (model.kinds.get(tableName(type, key))) return false;
  const resource = await discovery.resolve(type);
  const [label, annotation] = type.patched ? [patchMarker(key), patchMarker(key)] : [MANAGED_LABEL, RECORD_ANNOTATION];
  const { namespaces } = model.settings.scope;
  let found = false;
  for (const namespace of resource.namespaced && namespaces.length > 0 ? namespaces : [undefined]) {
    await client.list(
      resource,
      { namespace, labelSelector: `${label}=true`, metadataOnly: true, signal },
      ({ metadata }) => {
        found ||= metadata.annotations?.[annotation]?.includes(JSON.stringify(key)) ?? false;
      },
    );
  }
  return found;
}
