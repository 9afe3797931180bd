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
  /** Nothing here or below is enforced. */
  readonly ignored: boolean;
  readonly #below: readonly Rule[];
  readonly #depth: number;
  /** The rules that each step leads on to, in order. There may be one for each of an object's labels. */
  #byStep: Map<Pattern[number], Rule[]> | undefined;
  /** What those lists of rules lead to, since all objects of a template walk the same way. */
  #places: Map<readonly Rule[], Rules> | undefined;

  private constructor(below: readonly Rule[], depth: number, verdict: Verdict, decidedAt: number) {
    this.#below = below;
    this.#depth = depth;
    this.verdict = verdict;
    this.decidedAt = decidedAt;
    this.ignored = verdict === 'excluded' && below.every((rule) => rule.verdict === 'excluded');
  }

  static of(rules: readonly Rule[]): Rules {
    return new Rules(rules, 0, 'enforced', 0);
  }

  /** The verdict holds for everything below. */
  get uniform(): boolean {
    return this.#below.length === 0;
  }

  /** The keys and indexes here that a path names. */
  get namedSteps(): string[] {
    return [...new Set(this.#below.map(({ pattern }) => pattern[this.#depth]))].filter(
      (step) => typeof step === 'string',
    );
  }

  with(rules: readonly Rule[]): Rules {
    return rules.length === 0 ? this : new Rules([...this.#below, ...rules], this.#depth, this.verdict, this.decidedAt);
  }

  at(step: string | number): Rules {
    if (this.uniform) return this;
    this.#byStep ??= byStep(this.#below, this.#depth);
    this.#places ??= new Map();
    const rules = this.#byStep.get(String(step)) ?? this.#byStep.get(ANY) ?? [];
    const place = this.#places.get(rules) ?? this.#placeFor(rules);
    this.#places.set(rules, place);
    return place;
  }

  #placeFor(rules: readonly Rule[]): Rules {
    const depth = this.#depth + 1;
    const below: Rule[] = [];
    let decider: Rule | undefined;
    for (const rule of rules) {
      if (rule.pattern.length === depth) decider = rule;
      else below.push(rule);
    }
    return new Rules(below, depth, decider?.verdict ?? this.verdict, decider ? depth : this.decidedAt);
  }
}

function byStep(rules: readonly Rule[], depth: number): Map<Pattern[number], Rule[]> {
  const index = new Map<Pattern[number], Rule[]>([[ANY, []]]);
  for (const rule of rules) {
    const step = rule.pattern[depth];
    if (step === ANY) for (const list of index.values()) list.push(rule);
    else if (step !== undefined && !index.get(step)?.push(rule)) index.set(step, [...(index.get(ANY) ?? []), rule]);
  }
  return index;
}
