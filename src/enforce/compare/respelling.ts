import { isObject, type Json, own } from '../../api/object.ts';

// What can be told about a stored value by looking at it beside the value that was sent.

const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)([numkMGTPE]|[KMGTPE]i)?$/;

/**
 * The server never fills these in, so an item that has one more of them is someone else's: a narrower RBAC rule, network
 * peer, toleration, target or host. Any other field that the patch left out is taken for a default.
 */
const NEVER_DEFAULTED: ReadonlySet<string> = new Set([
  ...['resourceNames', 'nonResourceURLs', 'namespace', 'host'],
  ...['from', 'to', 'ports', 'port', 'endPort', 'except'],
  ...['podSelector', 'namespaceSelector', 'matchLabels', 'matchExpressions'],
  ...['key', 'value', 'effect', 'tolerationSeconds'],
]);

const RESOURCE = /(^|[.-])(cpu|memory|storage)$/;

/** The stored value plainly says all that was sent: it adds to it, leaves out what is empty, or uses other units. */
export function isRespelling(sent: Json | undefined, stored: Json | undefined): boolean {
  if (stored === undefined || stored === null) return isEmpty(sent);
  if (Array.isArray(sent))
    return Array.isArray(stored) && sent.every((item, i) => isRespelling(item, stored[i]) || isAmong(item, stored));
  if (isObject(sent))
    return isObject(stored) && Object.entries(sent).every(([key, value]) => isRespelling(value, own(stored, key)));
  return sent === stored || isSameAmount(sent, stored);
}

/** A quantity is stored as text in its shortest form, so `0.5` comes back as `500m`. */
function isSameAmount(sent: Json | undefined, stored: Json | undefined): boolean {
  return Math.abs(amountOf(sent) - amountOf(stored)) <= Math.abs(amountOf(sent)) * 1e-12;
}

/** Some part of what was sent, other than an empty one, is not stored at all. */
export function lacksPart(sent: Json | undefined, stored: Json | undefined): boolean {
  if (stored === undefined || stored === null) return !isEmpty(sent);
  if (Array.isArray(sent) && Array.isArray(stored))
    return (
      sent.length === stored.length && sent.some((item, i) => lacksPart(item, stored[i]) && !isAmong(item, stored))
    );
  return isObject(sent) && isObject(stored) && Object.keys(sent).some((key) => lacksPart(sent[key], own(stored, key)));
}

/** What was sent, with yet another value wherever something else is stored. */
export function varied(sent: Json, stored: Json | undefined): Json {
  if (isRespelling(sent, stored)) return sent;
  if (Array.isArray(sent)) return sent.map((item, i) => varied(item, Array.isArray(stored) ? stored[i] : undefined));
  if (isObject(sent)) {
    const below = isObject(stored) ? stored : undefined;
    return Object.fromEntries(
      Object.entries(sent).map(([key, value]) => [key, varied(value ?? null, own(below, key))]),
    );
  }
  if (typeof sent === 'number') return sent + (sent + 1 === stored ? 2 : 1);
  return typeof sent === 'string' ? `${sent}${`${sent}0` === stored ? 1 : 0}` : sent;
}

function isAmong(item: Json, stored: readonly Json[]): boolean {
  return stored.some((other) => isRespelling(item, other));
}

function isEmpty(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value) ? Object.values(value).every(isEmpty) : !value;
}

/** NaN for anything but a quantity. */
function amountOf(value: Json | undefined): number {
  const [, digits, unit = ' '] = QUANTITY.exec(String(value)) ?? [];
  const scale = unit.endsWith('i')
    ? 1024 ** ' KMGTPE'.indexOf(unit.charAt(0))
    : 1000 ** ('num kMGTPE'.indexOf(unit) - 3);
  return Number(digits) * scale;
}

/**
 * Whether `stored` is what the server makes of `sent`. This tells a list's items apart, so it is stricter than
 * `isRespelling`. `name` is the field that holds them.
 */
export function isStoredAs(sent: Json | undefined, stored: Json | undefined, name = ''): boolean {
  // It leaves out `false`, `0` and an empty list.
  if (stored === undefined || stored === null) return !sent || (Array.isArray(sent) && sent.length === 0);
  if (Array.isArray(sent))
    return (
      Array.isArray(stored) && stored.length === sent.length && sent.every((item, i) => isStoredAs(item, stored[i]))
    );
  if (!isObject(sent)) return isSameScalar(sent, stored, name);
  if (!isObject(stored)) return false;
  const isDefault = (key: string): boolean =>
    name !== 'matchLabels' && !NEVER_DEFAULTED.has(key) && (key !== 'protocol' || stored[key] === 'TCP');
  return (
    Object.keys(sent).every((key) => isStoredAs(sent[key], own(stored, key), key)) &&
    Object.keys(stored).every((key) => Object.hasOwn(sent, key) || isDefault(key))
  );
}

function isSameScalar(sent: Json | undefined, stored: Json, name: string): boolean {
  if (stored === sent || (typeof sent === 'number' && stored === String(sent))) return true;
  return RESOURCE.test(name) && isSameAmount(sent, stored);
}
