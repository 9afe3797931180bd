import { isDeepStrictEqual } from 'node:util';
import { MANAGED_LABEL, RECORD_ANNOTATION } from '../../../../src/api/markers.ts';
import type { Manifest } from '../../../support/manifests.ts';
import { conditionOf, type Status, statusKey } from '../../../support/waits.ts';
import { GARBLED_RECORD, type Tenant } from './tenant.ts';
import { configManifest, sourceManifest, type World, wanted } from './world.ts';

type Strings = Record<string, string | undefined>;

export function homeOf(namespace: string | undefined, name = ''): string | undefined {
  return (namespace ?? name).split('-')[0];
}

/** How one seed's part of the cluster differs from what `nco render` printed, beyond what the tenant is entitled to. */
export function differences(world: World, tenant: Tenant, rendered: Manifest[], cluster: Manifest[]): string[] {
  const { home } = world;
  const within = (objects: Manifest[]): Map<string, Manifest> =>
    byKey(objects.filter(({ metadata }) => homeOf(metadata.namespace, metadata.name) === home));
  const [expected, live] = [within(rendered), within(cluster)];
  const configs = byKey(world.configs.map((config) => configManifest(home, config)));
  const sources = byKey(world.sources.map((source) => sourceManifest(home, source)));

  const problemOf = (key: string): string | undefined => {
    const [object, desired] = [live.get(key), expected.get(key)];
    if (!object) return 'is missing';
    if (object.metadata.deletionTimestamp) return 'is still terminating';
    if (tenant.extended.has(object.metadata.uid) && !(object.data as Strings).tenant) return "lost the tenant's field";
    if (configs.has(key)) return unready(object);
    if (desired) return mismatch(desired, object, tenant);
    return sources.has(key) || object.metadata.name === home ? undefined : leftover(object, tenant);
  };
  const problems = [...new Set([...expected.keys(), ...configs.keys(), ...live.keys()])].flatMap((key) => {
    const problem = problemOf(key);
    return problem ? [`${key} ${problem}: ${JSON.stringify(live.get(key))}`] : [];
  });
  if (!isDeepStrictEqual(new Set(expected.keys()), new Set(wanted(world).keys()))) {
    problems.push(`nco render printed ${[...expected.keys()]}, not ${[...wanted(world).keys()]}`);
  }
  return [...problems, ...losses(world, tenant, live)];
}

function byKey(objects: Manifest[]): Map<string, Manifest> {
  return new Map(objects.map((object) => [statusKey(object), object]));
}

function markersOf({ metadata }: Manifest): { label?: string; record?: string } {
  const { labels = {}, annotations = {} } = metadata as { labels?: Strings; annotations?: Strings };
  return { label: labels[MANAGED_LABEL], record: annotations[RECORD_ANNOTATION] };
}

function isMarked(object: Manifest): boolean {
  const { label, record } = markersOf(object);
  return label === 'true' && record !== undefined && record !== GARBLED_RECORD;
}

function unready(config: Manifest): string | undefined {
  const ready = conditionOf((config.status as Status | undefined)?.conditions);
  return ready?.status === 'True' && ready.observedGeneration === config.metadata.generation
    ? undefined
    : 'is not Ready';
}

function mismatch(desired: Manifest, live: Manifest, tenant: Tenant): string | undefined {
  if (!isMarked(live)) return 'lacks its markers';
  // Without its record, or when the tenant made it, old keys and label values are not the operator's to remove.
  const isPristine = !tenant.made.has(live.metadata.uid) && !tenant.unmarked.has(live.metadata.uid);
  const view = ({ data, spec, subjects, roleRef, metadata }: Manifest): object => {
    const isCompared = ([key]: [string, unknown]): boolean =>
      isPristine ? key !== 'tenant' : Object.hasOwn(desired.data ?? {}, key);
    const { [MANAGED_LABEL]: _, 'kubernetes.io/metadata.name': __, ...labels } = (metadata.labels ?? {}) as Strings;
    return {
      data: Object.fromEntries(Object.entries(data ?? {}).filter(isCompared)),
      ingress: (spec as { ingress?: unknown } | undefined)?.ingress,
      labels: isPristine && labels,
      subjects,
      roleRef,
    };
  };
  return isDeepStrictEqual(view(live), view(desired)) ? undefined : `differs from ${JSON.stringify(view(desired))}`;
}

function leftover(object: Manifest, { copies, unmarked, made }: Tenant): string | undefined {
  const { uid } = object.metadata;
  if (copies.has(uid) || (unmarked.has(uid) && !isMarked(object))) return undefined;
  if (!made.has(uid)) return 'was not pruned';
  const { label, record } = markersOf(object);
  return label || record ? 'was not released' : undefined;
}

/** What the tenant made must survive, but for an adopted binding and what goes with its namespace. */
function losses({ home, sources }: World, { made, copies }: Tenant, live: Map<string, Manifest>): string[] {
  const lasting = [home, ...sources.map(({ name }) => name)];
  return [...made]
    .filter(([uid, { kind }]) => kind !== 'RoleBinding' || copies.has(uid))
    .filter(([, { metadata }]) => lasting.includes(metadata.namespace ?? ''))
    .filter(([uid, object]) => live.get(statusKey(object))?.metadata.uid !== uid)
    .map(([, object]) => `${statusKey(object)}, which the tenant made, was deleted`);
}
