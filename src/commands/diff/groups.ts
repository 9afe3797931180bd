import { groupKind, isObject, type Json, type JsonObject, own, put, sameJson } from '../../api/object.ts';
import { type Content, contentOf } from '../../enforce/snapshot.ts';
import { mapStrings } from '../../generated-values/placeholders.ts';
import { objectDiff, unifiedDiff } from '../common/diff-lines.ts';
import { masked, withoutMarkers } from '../dry-run/masking.ts';
import type { Action, Verb } from './actions.ts';

export interface Member {
  readonly namespace?: string | undefined;
  readonly name: string;
  readonly source?: string | undefined;
}

/** One change, and the objects that get it. This is also its form in JSON. */
export interface Group {
  readonly action: Verb;
  readonly apiVersion: string;
  readonly kind: string;
  readonly config?: string | undefined;
  readonly why?: string | undefined;
  readonly patch: boolean;
  readonly losesData: boolean;
  readonly count: number;
  readonly objects: readonly Member[];
  /** Of several objects it has only the fields that change, and `<namespace>`, `<name>` or `<source>` for their own. */
  readonly diff: readonly string[];
}

export interface Grouped {
  readonly groups: readonly Group[];
  /** How many objects would get the operator's markers, and nothing else. */
  readonly markersOnly: number;
}

interface Gathering {
  readonly first: Action;
  readonly sides: Json;
  readonly objects: Member[];
}

const OWN_TEXT = ['namespace', 'name', 'source'] as const;
const WORD = /[A-Za-z0-9]/;

/** Changes are equal if they differ only where each object has its own namespace, name or source. */
export function grouped(actions: Iterable<Action>): Grouped {
  const gatherings = new Map<string, Gathering>();
  let markersOnly = 0;
  for (const action of actions) {
    const { verb, ref, config, why, isPatch, losesData, source } = action;
    const sides = changedSides(action);
    if (verb === 'update' && sides === null) {
      markersOnly++;
      continue;
    }
    const member: Member = { namespace: ref.namespace, name: ref.name, source };
    const { apiVersion, kind } = ref.resource;
    const key = JSON.stringify([
      verb,
      apiVersion,
      kind,
      config,
      why,
      isPatch,
      losesData,
      general(sides, member, OWN_TEXT),
    ]);
    const gathering = gatherings.get(key) ?? { first: action, sides, objects: [] };
    gathering.objects.push(member);
    gatherings.set(key, gathering);
  }
  return { groups: [...gatherings.values()].map(groupOf), markersOnly };
}

function groupOf(gathering: Gathering): Group {
  const { first, objects } = gathering;
  const { verb: action, config, why, isPatch: patch = false, losesData = false } = first;
  const { apiVersion, kind } = first.ref.resource;
  return {
    action,
    apiVersion,
    kind,
    config,
    why,
    patch,
    losesData,
    count: objects.length,
    objects,
    diff: diffOf(gathering),
  };
}

function diffOf({ first, sides, objects }: Gathering): string[] {
  const [member] = objects as [Member];
  const [from, to] = contentsOf(first);
  if (sides === null || !to) return [];
  if (objects.length === 1) return objectDiff(first.ref, from, to, first.secrets ?? []);
  const varying = OWN_TEXT.filter((field) => objects.some((each) => each[field] !== member[field]));
  const [before, after] = general(sides, member, varying) as [Json, Json];
  return unifiedDiff(before, after, Number.MAX_SAFE_INTEGER);
}

function contentsOf({ before, after }: Action): [Content | undefined, Content | undefined] {
  return after
    ? [before && withoutMarkers(contentOf(before)), withoutMarkers(contentOf(after))]
    : [undefined, undefined];
}

/** The fields that change, before and after, with Secret values hidden. Null if there are none. */
function changedSides(action: Action): Json {
  const [from, to] = contentsOf(action);
  if (!to || sameJson(from, to)) return null;
  const old = from ?? { metadata: { labels: {}, annotations: {} } };
  const isSecret = groupKind(action.ref.resource) === 'Secret';
  const [before, after] = [differing(old, to), differing(to, old)];
  if (!from && Object.keys(after.metadata ?? {}).length === 0) delete after.metadata;
  const [left, right] = masked(from && before, after, isSecret, action.secrets ?? []);
  return [left ?? null, right ?? null];
}

/** What `side` has other than `other`. A list counts as one value. */
function differing(side: JsonObject, other: JsonObject): JsonObject {
  const fields: JsonObject = {};
  for (const [key, value] of Object.entries(side)) {
    const theirs = own(other, key);
    if (!sameJson(value, theirs))
      put(fields, key, isObject(value) && isObject(theirs) ? differing(value, theirs) : value);
  }
  return fields;
}

function general(sides: Json, member: Member, fields: readonly (keyof Member)[]): Json {
  const words = fields.flatMap((field) => (member[field] ? [{ field, text: member[field] }] : []));
  words.sort((a, b) => b.text.length - a.text.length);
  return mapStrings(sides, (text) => withPlaceholders(text, words));
}

/** Only whole words are replaced, the longest first. */
function withPlaceholders(text: string, [word, ...shorter]: readonly { field: string; text: string }[]): string {
  if (!word) return text;
  let [result, from] = ['', 0];
  for (let at = text.indexOf(word.text); at >= 0; at = text.indexOf(word.text, Math.max(from, at + 1))) {
    const end = at + word.text.length;
    if (WORD.test(text.charAt(at - 1) + text.charAt(end))) continue;
    result += `${withPlaceholders(text.slice(from, at), shorter)}<${word.field}>`;
    from = end;
  }
  return result + withPlaceholders(text.slice(from), shorter);
}
