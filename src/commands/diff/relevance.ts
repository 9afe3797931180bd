import { API_GROUP } from '../../api/kinds.ts';
import { groupKind } from '../../api/object.ts';
import type { ConfigState, Entry } from '../../controller/model/rows.ts';
import { LookupReading } from '../../controller/observe/lookup-reading.ts';
import { recordOf } from '../../enforce/records/record.ts';
import { homeOf, parseSourceKey, sourceKey } from '../../select/source.ts';
import type { Change, RecordingWriter } from '../dry-run/recording-writer.ts';
import type { Files } from './files.ts';

/** Tells what follows from the files from what the cluster's other configs have yet to do anyway. */
export interface Relevance {
  /** All that the config does. */
  config(config: ConfigState): boolean;
  /** What it does for this source, or to this object. */
  part(config: ConfigState, source: string | undefined, entry?: Entry): boolean;
  change(change: Change): boolean;
}

export const EVERYTHING: Relevance = { config: () => true, part: () => true, change: () => true };

/** `named` are the keys of the configs that the files set or delete. */
export function followersOf(
  named: readonly string[],
  files: Files,
  { changes, retentions }: RecordingWriter,
): Relevance {
  const followers = new Followers(named);
  for (const { ref } of files.changes) followers.touch(groupKind(ref.resource), sourceKey(ref));
  const open = new Set(changes.values());
  const retained = new Set([...retentions.values()].flatMap(({ job }) => (job.entry.isNamespace ? job : [])));
  for (let size = -1; size !== open.size + retained.size; ) {
    size = open.size + retained.size;
    // Other configs' access goes from a Namespace that is retained.
    for (const job of retained)
      if (followers.part(job.config, job.entry.record?.source, job.entry) && retained.delete(job))
        followers.touch('Namespace', job.entry.name);
    for (const change of open) {
      const { entry } = change.job;
      if (!followers.change(change)) continue;
      open.delete(change);
      followers.touch(entry.kind.type, sourceKey(entry));
      if (entry.isNamespace && change.verb === 'delete') followers.emptied.add(entry.name);
    }
  }
  return followers;
}

class Followers implements Relevance {
  /** The deleted Namespaces. They take objects with them that are not among the changes. */
  readonly emptied = new Set<string>();
  readonly #named: ReadonlySet<string>;
  /** The keys of the objects that would change, by group and kind. */
  readonly #touched = new Map<string, Set<string>>();
  /** The namespaces that they are in, by group and kind. */
  readonly #homes = new Map<string, Set<string>>();

  constructor(named: readonly string[]) {
    this.#named = new Set(named);
  }

  touch(type: string, key: string): void {
    this.#touched.set(type, (this.#touched.get(type) ?? new Set<string>()).add(key));
    this.#homes.set(type, (this.#homes.get(type) ?? new Set<string>()).add(parseSourceKey(key).namespace ?? ''));
  }

  config({ key, kind, name }: ConfigState): boolean {
    return this.#named.has(key) || this.#isTouched(`${kind}.${API_GROUP}`, name);
  }

  part(config: ConfigState, source: string | undefined, entry?: Entry): boolean {
    if (this.config(config) || (source !== undefined && this.#reaches(config, source))) return true;
    if (!entry) return false;
    const isShared = entry.claims.some(({ pair }) => this.#named.has(pair.config.key));
    return (
      isShared || this.#isTouched(entry.kind.type, sourceKey(entry)) || this.#isTouched('Namespace', entry.namespace)
    );
  }

  change({ config, source, job, before }: Change): boolean {
    if (this.part(config, source, job.entry)) return true;
    // Another config carries on with an object that a named one has dropped.
    const record = before?.record && recordOf({ record: before.record });
    return !!record && [record.config, record.shared ?? []].flat().some((key) => this.#named.has(key));
  }

  #reaches({ sources, pairs }: ConfigState, source: string): boolean {
    const home = homeOf(sources.type, parseSourceKey(source));
    return (
      this.#isTouched(sources.type, source) ||
      (home !== undefined && this.#isTouched('Namespace', home)) ||
      (sources.kind === 'User' && this.#touched.has('Identity.user.openshift.io')) ||
      !!pairs.get(source)?.inputs.some((input) => input instanceof LookupReading && this.#mayChange(input))
    );
  }

  /** A list counts whatever its selector, so this errs towards showing a change. */
  #mayChange({ kind, namespace, name }: LookupReading): boolean {
    if (namespace ? this.emptied.has(namespace) : this.emptied.size > 0) return true;
    // A template may give a namespace for a kind that has none.
    const reads = (home: string): boolean => this.#isTouched(kind, sourceKey({ namespace: home, name }));
    if (name) return reads(namespace) || reads('');
    const homes = this.#homes.get(kind);
    return homes !== undefined && (!namespace || homes.has(namespace) || homes.has(''));
  }

  #isTouched(type: string, key: string): boolean {
    return this.#touched.get(type)?.has(key) ?? false;
  }
}
