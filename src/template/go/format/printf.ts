import type { Budget } from '../../limits.ts';
import { runesOf } from '../values/bytes.ts';
import { type Str, StrBuilder } from '../values/str.ts';
import { integerOf, typeOf, type Value } from '../values/value.ts';
import { writeValue } from './print.ts';
import type { Directive } from './scalar.ts';

/** Go's own bound on a width or a precision. */
const MAX_WIDTH = 1_000_000;

/** Go's `Sprintf`. A mistake in the format shows in the result, as in `%!d(string=a)`. */
export function sprintf(format: string, args: readonly Value[], budget: Budget): Str {
  return new Printer(format, args, budget).print();
}

class Printer {
  private readonly format: string;
  private readonly args: readonly Value[];
  private readonly out: StrBuilder;
  private at = 0;
  private nextArg = 0;
  private reordered = false;
  private badIndex = false;

  constructor(format: string, args: readonly Value[], budget: Budget) {
    this.format = format;
    this.args = args;
    this.out = new StrBuilder(budget);
  }

  print(): Str {
    const { format, out } = this;
    for (let percent = format.indexOf('%'); percent >= 0; percent = format.indexOf('%', this.at)) {
      out.add(format.slice(this.at, percent));
      this.at = percent + 1;
      this.directive();
    }
    out.add(format.slice(this.at));
    if (this.reordered || this.nextArg >= this.args.length) return out.build();
    for (const [i, arg] of this.args.slice(this.nextArg).entries()) {
      writeValue(out.add(i === 0 ? '%!(EXTRA ' : ', ').add(arg === null ? '' : `${typeOf(arg)}=`), arg);
    }
    return out.add(')').build();
  }

  /** Reads the flags, the width and the precision, which stand between a `%` and its verb. */
  private modifiers(): Omit<Directive, 'verb'> {
    this.badIndex = false;
    let flags = this.run('+-# 0');
    if (flags.length > 1) flags = [...new Set(flags)].join('');
    let indexed = this.index();
    const starred = this.format[this.at] === '*';
    let width = starred ? this.star('%!(BADWIDTH)') : this.number();
    if (starred) indexed = false;
    else if (indexed && width !== undefined) this.badIndex = true;
    if (width !== undefined && width < 0) [flags, width] = [`${flags}-`, -width];

    let precision: number | undefined;
    if (this.format[this.at] === '.' && this.at + 1 < this.format.length) {
      this.at++;
      this.badIndex ||= indexed;
      indexed = this.index();
      if (this.format[this.at] === '*') [precision, indexed] = [this.star('%!(BADPREC)', 0), false];
      else precision = this.number() ?? 0;
    }
    if (!indexed) this.index();
    return { flags, width, precision };
  }

  private directive(): void {
    const { out } = this;
    out.budget.spend(2);
    const { flags, width, precision } = this.modifiers();
    const next = this.format[this.at] ?? '';
    const verb = next < '\x80' ? next : (runesOf(this.format.slice(this.at, this.at + 4))[0] ?? '');
    this.at += verb.length;
    if (verb === '') out.add('%!(NOVERB)');
    else if (verb === '%') out.add('%');
    else if (this.badIndex) out.add(`%!${verb}(BADINDEX)`);
    else if (this.nextArg >= this.args.length) out.add(`%!${verb}(MISSING)`);
    else writeValue(out, this.args[this.nextArg++] ?? null, { verb, flags, width, precision });
  }

  private run(characters: string): string {
    const start = this.at;
    while (this.at < this.format.length && characters.includes(this.format[this.at] as string)) this.at++;
    return this.format.slice(start, this.at);
  }

  private number(): number | undefined {
    const digits = this.run('0123456789');
    if (digits === '') return undefined;
    if (Number(digits.slice(0, -1)) <= MAX_WIDTH) return Number(digits);
    this.at = this.format.length;
    return undefined;
  }

  /** Takes a width or a precision from the arguments. */
  private star(complaint: string, least = -MAX_WIDTH): number | undefined {
    this.at++;
    const integer = this.nextArg < this.args.length ? integerOf(this.args[this.nextArg++] ?? null) : undefined;
    if (integer !== undefined && integer >= least && integer <= MAX_WIDTH) return Number(integer);
    this.out.add(complaint);
    return undefined;
  }

  /** Reads an argument's number, such as `[2]`. */
  private index(): boolean {
    if (this.format[this.at] !== '[') return false;
    this.reordered = true;
    const close = this.format.indexOf(']', this.at);
    this.out.budget.scan((close < 0 ? this.format.length : close) - this.at);
    const digits = close < 0 ? '' : this.format.slice(this.at + 1, close);
    this.at = Math.max(close, this.at) + 1;
    const isNumber = /^\d+$/.test(digits);
    if (isNumber && Number(digits) >= 1 && Number(digits) <= this.args.length) this.nextArg = Number(digits) - 1;
    else this.badIndex = true;
    return isNumber;
  }
}
