import type { Policy } from '../../enforce/policy.ts';
import { isPatchEntry } from './patches.ts';
import { unwantedParts } from './recorded.ts';
import { planFor } from './revisions.ts';
import type { ConfigState, Unwanted } from './rows.ts';

/** Each config's unwanted objects, by their source. It is built for a config when its order of pruning first matters. */
export class Leftovers {
  readonly #bySource = new WeakMap<ConfigState, Map<string, Set<Unwanted>>>();
  readonly #sources = new WeakMap<Unwanted, readonly string[]>();

  of(config: ConfigState, source: string): Iterable<Unwanted> {
    if (!this.#bySource.has(config)) {
      this.#bySource.set(config, new Map());
      for (const { unwanted } of config.unwanted) if (unwanted) this.add(unwanted);
    }
    return this.#bySource.get(config)?.get(source) ?? [];
  }

  add(unwanted: Unwanted): void {
    const index = unwanted.config && this.#bySource.get(unwanted.config);
    if (!index) return;
    const sources = unwantedParts(unwanted.entry).map(({ source }) => source);
    this.#sources.set(unwanted, sources);
    for (const source of sources) index.set(source, (index.get(source) ?? new Set<Unwanted>()).add(unwanted));
  }

  delete(unwanted: Unwanted): void {
    const index = unwanted.config && this.#bySource.get(unwanted.config);
    for (const source of this.#sources.get(unwanted) ?? []) {
      const others = index?.get(source);
      if (others?.delete(unwanted) && others.size === 0) index?.delete(source);
    }
  }
}

/** The template that rendered the object. After a restart, one that has been removed from the config is not known. */
export function formerPolicy({ entry, config, lastClaim }: Unwanted, source: string): Policy | undefined {
  if (!config) return undefined;
  if (lastClaim?.config === config.key) return lastClaim.policy;
  const policies = planFor(config, source).templates.map(({ policy }) => policy);
  if (isPatchEntry(entry)) {
    // A patch's record does not name its template.
    const patching = policies.filter(({ mode }) => mode === 'Patch');
    return patching.length === 1 ? patching[0] : undefined;
  }
  const { text, template } = entry.record ?? {};
  return (
    policies.find(({ textDigest }) => textDigest === text) ?? policies.find(({ position }) => position === template)
  );
}
