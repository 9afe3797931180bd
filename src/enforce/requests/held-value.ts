import { isObject, type Json, type JsonObject, own, put } from '../../api/object.ts';
import { keyFieldsOf, matchItems, storedStep } from '../compare/list-items.ts';
import type { Owners } from '../compare/owners.ts';
import type { Rules } from '../compare/rules.ts';

type Value = Json | undefined;

/**
 * What to apply at one place of an existing object: the template's value, with the live value wherever a path is
 * excluded, because a field left out of an apply is removed. Only the excluded fields that we own are sent back, so
 * that we never come to own other people's. Without `owners` all of them are, as inside a value that is replaced whole.
 */
export function heldValue(desired: Value, live: Value, rules: Rules, owners: Owners | undefined): Value {
  if (rules.ignored) return ourPart(live, owners);
  if (rules.uniform) return desired;
  // A value of another type has no excluded parts to keep.
  const retyped = isObject(desired) !== isObject(live) || Array.isArray(desired) !== Array.isArray(live);
  if (desired !== undefined && live !== undefined && retyped && rules.verdict !== 'excluded') return desired;
  const inParts = owners?.atomic ? undefined : owners;
  const shape = desired ?? live;
  if (isObject(shape))
    return heldMap(desired as JsonObject | undefined, isObject(live) ? live : undefined, rules, inParts);
  if (!Array.isArray(shape)) return rules.verdict === 'excluded' ? ourPart(live, owners) : desired;
  if (desired === undefined && rules.verdict === 'excluded') return ourPart(live, owners);
  if (desired === undefined && owners && !owners.ours) return undefined;
  const items = heldList((desired ?? []) as Json[], Array.isArray(live) ? live : [], rules, inParts);
  return items.length > 0 || desired !== undefined ? items : undefined;
}

function heldMap(
  desired: JsonObject | undefined,
  live: JsonObject | undefined,
  rules: Rules,
  owners: Owners | undefined,
): Value {
  const held: JsonObject = {};
  const declared = Object.keys(desired ?? {});
  for (const key of new Set([...declared, ...Object.keys(live ?? {})])) {
    const value = heldValue(own(desired, key), own(live, key), rules.at(key), owners?.at(key));
    if (value !== undefined) put(held, key, value);
  }
  if (Object.keys(held).length > 0) return held;
  return desired && (live || declared.length === 0) ? held : undefined;
}

function heldList(desired: Json[], live: Json[], rules: Rules, owners: Owners | undefined): Json[] {
  const keys = owners?.listKeys;
  const matches = keys ? matchItems(desired, live, keys, rules) : desired.map((_, i) => (i < live.length ? i : -1));
  const ownersOf = (item: Json): Owners | undefined => keys && owners?.at(storedStep(item, keys));
  // An item is named by its keys, so they go along even when we do not own them.
  const named = (held: Value, item: Json): Value =>
    keys && isObject(held) ? { ...keyFieldsOf(item as JsonObject, keys), ...held } : held;

  // Where items are known by position alone, a gap would give an excluded item's place to the next.
  const lastEnforced = desired.findLastIndex((_, i) => !rules.at(i).ignored);
  const staysAbsent = (i: number): boolean => (keys ? rules.at(i).ignored : i > lastEnforced);
  const declared = desired.map((item, i) => {
    const match = live[matches[i] ?? -1];
    if (match === undefined) return staysAbsent(i) ? undefined : item;
    return named(heldValue(item, match, rules.at(i), ownersOf(match)), match);
  });
  const matched = new Set(matches);
  const kept = live.map((item, i) =>
    !matched.has(i) && keepsExtraItem(rules, i, desired.length)
      ? named(ourPart(item, ownersOf(item)), item)
      : undefined,
  );
  return [...declared, ...kept].filter((item) => item !== undefined);
}

/** An index within the template's list speaks of the template's item, not of a stranger that has moved there. */
export function keepsExtraItem(rules: Rules, index: number, declaredLength: number): boolean {
  return rules.at(Math.max(index, declaredLength)).verdict === 'excluded';
}

function ourPart(live: Value, owners: Owners | undefined): Value {
  if (!owners || live === undefined) return live;
  if (!owners.ours) return undefined;
  if (owners.atomic) return live;
  if (isObject(live)) {
    const parts = Object.entries(live).map(([key, value]) => [key, ourPart(value, owners.at(key))]);
    return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
  }
  const keys = owners.listKeys;
  if (!Array.isArray(live) || !keys) return live;
  return live.flatMap((item) => {
    const part = ourPart(item, owners.at(storedStep(item, keys)));
    if (part === undefined) return [];
    return [isObject(part) ? { ...keyFieldsOf(item as JsonObject, keys), ...part } : part];
  });
}
