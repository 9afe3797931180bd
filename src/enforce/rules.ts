import { ANY, type Pattern } from './paths.ts';

/** `absent` is for a label or annotation that the template has dropped: it goes, whoever wrote it last. */
export type Verdict = 'enforced' | 'excluded' | 'absent';

export interface Rule {
  readonly pattern: Pattern;
  readonly verdict: Verdict;
}

/**
 * What the path lists say about one place in an object, walked alongside it.
 * The longer path wins, and the later rule between two of one length.
 */
export class Rules {
  readonly verdict: Verdict;
  /** The length of the path that gave the verdict. */
  readonly decidedAt: number;
  readonly #below: readonly Rule[];
  readonly #depth: number;

  private constructor(below: readonly Rule[], depth: number, verdict: Verdict, decidedAt: number) {
    this.#below = below;
    this.#depth = depth;
    this.verdict = verdict;
    this.decidedAt = decidedAt;
  }

  static of(rules: readonly Rule[]): Rules {
    return new Rules(rules, 0, 'enforced', 0);
  }

  /** The verdict holds for everything below. */
  get uniform(): boolean {
    return this.#below.length === 0;
  }

  /** Nothing here or below is enforced. */
  get ignored(): boolean {
    return this.verdict === 'excluded' && this.#below.every(({ verdict }) => verdict === 'excluded');
  }

  with(rules: readonly Rule[]): Rules {
    return rules.length === 0 ? this : new Rules([...this.#below, ...rules], this.#depth, this.verdict, this.decidedAt);
  }

  at(step: string | number): Rules {
    if (this.uniform) return this;
    const key = String(step);
    const depth = this.#depth + 1;
    const below: Rule[] = [];
    let decider: Rule | undefined;
    for (const rule of this.#below) {
      const expected = rule.pattern[this.#depth];
      if (expected !== key && expected !== ANY) continue;
      if (rule.pattern.length === depth) decider = rule;
      else below.push(rule);
    }
    return new Rules(below, depth, decider?.verdict ?? this.verdict, decider ? depth : this.decidedAt);
  }
}
