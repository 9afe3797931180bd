import type { Policy } from '../../enforce/policy.ts';
import { digest } from '../../enforce/records/digest.ts';
import type { Model } from './model.ts';
import type { Outcome } from './outcome.ts';
import type { Claim, Entry, SourceSet } from './rows.ts';

// A stored format: see docs/reference/markers.md.

/** That one object has been made for one source. It names no config, so it outlasts one that is renamed. */
export interface OnceRecord {
  readonly namespace: string;
  /** The digests of the source's UID, of the object's identity and of the source's kind, and a space. */
  readonly word: string;
}

/** What has been made in one namespace. */
export interface OnceGroup {
  readonly words: string;
  /** The UID of the Namespace, if we set out to delete it. Once that has gone, the words no longer count. */
  readonly pruned?: string | undefined;
}

export const ONCE_TOPIC = 'once';

const SOURCE_END = 8;
const OBJECT_END = 14;
const WORD_LENGTH = 19;
const WORDS = new RegExp(`.{${WORD_LENGTH}}`, 'g');
/** Format 1 did not note namespaces. Its words wait in groups of their own, until their object is rendered. */
export const FORMAT_1 = '~';

export function makesOnce({ policy }: { readonly policy: Policy }): boolean {
  return policy.mode === 'Once';
}

function isRemembered(claim: Claim): boolean {
  return makesOnce(claim) || claim.policy.dependsOn.length > 0;
}

/** By the source's UID, so that a new source of the same name starts afresh. */
export function memoriesOf(claims: readonly Claim[]): OnceRecord[] {
  return claims.flatMap(({ entry, pair: { config, source } }) => {
    const uid = config.sources.collections[0].objects.get(source)?.metadata.uid;
    if (uid === undefined) return [];
    return { namespace: entry.namespace, word: `${digest(uid)}${objectOf(entry)}${endOf(config.sources.type)}` };
  });
}

function objectOf({ identity }: Pick<Entry, 'identity'>): string {
  return digest(identity).slice(0, OBJECT_END - SOURCE_END);
}

function endOf(sourceType: string): string {
  return `${digest(sourceType).slice(0, WORD_LENGTH - OBJECT_END - 1)} `;
}

function hasObject(words: string, object: string): boolean {
  return withoutObject(words, object).length < words.length;
}

/** One group can have a word for each source, so it is searched and never split. */
function withoutObject(words: string, object: string): string {
  let rest = words;
  for (let at = rest.lastIndexOf(object); at >= SOURCE_END; at = rest.lastIndexOf(object, at - 1))
    if (at % WORD_LENGTH === SOURCE_END)
      rest = rest.slice(0, at - SOURCE_END) + rest.slice(at - SOURCE_END + WORD_LENGTH);
  return rest;
}

function format1Group(word: string): string {
  return FORMAT_1 + word[0];
}

/**
 * The table of what templates in mode Once have made, and of what those with `dependsOn` have started to write. It is
 * kept as text, at 19 bytes for each object.
 */
export class OnceMemory {
  /** The namespaces whose group has changed since it was last stored. */
  readonly unsaved = new Set<string>();
  onChange: () => void = () => {};
  /** For a command that may not read the store: whether the operator must have made this object by now. */
  presumesMade: (claim: Claim) => boolean = () => false;
  readonly #model: Model;
  readonly #groups = new Map<string, OnceGroup>();
  readonly #format1 = new Set<string>();
  /** The UIDs of the Namespaces that we set out to delete. A slow delete can take what has been made in one since. */
  readonly #pruning = new WeakMap<Entry, string>();
  #failure: Outcome | undefined;

  constructor(model: Model) {
    this.#model = model;
  }

  /** Why the memory cannot be stored just now. */
  get failure(): Outcome | undefined {
    return this.#failure;
  }

