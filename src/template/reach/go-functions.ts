import {
  ANYTHING,
  asJson,
  blur,
  DATA,
  hasMarks,
  indentedLine,
  LINE,
  NAME,
  quoted,
  VALUE,
  WORD,
  YAML,
} from './sketch.ts';

type Sketcher = (args: readonly string[]) => string;

function each(names: string, sketcher: Sketcher): [string, Sketcher][] {
  return names.split(/\s+/).map((name) => [name, sketcher]);
}

/** They return only parts of their arguments, letters, digits, `-` and `_`. */
const REARRANGING = `and or default coalesce ternary lower upper title untitle kebabcase snakecase camelcase nospace
  trim trimAll trimPrefix trimSuffix trunc substr replace repeat join split splitList regexFind toString base
  list tuple dict append push prepend concat first last rest initial reverse uniq without compact sortAlpha slice
  keys values pick omit dig get deepCopy`;
const COUNTING = `not eq ne lt le gt ge empty len has hasKey contentSize contains hasPrefix hasSuffix regexMatch until untilStep
  int int64 atoi add add1 sub mul div mod max min sha1sum sha256sum adler32sum b64enc b32enc slug before
  randAlpha randAlphaNum randAscii randNumeric randBytes randInt uuidv4 genPrivateKey bcrypt`;

const SKETCHERS: ReadonlyMap<string, Sketcher> = new Map([
  ...each(REARRANGING, (args) => blur(...args)),
  ...each(COUNTING, () => WORD),
  ...each('lookup mustLookup lookupAll', () => DATA),
  ...each('b64dec fromYaml fromJson', (args) => (blur(...args) === DATA ? DATA : ANYTHING)),
  ...each('regexReplaceAll regexReplaceAllLiteral', (args) => blur(...args.slice(1))),
  ...each('toJson toRawJson mustToJson', ([value = '']) => asJson(value)),
  ...each('print cat date', (args) => blur(' ', ...args)),
  ['htpasswd', (args): string => blur(':', ...args)],
  ['toYaml', (): string => YAML],
  ...each('fail reject', () => ''),
  ['index', ([collection = '']): string => blur(collection)],
  ['required', ([, value = '']): string => value],
  ['quote', (args): string => (args.length === 1 ? quote(args[0] ?? '') : LINE)],
  ['squote', (args): string => (args.length === 1 && args[0] === NAME ? `'${NAME}'` : blur("'", ...args))],
  ['printf', printf],
  ['nindent', ([width = '', text = '']): string => indented(width, text)],
  ['indent', ([width = '', text = '']): string => indented(width, text).replace(/^\n(.*)/, '$1\n$1')],
]);

/** What a function may return, given what its arguments may be. */
export function sketchCall(name: string, args: readonly string[]): string {
  return SKETCHERS.get(name)?.(args) ?? ANYTHING;
}

/** Of nil it makes nothing at all, not even quotes. */
function quote(value: string): string {
  return value === blur(value) ? VALUE : quoted(value);
}

function indented(width: string, text: string): string {
  return /^\d+$/.test(width) ? indentedLine(Number(width), text) : ANYTHING;
}

function printf([format = '', ...args]: readonly string[]): string {
  const [first = '', ...rest] = format.split(/%[svd]/);
  const text = first + rest.join('');
  if (rest.length !== args.length || hasMarks(text) || text.includes('%')) return ANYTHING;
  const verbs = format.match(/%[svd]/g) ?? [];
  // A verb that does not fit its argument prints a complaint around it.
  const printed = args.map((arg, i) => (arg.includes(NAME) && verbs[i] !== '%d' ? arg : blur(arg, WORD)));
  return first + rest.map((next, i) => printed[i] + next).join('');
}
