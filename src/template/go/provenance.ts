import { Budget } from '../limits.ts';
import { MIN_SECRET_LENGTH, type SecretTrail } from '../secret-trail.ts';
import { stringOf } from './format/print.ts';
import { toUnicode } from './values/bytes.ts';
import { isStr, Marked, type Str, textOf } from './values/str.ts';
import { Dict, integerOf, List, Struct, type Value } from './values/value.ts';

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
      const inputs = args.flatMap((arg) => (this.#isSecret(arg) ? textsOf(arg) : []));
      if (inputs.length > 0 && !args.includes(result)) this.#follow(name, result, inputs);
    }
  }

  /** A value has been written as YAML or JSON. The names in it are noted, and the result is secret if any part was. */
  #encoded(value: Value, result: Marked): void {
    const scalars = [...scalarsIn(value)];
    for (const [key, str] of scalars)
      if ((key === 'name' || key === 'namespace') && isStr(str)) this.#noteName(key, str);
    if (this.#trail.isInUse && scalars.some(([, each]) => this.#isSecret(each))) this.#trail.follow(unicodeOf(result));
  }

  #noteName(field: string, str: Str): void {
    const key = `${field}/${textOf(str)}`;
    this.ownNames.set(key, typeof str === 'string' && this.ownNames.get(key) !== false);
  }

  #follow(name: string, result: Value, inputs: readonly string[]): void {
    const made = PARSER.test(name) ? Array.from(scalarsIn(result), ([, each]) => each) : [result];
    for (const value of made) {
      // A string that is made of a number has no spans.
      if (typeof value === 'string' && !inputs.every(isNumeral)) continue;
      for (const text of textsOf(value)) {
        this.#trail.made(name, text, inputs);
        // `include` keeps only the spans.
        if (this.#trail.derived.has(text)) for (const part of markedTexts(value)) this.#trail.follow(part);
      }
    }
  }

  #isSecret(value: Value): boolean {
    const texts = typeof value === 'string' ? [value].filter(isNumeral) : [...textsOf(value), ...markedTexts(value)];
    return texts.some((text) => this.#trail.is(text));
  }
}

function isNumeral(text: string): boolean {
  return text.length >= MIN_SECRET_LENGTH && !Number.isNaN(Number(text));
}

/** How a string or a number can show in a message. A short number, such as a length, gives nothing away. */
function textsOf(value: Value): string[] {
  if (isStr(value)) return [unicodeOf(value)];
  const number = typeof value === 'number' ? value : integerOf(value);
  if (number === undefined) return [];
  return [String(number), unicodeOf(stringOf(number, new Budget()))].filter(isNumeral);
}

function unicodeOf(str: Str): string {
  return toUnicode(textOf(str));
}

function markedTexts(value: Value): string[] {
  return value instanceof Marked ? value.spans.map(({ start, end }) => toUnicode(value.text.slice(start, end))) : [];
}

/** With the key that each is under. The call that read or made the value has paid for such a walk. */
function* scalarsIn(value: Value, key = '', budget = new Budget(Number.POSITIVE_INFINITY)): Generator<[string, Value]> {
  if (value instanceof Struct) yield* scalarsIn(value.marshal(), key, budget);
  else if (value instanceof List) for (const item of value.items) yield* scalarsIn(item, '', budget);
  else if (value instanceof Dict)
    for (const [name, item] of value.entries(budget)) yield* scalarsIn(item, textOf(name), budget);
  else yield [key, value];
}
