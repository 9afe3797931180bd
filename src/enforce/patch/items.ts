import { isObject, type Json, type JsonObject, own } from '../../api/object.ts';
import { isSameAmount } from '../compare/respelling.ts';

// Tells a patch's own item from others' in a list. The server does not store an item quite as it was sent.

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

export function hasKey(item: Json, key: JsonObject): boolean {
  return isObject(item) && Object.keys(key).every((name) => isStoredAs(key[name], own(item, name)));
}

/** Whether `stored` is what the server makes of `sent`. `name` is the field that holds them. */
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
