import { ConfigError } from '../../api/errors.ts';
import { groupKind } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { storedType } from '../../api/stored-type.ts';
import { retryDelay } from '../../kube/backoff.ts';
import { type Clock, sleep } from '../../kube/clock.ts';
import { sourceTypeOf } from '../../select/source.ts';
import { outcomeOfError } from '../decide/errors.ts';
import { FORMAT_1, type OnceGroup, type OnceMemory } from '../model/once.ts';
import type { Entry } from '../model/rows.ts';
import type { Documents, Store } from './store.ts';

/** A stored format: see docs/reference/markers.md. */
interface StoredPage {
  readonly v: 2;
  readonly groups: readonly (readonly [namespace: string, group: OnceGroup])[];
}

const GROUPS_PER_PAGE = 500;
/** The pause after a save, for each page that it wrote. A rollout thus stores many objects with each write. */
const REST_MS = 250;
const MAX_RETRY_MS = 5000;

/** Keeps the memory of mode Once in the store. It is split into pages, so that a change rewrites little. */
export class OnceStore {
  readonly #documents: Documents<StoredPage>;
  readonly #memory: OnceMemory;
  /** The namespaces on each page, by the page's id. */
  readonly #pages = new Map<string, Set<string>>();
  readonly #pageOf = new Map<string, string>();
  readonly #unsaved = new Set<string>();
  readonly #forgetting = new WeakSet<Entry>();
  #saving: Promise<unknown> = Promise.resolve();

  constructor(store: Store, memory: OnceMemory) {
    this.#documents = store.documents('once');
    this.#memory = memory;
  }

  async load(onDamaged: (name: string) => void): Promise<void> {
    for (const [id, { groups }] of await this.#documents.read(onDamaged)) {
      this.#pages.set(id, new Set(groups.map(([namespace]) => namespace)));
      for (const [namespace, group] of groups) {
        this.#pageOf.set(namespace, id);
        this.#memory.load(namespace, group);
      }
    }
  }

  /**
   * Forgets an object that is about to be deleted, and gives the save to wait for. Gives undefined if the store does
   * not remember the object.
   */
  forgetPruned(entry: Entry, uid: string): Promise<unknown> | undefined {
    if (this.#memory.forgetPruned(entry, uid)) this.#forgetting.add(entry);
    return this.#forgetting.has(entry) ? this.save().then(() => this.#forgetting.delete(entry)) : undefined;
  }

  /** Stores all that has changed by now. Gives how many pages that took. */
  save(): Promise<number> {
    const saved = this.#saving.then(() => this.#savePages());
    this.#saving = saved.catch(() => {});
    return saved;
  }

  /** Stores every page, changed or not. */
  saveAll(): Promise<number> {
    for (const id of this.#pages.keys()) this.#unsaved.add(id);
    return this.save();
  }

  /** Saves after each change, until the signal aborts. */
  follow(clock: Clock, signal: AbortSignal): void {
    let isRunning = false;
    const run = async (): Promise<void> => {
      isRunning = true;
      for (let failures = 0; this.#memory.unsaved.size + this.#unsaved.size > 0 && !signal.aborted; ) {
        const pages = await this.save().catch(() => undefined);
        failures = pages === undefined ? failures + 1 : 0;
        await sleep(clock, pages === undefined ? retryDelay(clock, failures, MAX_RETRY_MS) : pages * REST_MS, signal);
      }
      isRunning = false;
    };
    this.#memory.onChange = (): void => {
      if (!isRunning) void run();
    };
  }

  async #savePages(): Promise<number> {
    for (const namespace of this.#memory.unsaved) this.#unsaved.add(this.#place(namespace));
    this.#memory.unsaved.clear();
    // Entries move from page 0 to other pages. So all pages are taken at one moment and page 0 is written last, or a
    // crash could lose an entry.
    const pages = [...this.#unsaved].sort((a, b) => Number(b) - Number(a)).map((id) => [id, this.#page(id)] as const);
    try {
      for (const [id, page] of pages) {
        await this.#documents.put(id, page);
        this.#unsaved.delete(id);
        this.#dropEmptyGroups(id);
      }
    } catch (error) {
      const outcome = outcomeOfError(error);
      this.#memory.setFailure({ ...outcome, message: `cannot store what mode Once has made: ${outcome.message}` });
      throw error;
    }
    this.#memory.setFailure(undefined);
    return pages.length;
  }

  #page(id: string): StoredPage {
    const namespaces = this.#pages.get(id) ?? new Set<string>();
    const groups: [string, OnceGroup][] = [];
    for (const namespace of namespaces) {
      const group = this.#memory.group(namespace);
      if (group) groups.push([namespace, group]);
    }
    return { v: 2, groups };
  }

  #dropEmptyGroups(id: string): void {
    const namespaces = this.#pages.get(id);
    for (const namespace of namespaces ?? [])
      if (!this.#memory.group(namespace) && !this.#memory.unsaved.has(namespace) && namespaces?.delete(namespace))
        this.#pageOf.delete(namespace);
  }

  /** Gives the page of the namespace: the first with room, if it has none yet. */
  #place(namespace: string): string {
    const known = this.#pageOf.get(namespace);
    if (known) return known;
    let number = namespace.startsWith(FORMAT_1) ? 0 : 1;
    while ((this.#pages.get(String(number))?.size ?? 0) >= GROUPS_PER_PAGE) number++;
    const id = String(number);
    this.#pages.set(id, (this.#pages.get(id) ?? new Set<string>()).add(namespace));
    this.#pageOf.set(namespace, id);
    return id;
  }
}

/** Format 1 kept the memory in each config's status. */
export function loadFormat1(memory: OnceMemory, configs: readonly Config[]): void {
  for (const config of configs) {
    try {
      if (config.status?.once) memory.loadFormat1(config.status.once, groupKind(storedType(sourceTypeOf(config))));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
    }
  }
}
