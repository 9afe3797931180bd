import { LRUCache } from 'lru-cache';
import { RE2JS, RE2JSSyntaxException } from 're2js';
import type { Budget } from '../../limits.ts';
import { toUnicode } from '../values/bytes.ts';
import { fail } from '../values/value.ts';

const MAX_CACHED = 16;
const MAX_CACHED_INSTRUCTIONS = 2000;
/** RE2 refuses counted repeats that multiply to more. */
const MAX_REPEAT = 1000;

/** Errs on the high side: counted repeats are unrolled, and Unicode classes and case folding are slow to build. */
function compileSteps(pattern: string): number {
  let repeats = 1;
  for (const [, least, most] of pattern.matchAll(/\{(\d+),?(\d*)\}/g)) repeats *= Math.max(Number(most || least), 1);
  const classes = pattern.split(/\\p/i).length - 1;
  const foldedRanges =
    /\(\?[a-zA-Z]*i/.test(pattern) && /\\x|[\x80-\xff]/.test(pattern) ? pattern.split('-').length - 1 : 0;
  return pattern.length * (4 + Math.min(repeats, MAX_REPEAT)) + classes * 2000 + foldedRanges * 50_000;
}

/** The compiled patterns of one template, shared by all its sources. */
export class RegexCache {
  private readonly compiled = new LRUCache<string, RE2JS>({ max: MAX_CACHED });
  /** Each render pays once for a pattern, cached or not, so that no render depends on an earlier one. */
  private readonly paid = new WeakMap<Budget, Map<string, RE2JS>>();

  get(pattern: string, budget: Budget): RE2JS {
    const paid = this.paid.get(budget) ?? new Map<string, RE2JS>();
    this.paid.set(budget, paid);
    const known = paid.get(pattern);
    if (known !== undefined) return known;
    budget.spend(200 + compileSteps(pattern));
    const regex = this.compiled.get(pattern) ?? compile(pattern);
    if (paid.size >= MAX_CACHED) paid.clear();
    paid.set(pattern, regex);
    if (regex.programSize() <= MAX_CACHED_INSTRUCTIONS) this.compiled.set(pattern, regex);
    return regex;
  }
}

function compile(pattern: string): RE2JS {
  try {
    return RE2JS.compile(toUnicode(pattern));
  } catch (error) {
    return fail(
      `invalid regular expression${error instanceof RE2JSSyntaxException ? `: ${error.getDescription()}` : ''}`,
    );
  }
}
