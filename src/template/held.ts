import type { LookupQuery } from './contract.ts';
import type { Absence } from './gaps.ts';

export type Key = string | number;

/** An entry that stems from a lookup which found nothing, or else a map or list that holds one. */
export interface HeldEntry {
  readonly value: unknown;
  readonly query?: LookupQuery | undefined;
}

/** How an engine's values are read. */
export interface Values {
  child(container: object, key: Key): unknown;
  isHollow(value: unknown, query: LookupQuery): boolean;
  /** Pays for copying this many entries. */
  spend?(entries: number): void;
}

/** Remembers where absent values went in the maps and lists that a template builds. */
export class Held {
  /** Stays unset, and so costs nothing, until a lookup finds nothing. */
  private containers: WeakMap<object, Map<Key, HeldEntry>> | undefined;
  private readonly values: Values;

  constructor(values: Values) {
    this.values = values;
  }

  get isInUse(): boolean {
    return this.containers !== undefined;
  }

  put(container: object, key: Key, entry: HeldEntry): void {
    if (!entry.query && !this.entriesOf(entry.value)) {
      this.entriesOf(container)?.delete(key);
      return;
    }
    this.containers ??= new WeakMap();
    this.containers.set(container, (this.entriesOf(container) ?? new Map()).set(key, entry));
  }

  /** For a map or list that was made from another. */
  inherit(container: object, from: unknown): void {
    if (container === from) return;
    this.values.spend?.(this.entriesOf(from)?.size ?? 0);
    for (const [key, entry] of this.entriesOf(from) ?? []) {
      if (this.isCurrent(container, key, entry)) this.put(container, key, entry);
    }
  }

  queryAt(container: unknown, key: Key): LookupQuery | undefined {
    const entry = this.entriesOf(container)?.get(key);
    return entry && this.isCurrent(container as object, key, entry) ? entry.query : undefined;
  }

  /** The value must hold no cycle, as one that was just encoded does not. */
  absencesIn(container: unknown, above: readonly Key[] = []): Absence[] {
    return [...(this.entriesOf(container) ?? [])].flatMap(([key, entry]) => {
      if (!this.isCurrent(container as object, key, entry)) return [];
      const { value, query } = entry;
      const path = [...above, key];
      return query && this.values.isHollow(value, query) ? [{ query, path }] : this.absencesIn(value, path);
    });
  }

  private entriesOf(value: unknown): Map<Key, HeldEntry> | undefined {
    return this.containers?.get(value as object);
  }

  private isCurrent(container: object, key: Key, { value }: HeldEntry): boolean {
    return this.values.child(container, key) === value;
  }
}
