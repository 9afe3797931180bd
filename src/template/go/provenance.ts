import { Budget } from '../limits.ts';
import type { SecretTrail } from '../secret-trail.ts';
import { toUnicode } from './values/bytes.ts';
import { isStr, Marked, type Str, textOf } from './values/str.ts';
import { Dict, List, Struct, type Value } from './values/value.ts';

/** These write a whole map or list as one span, so what was in it must be noted beforehand. */
const ENCODER = /^(to|mustTo)(Yaml|Toml|(Pretty|Raw)?Json)$/;
/** These make the strings of the map or list that they give. Others only move strings about. */
const PARSER = /split|^(must)?from|findall|urlparse/i;
/** What these give is not made of their arguments' text, or was followed as it was written. */
const PASSIVE = /^(include|tpl|lookup|mustLookup|lookupAll|index|get|dig)$/;

/** Notes, call by call, what spans alone do not tell about where text came from. */
export class Provenance {
  /** See `RenderedText`. */
  readonly ownNames = new Map<string, boolean>();
  readonly #trail: SecretTrail;

  constructor(trail: SecretTrail) {
    this.#trail = trail;
  }

  called(name: string, args: readonly Value[], result: Value): void {
    if (result instanceof Marked && result.spans[0]?.trust === 'encoded' && ENCODER.test(name)) {
      this.#encoded(args[0] ?? null, result);
    } else if (this.#trail.isInUse && !PASSIVE.test(name)) {
      const inputs = args.filter(isStr).filter((arg) => this.#isSecret(arg));
      if (inputs.length > 0 && !args.includes(result)) this.#follow(name, result, inputs.map(unicodeOf));
    }
  }

  /** A value has been written as YAML or JSON. The names in it are noted, and the result is secret if any part was. */
  #encoded(value: Value, result: Marked): void {
    const strings = [...stringsIn(value)];
    for (const [key, str] of strings) if (key === 'name' || key === 'namespace') this.#noteName(key, str);
    if (this.#trail.isInUse && strings.some(([, str]) => this.#isSecret(str))) this.#trail.follow(unicodeOf(result));
  }

  #noteName(field: string, str: Str): void {
    const key = `${field}/${textOf(str)}`;
    this.ownNames.set(key, typeof str === 'string' && this.ownNames.get(key) !== false);
  }

  #follow(name: string, result: Value, inputs: readonly string[]): void {
    const made = PARSER.test(name) ? Array.from(stringsIn(result), ([, str]) => str) : [result];
    for (const str of made) {
      if (!(str instanceof Marked)) continue;
      const text = unicodeOf(str);
      this.#trail.made(name, text, inputs);
      // `include` keeps only the spans.
      if (this.#trail.derived.has(text)) for (const part of markedTexts(str)) this.#trail.follow(part);
    }
  }

  #isSecret(str: Str): boolean {
    return str instanceof Marked && [unicodeOf(str), ...markedTexts(str)].some((text) => this.#trail.is(text));
  }
}

function unicodeOf(str: Str): string {
  return toUnicode(textOf(str));
}

function markedTexts({ text, spans }: Marked): string[] {
  return spans.map(({ start, end }) => toUnicode(text.slice(start, end)));
}

/** With the key that each is under. The call that read or made the value has paid for such a walk. */
function* stringsIn(value: Value, key = '', budget = new Budget(Number.POSITIVE_INFINITY)): Generator<[string, Str]> {
  if (isStr(value)) yield [key, value];
  else if (value instanceof Struct) yield* stringsIn(value.marshal(), key, budget);
  else if (value instanceof List) for (const item of value.items) yield* stringsIn(item, '', budget);
  else if (value instanceof Dict)
    for (const [name, item] of value.entries(budget)) yield* stringsIn(item, textOf(name), budget);
}
