import { InputError } from '../../api/errors.ts';
import { MANAGED_LABEL } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { Model } from '../../controller/model/model.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { andMore } from '../../controller/report/remarks.ts';
import { NAMESPACES } from '../../kube/resource.ts';
import type { Cluster } from '../common/cluster.ts';
import { storedConfigs } from '../dry-run/controller.ts';
import { recall } from '../dry-run/memory.ts';
import { Files } from './files.ts';
import type { FileTree, Preview, PreviewSettings } from './preview.ts';
import { asDeleted, configAsApplied, Rehearsal } from './rehearsal.ts';
import { EVERYTHING, followersOf } from './relevance.ts';
import { Sandbox } from './sandbox.ts';

const MAX_NAMED = 3;

/**
 * What would happen if the tree were applied to the cluster, or without a tree what the operator has yet to do. The
 * cluster's other configs take part, since they may share objects or follow on. With `prune` they count as deleted.
 */
export async function againstCluster(
  tree: FileTree | undefined,
  { client, signal, namespace }: Cluster,
  { prune, ...settings }: PreviewSettings & { readonly prune: boolean },
): Promise<Preview> {
  const stored = await storedConfigs(client);
  if (!stored && !tree) throw new InputError('the cluster has no config CRDs; name config files with -f');
  const given = new Map(tree?.configs.map((config) => [nameOfConfig(config), config]));
  const lacking = (stored ?? []).filter((config) => tree && !given.has(nameOfConfig(config)) && comesFromFiles(config));
  const deleted = prune ? lacking : [];

  const model = new Model(settings, client.clock);
  await recall(model, client, stored ?? []);
  const sandbox = new Sandbox(client, signal);
  const files = new Files(sandbox, namespace, settings.onProgress);
  await files.apply(tree?.objects ?? []);
  const rehearsal = new Rehearsal(configsAfter(stored ?? [], given, deleted), { model, sandbox, signal, ...settings });
  await rehearsal.atOnce(async () => {});
  await rehearsal.settle();

  const { writer } = rehearsal;
  const named = [...given.keys(), ...deleted.map(nameOfConfig)];
  const relevance = tree ? followersOf(named, files, writer) : EVERYTHING;
  const hasChanges = [...writer.changes.values()].some((change) => relevance.change(change));
  const lacksKey = hasChanges && !model.seals.hasKey && stored?.some(({ status }) => status?.operatorNamespace);
  const notes = [
    !prune && given.size > 0 && lacking.length > 0 && noteOnLacking(lacking.map(nameOfConfig).sort()),
    await noteOnHomeless(sandbox, files),
    prune && noteOnStaying(model, files),
    rehearsal.hasOverlooked &&
      hasChanges &&
      'you may not list all that would go with a deleted object, so the operator may find data, and retain one',
    sandbox.lacksRights && 'you may not write these objects, so they were compared without dry runs',
    sandbox.transport.readAsUser && "you may not act as a config's serviceAccount, so its reads used your own rights",
    lacksKey && "you may not read the operator's key, so each object's record was believed unchecked",
  ].filter((note) => typeof note === 'string');
  return {
    model,
    writer,
    files,
    before: stored ?? [],
    deleted,
    notes,
    relevance,
  };
}

function configsAfter(
  stored: readonly Config[],
  given: ReadonlyMap<string, Config>,
  deleted: readonly Config[],
): Config[] {
  const all = new Map<string, Config | undefined>(stored.map((config) => [nameOfConfig(config), config]));
  for (const [key, config] of given) all.set(key, configAsApplied(config, all.get(key)));
  for (const config of deleted) all.set(nameOfConfig(config), asDeleted(config));
  return [...all.values()].filter((config) => config !== undefined);
}

/**
 * Whether the cluster's object would be expected in the files. One that a config renders, or that is being deleted, is
 * not.
 */
function comesFromFiles({ metadata }: Pick<KubeObject, 'metadata'>): boolean {
  return !metadata.deletionTimestamp && metadata.labels?.[MANAGED_LABEL] !== 'true';
}

function noteOnLacking(keys: readonly string[]): string {
  const names = [...keys.slice(0, MAX_NAMED), ...(keys.length > MAX_NAMED ? ['...'] : [])].join(', ');
  const [counted, them] = keys.length === 1 ? ['1 config', 'it'] : [`${keys.length} configs`, 'them'];
  return `the cluster has ${counted} that the files lack (${names}); --prune shows what deleting ${them} would do`;
}

/** Only the deployer knows which of the cluster's sources came from a file that has since been deleted. */
function noteOnStaying({ configs }: Model, files: Files): string | undefined {
  const names = configs.all.flatMap(({ pairs, sources }) => {
    const [{ objects, resource }] = sources.collections;
    const selected = files.holdsKind(resource) ? [...pairs.keys()] : [];
    return selected.flatMap((key) => {
      const source = objects.get(key);
      return source && comesFromFiles(source) && !files.holds(resource, source) ? `${resource.kind} ${key}` : [];
    });
  });
  const lacking = [...new Set(names)].sort();
  if (lacking.length === 0) return undefined;
  return (
    `the files also lack the source ${lacking[0]}${andMore(lacking.length)}, which --prune does not count as deleted; ` +
    '--base shows what deleting a source would do'
  );
}

/** Asked at the end, since a config may make the namespace. */
async function noteOnHomeless(sandbox: Sandbox, { changes }: Files): Promise<string | undefined> {
  const homes = new Set(changes.flatMap(({ ref, before }) => (before ? [] : (ref.namespace ?? []))));
  const missing: string[] = [];
  // If the user may not read Namespaces, the configs' errors say so.
  for (const name of homes)
    if (!(await sandbox.get({ resource: NAMESPACES, name }).catch(() => true))) missing.push(name);
  return missing.length > 0
    ? `nothing makes these namespaces, which the files need: ${missing.sort().join(', ')}`
    : undefined;
}
