// The judge knows the manual and the server's answers. It shares no code with the operator.
import type { Kind } from './kinds.ts';
import { unhooked } from './webhook.ts';

/** Each value of an object, and each item of its lists, by path. */
export type Leaves = Map<string, unknown>;

const ITEM = 'an item';
const RESPELT = new Map<unknown, unknown>([
  ['0.5', '500m'],
  ['1024Mi', '1Gi'],
]);
/** The lists in which the server's merge decides the order. */
const UNORDERED = /\.tags$/;
/** In every mode, other people's items stay in these. */
const OPEN_LISTS = /^\.(secrets|imagePullSecrets)\[/;
const isMarker = (path: string) => /nco\.redhatcop\.redhat\.io|deprecated\.daemonset/.test(path);
export const isMetadata = (path: string) => path.startsWith('.metadata.');

function collect(value, path: string, found: Leaves): Leaves {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      let at = `${path}[${UNORDERED.test(path) ? item : (item.containerPort ?? item.name ?? index)}]`;
      while (found.has(at)) at += ' again';
      collect(item, at, found.set(at, ITEM));
    }
  } else if (typeof value === 'object') {
    for (const [key, inner] of Object.entries(value ?? {})) collect(inner, `${path}.${key}`, found);
  } else if (value !== undefined && !isMarker(path)) found.set(path, value);
  return found;
}

export function leaves(object, { assigned }: Kind): Leaves {
  const { apiVersion: _version, status: _status, metadata, ...body } = unhooked(object);
  const found = collect(
    { metadata: { labels: metadata.labels, annotations: metadata.annotations }, ...body },
    '',
    new Map(),
  );
  return new Map([...found].filter(([path]) => !assigned?.test(path)));
}

export const changed = (a: Leaves, b: Leaves) =>
  [...new Set([...a.keys(), ...b.keys()])].filter((path) => a.get(path) !== b.get(path));

export const describe = (paths: string[], live: Leaves, wanted: Leaves) =>
  paths.map((path) => `${path} is ${JSON.stringify(live.get(path))}, not ${JSON.stringify(wanted.get(path))}`);

export interface Evidence {
  readonly kind: Kind;
  readonly mode: string;
  readonly live: Leaves;
  readonly declared: Leaves;
  /** What the server makes of the template when it creates it. */
  readonly fresh: Leaves;
  /** The paths that other people wrote. */
  readonly theirs: ReadonlySet<string>;
}

/** How a managed object differs from a new one, where the manual gives no reason for that. */
export function faultsOfManaged({ kind, mode, live, declared, fresh, theirs }: Evidence): string[] {
  const lists = [...declared.keys()].filter((path) => path.endsWith(']')).map((path) => path.replace(/\[[^[]*$/, '['));
  const isExtraItem = (path) => path.endsWith(']') && lists.includes(path.replace(/\[[^[]*$/, '['));
  const isHeldWhole = (path) =>
    kind.voiding?.test(path) || (kind.whole?.test(path) && [...declared.keys()].some((each) => kind.whole?.test(each)));
  const isExcused = (path: string) => {
    if (path === '.spec.replicas') return true;
    if (isMetadata(path)) return theirs.has(path) || mode === 'Audit';
    if (declared.has(path)) return false;
    if (kind.derived?.test(path)) return true;
    // Someone else's strategy stays, and has no such defaults.
    if (path.includes('.rollingUpdate.') && !live.has(path) && theirs.has('.spec.strategy.type'))
      return mode !== 'Exact';
    if (OPEN_LISTS.test(path)) return theirs.has(path);
    if (mode === 'Audit') return !isExtraItem(path);
    return theirs.has(path) && mode !== 'Exact' && !isExtraItem(path) && !isHeldWhole(path);
  };
  return describe(
    changed(live, fresh).filter((path) => !isExcused(path)),
    live,
    fresh,
  );
}

/** The server leaves out a field that has its type's zero value. */
const isZero = (value) => !value || (typeof value === 'object' && Object.keys(value).length === 0);

/** Whether `live` has all of a patch's value. It may have other fields and items too. */
export function contains(live, wanted): boolean {
  if (live === undefined || live === null) return isZero(wanted);
  if (Array.isArray(wanted)) return wanted.every((item) => live.some?.((each) => contains(each, item)));
  if (typeof wanted === 'object') return Object.entries(wanted).every(([key, inner]) => contains(live[key], inner));
  return live === wanted || live === RESPELT.get(wanted) || live === String(wanted);
}
