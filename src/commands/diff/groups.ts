import { randomUUID } from 'node:crypto';
import {
  groupKind,
  isObject,
  type Json,
  type JsonObject,
  own,
  put,
  type StringMap,
  sameJson,
} from '../../api/object.ts';
import { type Content, contentOf } from '../../enforce/snapshot.ts';
import { mapStrings } from '../../generated-values/placeholders.ts';
import { objectDiff, unifiedDiff } from '../common/diff-lines.ts';
import { masked, withoutMarkers } from '../dry-run/masking.ts';
import type { ActionVerb, PreviewAction } from './actions.ts';

export interface Member {
  readonly namespace?: string | undefined;
  readonly name: string;
  readonly source?: string | undefined;
  /** What each placeholder in the diff stands for. */
  values?: StringMap | undefined;
}

/** One change, and the objects that get it. This is also its form in JSON. */
export interface Group {
  readonly action: ActionVerb;
  readonly apiVersion: string;
  readonly kind: string;
  readonly config?: string | undefined;
  readonly why?: string | undefined;
  readonly patch: boolean;
  readonly losesData: boolean;
  readonly count: number;
  readonly objects: readonly Member[];
  /** Of several objects it has only the fields that change, and placeholders such as `<namespace>`. */
  readonly diff: readonly string[];
}

export interface Grouped {
  readonly groups: readonly Group[];
  /** How many objects would get the operator's markers, and nothing else. */
  readonly markersOnly: number;
}

interface Gathering {
  readonly first: PreviewAction;
  readonly sides: Json;
  readonly objects: Member[];
}

type Word = [placeholder: string, text: string];

const FILLER = randomUUID();
const WORD = /[A-Za-z0-9]/;

/** Changes are equal if they differ only where each object has its own namespace, name, source or source's label. */
export function grouped(actions: Iterable<PreviewAction>): Grouped {
  const gatherings = new Map<string, Gathering>();
  let markersOnly = 0;
  for (const action of actions) {
    const { verb, ref, config, why, isPatch, losesData, source } = action;
    const sides = changedSides(action);
    if (verb === 'update' && sides === null) {
      markersOnly++;
      continue;
    }
    const [words, values] = [wordsOf(action), {}];
    const { apiVersion, kind } = ref.resource;
    const key =
      JSON.stringify([verb, apiVersion, kind, config, why, isPatch, losesData]) +
      JSON.stringify(sides, (_, value) => (typeof value === 'string' ? withPlaceholders(value, words, values) : value));
    const gathering = gatherings.get(key) ?? { first: action, sides, objects: [] };
    gathering.objects.push({ namespace: ref.namespace, name: ref.name, source, values });
    gatherings.set(key, gathering);
  }
  return { groups: [...gatherings.values()].map(groupOf), markersOnly };
}

function groupOf(gathering: Gathering): Group {
  const { first, objects } = gathering;
  const { verb: action, config, why, isPatch: patch = false, losesData = false } = first;
  const { apiVersion, kind } = first.ref.resource;
  // What is the same for all needs no placeholder.
  const constant = Object.entries(objects[0]?.values ?? {}).filter(([placeholder, text]) =>
    objects.every(({ values }) => values?.[placeholder] === text),
  );
  for (const member of objects) {
    for (const [placeholder] of constant) delete member.values?.[placeholder];
    if (Object.keys(member.values ?? {}).length === 0) member.values = undefined;
  }
  const diff = diffOf(gathering);
  return { action, apiVersion, kind, config, why, patch, losesData, count: objects.length, objects, diff };
}

function diffOf({ first, sides, objects }: Gathering): string[] {
  const [from, to] = contentsOf(first);
  if (sides === null || !to) return [];
  if (objects.length === 1) return objectDiff(first.ref, from, to, first.secrets ?? []);
  const isVarying = ([placeholder]: Word): boolean => objects[0]?.values?.[placeholder] !== undefined;
  // A constant word stands for itself, so that no shorter one is found within it.
  const words = wordsOf(first).map((word): Word => (isVarying(word) ? word : [word[1], word[1]]));
  const [before, after] = mapStrings(sides, (text) => withPlaceholders(text, words, {})) as [Json, Json];
  fill(before, after);
  return unifiedDiff(before, after, Number.MAX_SAFE_INTEGER).filter((line) => !line.includes(FILLER));
}

/** A map that only gains or loses keys has none of them on one side, and must not be shown as empty there. */
function fill(before: Json | undefined, after: Json | undefined): void {
  if (!isObject(before) || !isObject(after)) return;
  for (const key of Object.keys(before)) fill(before[key], own(after, key));
  before[FILLER] = after[FILLER] = 0;
}

function contentsOf({ before, after }: PreviewAction): [Content | undefined, Content | undefined] {
  return after
    ? [before && withoutMarkers(contentOf(before)), withoutMarkers(contentOf(after))]
    : [undefined, undefined];
}

/** The fields that change, before and after, with Secret values hidden. Null if there are none. */
function changedSides(action: PreviewAction): Json {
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

/** The texts that are the object's own, by their placeholders, with the longest first. */
function wordsOf({ ref, source, labels = {} }: PreviewAction): Word[] {
  const ofLabels = Object.entries(labels).map(([key, text]) => [`<label ${key}>`, text]);
  const all = [['<namespace>', ref.namespace], ['<name>', ref.name], ['<source>', source], ...ofLabels];
  return all.filter((word): word is Word => !!word[1]).sort(([, a], [, b]) => b.length - a.length);
}

/** Only whole words are replaced. Each that is found is noted in `used`. */
function withPlaceholders(text: string, words: readonly Word[], used: StringMap): string {
  const index = words.findIndex(([, word]) => text.includes(word));
  if (index < 0) return text;
  const [[placeholder, word], ...shorter] = words.slice(index) as [Word, ...Word[]];
  let [result, from] = ['', 0];
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, Math.max(from, at + 1))) {
    const end = at + word.length;
    if (WORD.test(text.charAt(at - 1) + text.charAt(end))) continue;
    result += withPlaceholders(text.slice(from, at), shorter, used) + placeholder;
    used[placeholder] = word;
    from = end;
  }
  return result + withPlaceholders(text.slice(from), shorter, used);
}
