import { isObject, type Json, type JsonObject, own } from '../../api/object.ts';

type Value = Json | undefined;

/**
 * Whether a pattern is part of a value. A map may have more keys, and a list more items and in any order.
 * An empty map or list must be empty there too, as it would else match anything, and null must be absent.
 */
export function isPartOf(pattern: Value, actual: Value): boolean {
  if (Array.isArray(pattern)) {
    if (!Array.isArray(actual)) return false;
    return pattern.length === 0 ? actual.length === 0 : pattern.every((item) => isListed(item, actual));
  }
  if (!isObject(pattern)) return pattern === (actual ?? null);
  if (!isObject(actual)) return false;
  return Object.keys(pattern).length === 0 ? Object.keys(actual).length === 0 : hasFields(pattern, actual);
}

export function hasFields(pattern: JsonObject, actual: JsonObject): boolean {
  return Object.entries(pattern).every(([key, field]) => isPartOf(field, own(actual, key)));
}

function isListed(pattern: Json, items: readonly Json[]): boolean {
  return items.some((item) => isPartOf(pattern, item));
}

/** The candidate that shares the most with the pattern. */
export function closest<T extends Json>(pattern: Value, candidates: readonly T[]): T | undefined {
  const scored = candidates.map((candidate) => ({ candidate, score: likeness(pattern, candidate) }));
  return scored.sort((a, b) => b.score - a.score)[0]?.candidate;
}

/** What names a thing counts for more than what it holds. */
const WEIGHTS: Readonly<Record<string, number>> = { name: 10, namespace: 10 };

function likeness(pattern: Value, actual: Value): number {
  if (!isObject(pattern) || !isObject(actual)) return Number(isPartOf(pattern, actual));
  return Object.entries(pattern)
    .map(([key, field]) => likeness(field, own(actual, key)) * (own(WEIGHTS, key) ?? 1))
    .reduce((sum, score) => sum + score, 0);
}

/** The actual value cut down to what the pattern speaks of, so that a diff of the two shows only the mismatches. */
export function asPatternSees(pattern: Value, actual: Value): Value {
  if (isPartOf(pattern, actual)) return pattern;
  if (Array.isArray(pattern) && Array.isArray(actual) && pattern.length > 0) return listAsSeen(pattern, actual);
  if (!isObject(pattern) || !isObject(actual) || Object.keys(pattern).length === 0) return actual;
  const fields = Object.entries(pattern).map(([key, field]) => [key, asPatternSees(field, own(actual, key))]);
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}

function listAsSeen(pattern: readonly Json[], actual: readonly Json[]): Json[] {
  const unmatched = actual.filter((candidate) => !pattern.some((item) => isPartOf(item, candidate)));
  return pattern.flatMap((item): Json[] => {
    if (isListed(item, actual)) return [item];
    const nearest = closest(item, unmatched);
    if (nearest === undefined) return [];
    unmatched.splice(unmatched.indexOf(nearest), 1);
    return [asPatternSees(item, nearest) ?? null];
  });
}
