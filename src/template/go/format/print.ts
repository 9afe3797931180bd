import { type Budget, checkDepth } from '../../limits.ts';
import { isStr, type Str, StrBuilder } from '../values/str.ts';
import {
  Dict,
  EMPTY_INTERFACE,
  kindOf,
  List,
  NamedInt,
  SizedInt,
  Struct,
  typeOf,
  type Value,
} from '../values/value.ts';
import { type Directive, writeFloat, writeInteger, writePadded, writeString } from './scalar.ts';

const PLAIN: Directive = { verb: 'v', flags: '' };
/** How a value shows inside the complaint about a verb that does not suit it. */
const OWN_VERBS: Readonly<Record<string, string>> = { string: 's', float64: 'g', bool: 't', struct: 's', ptr: 's' };

/** As Go's `%v` shows it. */
export function stringOf(value: Value, budget: Budget): Str {
  if (isStr(value)) return value;
  const out = new StrBuilder(budget);
  writeValue(out, value);
  return out.build();
}

export function writeValue(out: StrBuilder, value: Value, directive = PLAIN, depth = 0): void {
  if (directive === PLAIN && isStr(value)) out.add(value);
  else if (!write(out, value, directive, depth)) {
    out.add(`%!${directive.verb}(`);
    if (value === null) out.add('<nil>');
    else
      writeValue(out.add(`${typeOf(value)}=`), value, { ...directive, verb: OWN_VERBS[kindOf(value)] ?? 'd' }, depth);
    out.add(')');
  }
}

/** Whether this is `%#v`, which writes a value as Go source. */
function isGoSyntax({ verb, flags }: Directive): boolean {
  return verb === 'v' && flags.includes('#');
}

/** False if the verb does not suit the value. */
function write(out: StrBuilder, value: Value, directive: Directive, depth: number): boolean {
  const { verb } = directive;
  out.budget.spend(2);
  if (value === null) return writeNil(out, directive, depth);
  if (verb === 'T') return writeString(out, typeOf(value), { ...directive, verb: 's' });
  if (isStr(value)) return writeString(out, value, directive);
  if (typeof value === 'boolean') return (verb === 'v' || verb === 't') && writePadded(out, String(value), directive);
  if (typeof value === 'number') return writeFloat(out, value, directive);
  if (typeof value === 'bigint') return writeInteger(out, value, directive);
  if (value instanceof SizedInt) return writeSizedInt(out, value, directive);
  const described = value instanceof Struct ? value.describe() : undefined;
  if (described !== undefined) {
    out.budget.spend(20);
    return writeString(out, described, directive);
  }
  checkDepth(depth + 1);
  writeComposite(out, value, directive, depth + 1);
  return true;
}

function writeNil(out: StrBuilder, directive: Directive, depth: number): boolean {
  if (depth > 0) return writePadded(out, isGoSyntax(directive) ? `${EMPTY_INTERFACE}(nil)` : '<nil>', PLAIN);
  return (directive.verb === 'v' || directive.verb === 'T') && writePadded(out, '<nil>', directive);
}

function writeSizedInt(out: StrBuilder, value: SizedInt, directive: Directive): boolean {
  if (value instanceof NamedInt && 'vsq'.includes(directive.verb)) return writeString(out, value.name, directive);
  const isHex = isGoSyntax(directive) && value.type !== 'int64';
  return writeInteger(out, value.value, isHex ? { ...directive, verb: 'x' } : directive);
}

function writeComposite(out: StrBuilder, value: List | Dict | Struct, directive: Directive, depth: number): void {
  const goSyntax = isGoSyntax(directive);
  if (goSyntax && !(value instanceof Struct) && value.isNil) {
    out.add(`${typeOf(value)}(nil)`);
    return;
  }
  const [open, close] = bracketsOf(value, goSyntax);
  writeMembers(out.add(open), value, directive, depth);
  out.add(close);
}

function bracketsOf(value: List | Dict | Struct, goSyntax: boolean): [open: string, close: string] {
  if (goSyntax) return [`${typeOf(value)}{`, '}'];
  if (value instanceof Struct) return ['{', '}'];
  return [value instanceof Dict ? 'map[' : '[', ']'];
}

function writeMembers(out: StrBuilder, value: List | Dict | Struct, directive: Directive, depth: number): void {
  const separator = isGoSyntax(directive) ? ', ' : ' ';
  const separate = (index: number): StrBuilder => (index === 0 ? out : out.add(separator));
  if (value instanceof List) {
    for (const [i, item] of value.items.entries()) writeValue(separate(i), item, directive, depth);
  } else if (value instanceof Dict) {
    for (const [i, [key, item]] of value.entries(out.budget).entries()) {
      writeValue(separate(i), key, directive, depth);
      writeValue(out.add(':'), item, directive, depth);
    }
  } else {
    const named = directive.verb === 'v' && /[#+]/.test(directive.flags);
    for (const [i, name] of value.fieldNames().entries()) {
      writeValue(separate(i).add(named ? `${name}:` : ''), value.field(name) ?? null, directive, depth);
    }
  }
}

/** Go's `Sprint`: a space goes between two operands when neither is a string. */
export function sprint(values: readonly Value[], budget: Budget): Str {
  const out = new StrBuilder(budget);
  for (const [i, value] of values.entries()) {
    if (i > 0 && !isStr(value) && !isStr(values[i - 1])) out.add(' ');
    writeValue(out, value);
  }
  return out.build();
}
