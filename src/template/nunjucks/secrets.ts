import { MIN_SECRET_LENGTH, type SecretTrail } from '../secret-trail.ts';

/** These give a part of their first argument as it is, or one of the others. */
const PASSIVE = /^(\$.*|default|d|required|safe|first|last|length|(select|reject)(attr)?|sort|dictsort|groupby|batch)$/;

/** Notes what a filter, a function or a method has made of a Secret's value. */
export function followSecrets(trail: SecretTrail, name: string, args: readonly unknown[], result: unknown): void {
  if (!trail.isInUse || PASSIVE.test(name)) return;
  const results = textsIn(result);
  const given = new Set(results.length > 0 ? textsIn(args) : []);
  const made = results.filter((text) => !given.has(text));
  const inputs = made.length > 0 ? [...given].filter((text) => trail.isIn(text)) : [];
  if (inputs.length > 0) for (const text of made) trail.made(name, text, inputs);
}

function textsIn(value: unknown, seen: Set<object> = new Set()): string[] {
  if (typeof value === 'string' || value instanceof String) return [String(value)];
  // A short number, such as a length, gives nothing away.
  if (typeof value === 'number') return [String(value)].filter(({ length }) => length >= MIN_SECRET_LENGTH);
  if (typeof value !== 'object' || value === null || seen.has(value)) return [];
  seen.add(value);
  return Object.values(value).flatMap((item) => textsIn(item, seen));
}
