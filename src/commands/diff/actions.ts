import { groupKind, type StringMap } from '../../api/object.ts';
import { disposalFor } from '../../controller/decide/prune/disposal.ts';
import { isPatchEntry } from '../../controller/model/patches.ts';
import { type ConfigState, type Entry, nameOfConfig } from '../../controller/model/rows.ts';
import { secretsAround, shownRef } from '../../controller/model/secrets.ts';
import { redact } from '../../enforce/secrets.ts';
import type { Snapshot } from '../../enforce/snapshot.ts';
import { configResource, type ObjectRef } from '../../kube/resource.ts';
import { HOLDS_DATA } from '../common/data-warning.ts';
import type { Change } from '../dry-run/recording-writer.ts';
import type { FileChange } from './files.ts';
import type { Preview } from './preview.ts';
import { wavesAfter } from './waves.ts';

export type ActionVerb = Change['verb'] | 'retain' | 'prune later';

/** What would happen to one object. */
export interface PreviewAction {
  readonly verb: ActionVerb;
  /** With its names masked where they hold a Secret's value. */
  readonly ref: ObjectRef;
  /** The key of the config that does it. Undefined for what applying the files does by itself. */
  readonly config?: string | undefined;
  readonly source?: string | undefined;
  /** The source's. */
  readonly labels?: StringMap | undefined;
  readonly why?: string | undefined;
  readonly isPatch?: boolean;
  readonly losesData?: boolean;
  readonly before?: Snapshot | undefined;
  readonly after?: Snapshot | undefined;
  /** The values that its fields must not show. */
  readonly secrets?: readonly string[];
}

/** In the order in which they are shown: first the files, and then what follows from them. */
export function* actionsIn({ model, writer, files, before, deleted, relevance }: Preview): Generator<PreviewAction> {
  yield* sorted(files.changes, ({ ref }) => `${ref.resource.kind} ${ref.namespace} ${ref.name}`).map(ofFile);
  const waveOf = wavesAfter(model, before);
  const inItsWave = (action: PreviewAction, { config, source, job }: Change): PreviewAction =>
    Object.assign(action, { why: waveOf(config, source, job.entry) });
  const changes = [...byObject(writer.changes.values())].filter((all) => all.some((each) => relevance.change(each)));
  for (const all of sorted(changes, ([{ job, config }]) => `${config.key} ${job.entry.key} ${job.entry.kind.name}`))
    yield* all.length === 1 ? [inItsWave(ofChange(all[0]), all[0])] : ofSeveral(all);

  for (const { job, holds } of sorted([...writer.retentions.values()], ({ job }) => job.entry.identity)) {
    const { entry, config } = job;
    const why = `no longer rendered, but retained because it holds ${holds}; nco approve lets it go`;
    if (relevance.part(config, entry.record?.source, entry)) yield { ...about(entry, config), verb: 'retain', why };
  }
  for (const config of model.configs.all)
    for (const entry of sorted([...config.unwanted], ({ identity }) => identity))
      if (relevance.part(config, entry.record?.source, entry)) yield* laterPrune(entry, config);
  for (const config of sorted(deleted, nameOfConfig)) {
    const stays = model.configs.get(nameOfConfig(config))?.plan.keepOnDelete;
    const why = `the files lack it${stays ? '; keepOnDelete leaves its objects' : ''}`;
    yield { verb: 'delete', ref: { resource: configResource(config.kind), name: config.metadata.name }, why };
  }
}

function ofFile({ ref, before, after }: FileChange): PreviewAction {
  if (after) return { verb: before ? 'update' : 'create', ref, before, after, why: 'in the files' };
  return { verb: 'delete', ref, why: 'the files lack it', losesData: HOLDS_DATA.has(groupKind(ref.resource)) };
}

function ofChange({ job: { entry, resource }, config, source, verb, before, after }: Change): PreviewAction {
  const secrets = secretsAround(entry);
  return {
    verb,
    ref: shownRef(entry, resource, entry.live ?? before),
    config: config.key,
    source: source && secrets.length > 0 ? redact(source, secrets) : source,
    labels: config.sources.collections[0].objects.get(source ?? '')?.metadata.labels,
    isPatch: isPatchEntry(entry),
    losesData: verb === 'delete' && HOLDS_DATA.has(entry.kind.name),
    before,
    after,
    secrets,
  };
}

/** One object has an entry for each config that patches it. Each list is in the order of the first writes. */
function byObject(changes: Iterable<Change>): Iterable<[Change, ...Change[]]> {
  const lists = new Map<string, [Change, ...Change[]]>();
  for (const change of changes) {
    const { kind, key } = change.job.entry;
    lists.set(`${kind.type}/${key}`, [...(lists.get(`${kind.type}/${key}`) ?? []), change] as [Change]);
  }
  return lists.values();
}

/** What several configs do to one object may cancel out, as when one takes over another's patch. */
function ofSeveral(changes: readonly [Change, ...Change[]]): PreviewAction[] {
  const [{ before }] = changes;
  const last = changes.reduce((a, b) => (a.serial > b.serial ? a : b));
  const verbs = new Set(changes.map(({ verb }) => verb));
  const actions = changes.map(ofChange);
  const action = actions.find(({ isPatch }) => !isPatch) ?? (actions[0] as PreviewAction);
  if (!last.after) return before ? [ofChange(last)] : [];
  const isReplaced = verbs.has('delete') || verbs.has('recreate');
  const ofExisting = isReplaced ? 'recreate' : verbs.has('release') ? 'release' : 'update';
  const config = [...new Set(actions.map((each) => each.config))].sort().join(', ');
  const secrets = actions.flatMap((each) => each.secrets ?? []);
  return [
    { ...action, verb: before ? ofExisting : 'create', config, before, after: last.after, secrets, losesData: false },
  ];
}

function laterPrune(entry: Entry, config: ConfigState): PreviewAction[] {
  const { state, message } = entry.unwanted?.outcome ?? {};
  if (state !== 'prunePending' && state !== 'pruneBlocked') return [];
  const losesData = HOLDS_DATA.has(entry.kind.name) && disposalFor(entry) === 'delete';
  return [{ ...about(entry, config), verb: 'prune later', why: message, losesData }];
}

function about(entry: Entry, { key }: ConfigState): Omit<PreviewAction, 'verb'> {
  return {
    ref: shownRef(entry),
    config: key,
    source: entry.record?.source,
    isPatch: isPatchEntry(entry),
  };
}

function sorted<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ item }) => item);
}