  setFailure(failure: Outcome | undefined): void {
    if (failure?.message === this.#failure?.message) return;
    this.#failure = failure;
    this.#model.announce(ONCE_TOPIC);
  }

  hasMade(claim: Claim): boolean {
    const isKnown = memoriesOf([claim]).every(({ namespace, word }) => this.#wordsIn(namespace).includes(word));
    return isKnown || this.presumesMade(claim);
  }

  /** Whether the object has been made for any source. */
  remembers(entry: Entry): boolean {
    return hasObject(this.#wordsIn(entry.namespace), objectOf(entry));
  }

  /** Whether the object has had its first write, for this source and in the Namespace as it is now. */
  hasStarted(claim: Claim): boolean {
    return this.#startsOf(claim).every(({ namespace, word }) => this.#wordsIn(namespace).includes(word));
  }

  rememberStart(claim: Claim): void {
    this.add(this.#startsOf(claim));
  }

  /**
   * What is remembered goes by the UIDs of its Namespace and its source. So when one is learnt late, the objects in this
   * Namespace, or else in any, are decided about again.
   */
  renew(namespace?: string): void {
    const { kinds } = this.#model;
    if (namespace !== undefined && !this.#groups.has(namespace)) return;

    for (const entry of namespace === undefined ? kinds.entries() : kinds.entriesIn(namespace))
      if (entry.claims.some(isRemembered)) this.#model.entryChanged(entry, 'bulk');
  }

  /** It goes by its source's UID too, and a list can show a new source in the place of the old one, with the same claims. */
  renewSource(set: SourceSet, source: string): void {
    const pairs = this.#model.configs.all.flatMap(({ sources, pairs }) => (sources === set && pairs.get(source)) || []);
    for (const { entry } of pairs.flatMap(({ claims }) => claims.filter(isRemembered)))
      this.#model.entryChanged(entry, 'bulk');
  }

  /** For an object that is no longer wanted. If it is again, it waits for its dependencies again. */
  forgetStart(entry: Entry): void {
    const group = this.#groups.get(entry.namespace);
    if (!group) return;
    const words = withoutObject(group.words, this.#startOf(entry));
    if (words.length < group.words.length) this.#set(entry.namespace, { ...group, words });
  }

  /** Remembering it again files it under its namespace. */
  isFromFormat1(claim: Claim): boolean {
    return this.#format1.size > 0 && memoriesOf([claim]).some(({ word }) => this.#isFromFormat1(word));
  }

  group(namespace: string): OnceGroup | undefined {
    return this.#groups.get(namespace);
  }

  /** Takes in a stored group. */
  load(namespace: string, group: OnceGroup): void {
    this.#groups.set(namespace, group);
    if (namespace.startsWith(FORMAT_1)) this.#format1.add(namespace);
  }

  /** Takes in a config's `status.once`. */
  loadFormat1(text: string, sourceType: string): void {
    const end = endOf(sourceType);
    for (const ofSource of text.split(' ')) {
      const objects = ofSource.slice(SOURCE_END).match(/.{6}/g) ?? [];
      const words = objects.map((object) => ofSource.slice(0, SOURCE_END) + object + end).join('');
      const name = format1Group(ofSource);
      if (words) this.#set(name, { words: this.#wordsIn(name) + words });
    }
  }

  remember(claims: readonly Claim[]): void {
    this.add(memoriesOf(claims));
  }

  add(memories: readonly OnceRecord[]): void {
    for (const { namespace, word } of memories) {
      const words = this.#wordsIn(namespace);
      const pruned = words ? this.#groups.get(namespace)?.pruned : this.#prunedUidOf(namespace);
      if (!words.includes(word)) this.#set(namespace, { words: words + word, pruned });
      const name = format1Group(word);
      if (this.#isFromFormat1(word)) this.#set(name, { words: this.#wordsIn(name).replaceAll(word, '') });
    }
  }

  /**
   * For an object that we are about to prune, with all that is in it. If it stays after all, it is remembered again
   * for being there. True if there was anything to forget.
   */
  forgetPruned(entry: Entry, uid: string): boolean {
    // Format 1's words are not filed under a namespace, so those of a Namespace's contents are looked for one by one.
    const contents = entry.isNamespace && this.#format1.size > 0 ? this.#model.kinds.entriesIn(entry.name) : [];
    const objects = [entry, ...contents].map(objectOf);
    const names = [entry.namespace, ...this.#format1].filter((name) =>
      objects.some((object) => hasObject(this.#wordsIn(name), object)),
    );
    this.#dropWords(names, (word) => objects.includes(word.slice(SOURCE_END, OBJECT_END)));
    if (entry.isNamespace) this.#pruning.set(entry, uid);
    const inside = entry.isNamespace ? this.#groups.get(entry.name) : undefined;
    if (!inside || inside.pruned === uid) return names.length > 0;
    this.#set(entry.name, { words: this.#wordsIn(entry.name), pruned: uid });
    return true;
  }

  /** The digests of the remembered sources of this group and kind. */
  sourcesOfType(type: string): Set<string> {
    const end = endOf(type);
    const sources = new Set<string>();
    for (const { words } of this.#groups.values())
      for (const word of words.match(WORDS) ?? []) if (word.endsWith(end)) sources.add(word.slice(0, SOURCE_END));
    return sources;
  }

  /** Only for sources that are deleted. Those can never be back, since their UIDs cannot. */
  forgetSources(sources: ReadonlySet<string>): void {
    this.#dropWords([...this.#groups.keys()], (word) => sources.has(word.slice(0, SOURCE_END)));
  }

  #prunedUidOf(namespace: string): string | undefined {
    const entry = this.#model.kinds.namespaceEntry(namespace);
    const uid = entry && this.#pruning.get(entry);
    return uid === entry?.live?.uid ? uid : undefined;
  }

  #startsOf(claim: Claim): OnceRecord[] {
    return memoriesOf([claim]).map(({ namespace, word }) => ({
      namespace,
      word: word.slice(0, SOURCE_END) + this.#startOf(claim.entry) + word.slice(OBJECT_END),
    }));
  }

  #startOf({ identity, namespace }: Entry): string {
    return objectOf({ identity: `${identity} in ${this.#model.sources.namespaceOf(namespace)?.metadata.uid ?? ''}` });
  }

  #dropWords(names: readonly string[], isDropped: (word: string) => boolean): void {
    for (const name of names) {
      const group = this.#groups.get(name);
      const words = (group?.words.match(WORDS) ?? []).filter((word) => !isDropped(word)).join('');
      if (group && words !== group.words) this.#set(name, { ...group, words });
    }
  }

  #isFromFormat1(word: string): boolean {
    return this.#wordsIn(format1Group(word)).includes(word);
  }

  #wordsIn(namespace: string): string {
    const group = this.#groups.get(namespace);
    if (group?.pruned === undefined) return group?.words ?? '';
    const [{ watch, objects }] = this.#model.sources.namespaces.collections;
    return watch.synced && objects.get(namespace)?.metadata.uid !== group.pruned ? '' : group.words;
  }

  #set(namespace: string, group: OnceGroup): void {
    if (group.words) this.load(namespace, group);
    else if (this.#groups.delete(namespace)) this.#format1.delete(namespace);
    this.unsaved.add(namespace);
    this.onChange();
  }
}
