import { own, put } from '../../../api/object.ts';
import { disagreement } from '../../../enforce/compare/disagreement.ts';
import { formatPath } from '../../../enforce/compare/paths.ts';
import type { Rule } from '../../../enforce/compare/rules.ts';
import { neverUpdates, type Policy } from '../../../enforce/policy.ts';
import type { Metadata, Snapshot } from '../../../enforce/snapshot.ts';

/** What one template wants an object to be, with or without a cluster. */
export interface Wanting {
  readonly policy: Policy;
  readonly desired: Snapshot;
}

export interface Rank {
  readonly configName: string;
  readonly configKind: string;
  readonly source: string;
  readonly template: number;
}

/** What is written for all who agree: the holder's object, with everyone's labels and annotations. */
export interface Sharing<T> extends Wanting {
  /** Those who disagree with the holder, and at which path. */
  readonly conflicts: ReadonlyMap<T, string>;
  /** Those who share the object but do not get one of their values. */
  readonly overridden: ReadonlyMap<T, string>;
}

const NOBODY: ReadonlyMap<never, string> = new Map<never, string>();

export function enforces({ policy: { mode } }: Wanting): boolean {
  return mode === 'Enforce' || mode === 'Exact';
}

/** Of several claims on an object that has no holder yet, the lowest name gets it. */
export function lowest<T>(claims: readonly T[], rankOf: (claim: T) => Rank): T | undefined {
  if (claims.length <= 1) return claims[0];
  const text = (claim: T): string => {
    const { configName, configKind, source, template } = rankOf(claim);
    return [configName, configKind, source, 1e6 + template].join('\0');
  };
  return claims.reduce((best, claim) => (text(claim) < text(best) ? claim : best));
}

export function share<T extends Wanting>(holder: T, claims: readonly T[], describe: (claim: T) => string): Sharing<T> {
  const { policy, desired } = holder;
  if (claims.length === 1) return { policy, desired, conflicts: NOBODY, overridden: NOBODY };
  const conflicts = new Map<T, string>();
  const overridden = new Map<T, string>();
  const merged = new MergedMetadata(holder);
  // Sorted, so that the same value wins whichever rendering ended first.
  const others = claims.filter((claim) => claim !== holder).sort((a, b) => (describe(a) < describe(b) ? -1 : 1));
  for (const claim of others) {
    const path = disagreement(holder, claim);
    if (path !== undefined) {
      conflicts.set(claim, path);
      continue;
    }
    const [lost] = merged.add(claim);
    if (lost) overridden.set(claim, `${describe(lost.to)} gives ${lost.path} another value, which wins`);
  }
  return { ...merged.result(), conflicts, overridden };
}

class MergedMetadata<T extends Wanting> {
  readonly #holder: T;
  readonly #metadata: Metadata;
  readonly #rules: Rule[] = [];
  readonly #authors = new Map<string, T>();
  /** The holder's, unless that only creates the object and a sharer enforces it. */
  #keeper: Policy;

  constructor(holder: T) {
    this.#holder = holder;
    this.#keeper = holder.policy;
    this.#metadata = JSON.parse(holder.desired.metadata);
  }

  /** Gives the keys that already have another value. */
  add(claim: T): { path: string; to: T }[] {
    if (neverUpdates(this.#keeper) && enforces(claim)) this.#keeper = claim.policy;
    const theirs: Metadata = JSON.parse(claim.desired.metadata);
    const lost: { path: string; to: T }[] = [];
    for (const field of ['labels', 'annotations'] as const) {
      for (const [key, value] of Object.entries(theirs[field])) {
        const pattern = ['metadata', field, key];
        const path = formatPath(pattern);
        const taken = own(this.#metadata[field], key);
        if (taken !== undefined && taken !== value) {
          lost.push({ path, to: this.#authors.get(path) ?? this.#holder });
          continue;
        }
        // Each key is held as its own template asks.
        const { verdict, decidedAt } = claim.policy.rules.at('metadata').at(field).at(key);
        const isEnforced = verdict === 'enforced' && !neverUpdates(claim.policy);
        if (isEnforced || (taken === undefined && decidedAt > 1)) this.#rules.push({ pattern, verdict });
        if (taken === undefined) this.#authors.set(path, claim);
        put(this.#metadata[field], key, value);
      }
    }
    return lost;
  }

  result(): Wanting {
    const { policy, desired } = this.#holder;
    return {
      policy: { ...policy, mode: this.#keeper.mode, rules: this.#keeper.rules.with(this.#rules) },
      desired: { body: desired.body, metadata: JSON.stringify(this.#metadata) },
    };
  }
}
