import { RANDOM_TEXTS } from '../../generator.ts';
import { checkDepth } from '../../limits.ts';
import { isStr, textOf } from '../values/str.ts';
import { Dict, List, type Value } from '../values/value.ts';
import { type CallContext, callFunction, define, type Functions, type GoFunction } from './define.ts';

export const GENERATED: Functions = {
  ...Object.fromEntries(
    RANDOM_TEXTS.map((name) => [name, define(['int'], (length, { generator }) => generator.text(name, length))]),
  ),
  randInt: define(['int', 'int'], (min, max, { generator }) => generator.randInt(min, max)),
  uuidv4: define([], ({ generator }) => generator.uuidv4()),
  genPrivateKey: define(['string'], (type, { generator }) => generator.genPrivateKey(type)),
  bcrypt: define(['string'], (password, { generator }) => generator.bcrypt(password)),
  htpasswd: define(['string', 'string'], (user, password, { generator }) => generator.htpasswd(user, password)),
};

/** They pass a word on whole, whatever its characters. */
const CARRIERS: ReadonlySet<string> = new Set(
  `quote squote print println cat join toString trim indent nindent toYaml toJson mustToJson toPrettyJson toRawJson toToml
  fromYaml fromJson default coalesce ternary required empty not and or include tpl list tuple append push prepend dict set
  dig bcrypt htpasswd`.split(/\s+/),
);
/** Any other verb, or a width, works on the characters. */
const PLAIN_VERB = /%(?:%|(?:\[\d+\])?[svqd])/g;

/** Calls a function in a run that has generated values, which may be among its arguments. */
export function callAmongGenerated(
  name: string,
  fn: GoFunction,
  values: readonly Value[],
  context: CallContext,
): Value {
  const { generator, budget } = context;
  const isGenerated = (value: Value): boolean => isStr(value) && generator.madePartOf(textOf(value));
  const holdsGenerated = (value: Value, depth: number): boolean => {
    checkDepth(depth);
    budget.spend(1);
    if (value instanceof List) return value.items.some((item) => holdsGenerated(item, depth + 1));
    if (!(value instanceof Dict)) return isGenerated(value);
    return value.entries(budget).some((entry) => entry.some((part) => holdsGenerated(part, depth + 1)));
  };
  const [first = null] = values;
  if (name === 'printf' && isStr(first)) {
    const isPlain = !textOf(first).replace(PLAIN_VERB, '').includes('%');
    if (!isPlain && values.some((value) => holdsGenerated(value, 0))) generator.refuse();
    const result = callFunction(fn, values, context);
    // Given text, %d prints a complaint around it.
    return isStr(result) && textOf(result).includes('%!d(string=') && isGenerated(result) ? generator.refuse() : result;
  }
  if (CARRIERS.has(name) || !values.some(isGenerated)) return callFunction(fn, values, context);
  if ((name !== 'b64enc' && name !== 'sha256sum') || values.length !== 1 || !isStr(first)) return generator.refuse();
  budget.allocate(2 * textOf(first).length);
  return generator.later(name, textOf(first));
}
