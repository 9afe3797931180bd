/**
 * A sketch is text in which these marks stand for what a template computes. Text from a source or a lookup is never
 * syntax, so it counts as a WORD whatever it holds.
 */
export const NAME = '\x01';
/** Text from a source or a lookup, without any of the author's. */
export const DATA = '\x02';
/** Part of one scalar. */
export const WORD = '\x03';
/** A whole value that leaves no quote or bracket open, as `toJson` writes it. */
export const VALUE = '\x04';
/** Anything but a line break. */
export const LINE = '\x05';
/** What `toYaml` writes. */
export const YAML = '\x06';
export const ANYTHING = '\x07';

/** For use inside a regular expression's brackets. */
export const HOLES = `${NAME}${DATA}${WORD}`;

/** Every way through a template. A `jump` ends one turn of the loop around it. */
export type Sketch = readonly SketchPart[];
export type SketchPart =
  string | { readonly oneOf: readonly Sketch[] } | { readonly loop: Sketch } | { readonly jump: true };

const MARK = new RegExp(`[${NAME}-${ANYTHING}]`);
const ONLY_DATA = new RegExp(`^[${NAME}${DATA}]*$`);
const ONLY_WORDS = new RegExp(`^[\\w./${HOLES}-]*$`);
const MULTILINE = new RegExp(`[\n${YAML}${ANYTHING}]`);

export function hasMarks(sketch: string): boolean {
  return MARK.test(sketch);
}

export function sketchOfText(text: string): string {
  return hasMarks(text) ? ANYTHING : text;
}

/** Stands for any text that is cut and pasted from these. */
export function blur(...sketches: readonly string[]): string {
  const all = sketches.join('');
  if (ONLY_DATA.test(all)) return DATA;
  if (isWords(all)) return WORD;
  return MULTILINE.test(all) ? ANYTHING : LINE;
}

export function isWords(sketch: string): boolean {
  return ONLY_WORDS.test(sketch);
}

export function quoted(sketch: string): string {
  return `"${isWords(sketch) ? sketch : WORD}"`;
}

/** Only a string is known to hold the name. */
export function asJson(sketch: string): string {
  return sketch.includes(NAME) && isWords(sketch) ? quoted(sketch) : VALUE;
}

/** Stands for any number of lines with at least this indentation. */
export function indentedLine(width: number, sketch: string): string {
  const isClosed = sketch === YAML || sketch === VALUE || isWords(sketch);
  return `\n${' '.repeat(Math.min(width, 100))}${isClosed ? VALUE : LINE}`;
}

/** A loop within one line is a hole in it, since the line would otherwise grow without end. */
export function repeated(body: Sketch): SketchPart {
  const text = textsOf(body).join('');
  if (text === '') return '';
  return MULTILINE.test(text) ? { loop: body } : blur(text);
}

function textsOf(flow: Sketch): string[] {
  return flow.flatMap((step) => {
    if (typeof step === 'string') return step;
    return 'jump' in step ? [] : textsOf('loop' in step ? step.loop : step.oneOf.flat());
  });
}
