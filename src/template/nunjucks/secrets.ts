import type { SecretTrail } from '../secret-trail.ts';

/** These give a part of their first argument as it is, or one of the others. */
const PASSIVE = /^(\$.*|default|d|required|safe|first|last|length|(select|reject)(attr)?|sort|dictsort|groupby|batch)$/;

/** Notes what a filter, a function or a method has made of a Secret's value. */
export function followSecrets(trail: SecretTrail, name: string, args: readonly unknown[], result: unknown): void {
  if (!trail.isInUse || PASSIVE.test(name)) return;
  const results = stringsIn(result);
  const given = new Set(results.length > 0 ? stringsIn(args) : []);
  const made = results.filter((text) => !given.has(text));
  const inputs = made.length > 0 ? [...given].filter((text) => trail.isIn(text)) : [];
  if (inputs.length > 0) for (const text of made) trail.made(name, text, inputs);
}

function stringsIn(value: unknown, seen: Set<object> = new Set()): string[] {
  if (typeof value === 'string' || value instanceof String) return [String(value)];
  if (typeof value !== 'object' || value === null || seen.has(value)) return [];
  seen.add(value);
  return Object.values(value).flatMap((item) => stringsIn(item, seen));
}
