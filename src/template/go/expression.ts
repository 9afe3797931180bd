import { checkDepth, MAX_DEPTH } from '../limits.ts';
import { type CallContext, callFunction, type GoFunction } from './functions/define.ts';
import { callAmongGenerated } from './functions/generated.ts';
import { missingFieldMessage } from './hints.ts';
import type { Provenance } from './provenance.ts';
import { type Command, type Operand, type Pipeline, UNDECLARED, type VariableSlot } from './syntax/ast.ts';
import { plain, queryOf, stemming, Traced, type Tracked } from './traced.ts';
import { GoTracer } from './tracer.ts';
import { toUnicode } from './values/bytes.ts';
import { Dict, fail, isTrue, Struct, type Value } from './values/value.ts';

/** The variables of one call of a template, by slot. */
export type Frame = Tracked[];

/** Nesting and recursion multiply, and their product must fit the stack. */
const NESTING_PER_LEVEL = 5;

const NO_ARGS: readonly Operand[] = [];

/** Evaluates pipelines, and remembers where it is for the sake of errors. */
export class Expressions {
  line = 1;
  /** The function that is running, if any. */
  running: string | undefined;
  /** Set by `lookup`, `include` and `tpl`, which know best what their result stems from. */
  returned: Tracked;
  private readonly tracer: GoTracer;
  private nesting = 0;
  /** Of the running function: its arguments as the template spells them, and their values with the piped one last. */
  private operands = NO_ARGS;
  private given: readonly Tracked[] = [];
  private readonly context: CallContext;

  private readonly provenance: Provenance;

  constructor(context: CallContext, provenance: Provenance) {
    this.provenance = provenance;
    this.context = context;
    this.tracer = new GoTracer(context.budget);
  }

  /** Of the running function, for `include` and `tpl` to take their dot from. */
  get lastArgument(): Tracked {
    return this.given.at(-1);
  }

  /** Empty text carries no mark of its origin, so an empty argument is the template's own only as a constant. */
  get hasComputedEmptyArgument(): boolean {
    return this.given.some((value, i) => !isTrue(plain(value)) && this.operands[i]?.kind !== 'constant');
  }

  enter(): void {
    if (++this.nesting > MAX_DEPTH * NESTING_PER_LEVEL) checkDepth(this.nesting);
  }

  leave(): void {
    this.nesting--;
  }

  pipeline({ commands, targets }: Pipeline, dot: Tracked, frame: Frame): Tracked {
    let piped: Tracked;
    for (const command of commands) piped = this.command(command, dot, frame, piped) ?? null;
    const result = piped ?? undefined;
    for (const slot of targets) this.assign(frame, slot, result);
    return result;
  }

  assign(frame: Frame, slot: VariableSlot, value: Tracked): void {
    if (slot === UNDECLARED) fail('undefined variable: declare it with := before assigning it with =');
    // Growing the frame is work too.
    if (slot > frame.length) this.context.budget.scan((slot - frame.length) * 8);
    frame[slot] = value;
  }

  /** `piped` is absent for the first command of a pipeline. */
  private command({ head, args, line }: Command, dot: Tracked, frame: Frame, piped: Tracked): Tracked {
    this.line = line;
    if (head.kind === 'constant' && head.value === null) fail('nil is not a command');
    if (head.kind !== 'function' && head.kind !== 'fields' && (args.length > 0 || piped !== undefined)) {
      fail("can't give an argument to what is not a function");
    }
    return this.operand(head, dot, frame, args, piped);
  }

  private operand(operand: Operand, dot: Tracked, frame: Frame, args = NO_ARGS, piped?: Tracked): Tracked {
    this.context.budget.spend(1);
    switch (operand.kind) {
      case 'constant':
        return operand.value;
      case 'dot':
        return dot;
      case 'variable':
        return operand.slot === UNDECLARED ? fail(`undefined variable "${operand.name}"`) : frame[operand.slot];
      case 'function':
        return this.call(operand.name, operand.fn, dot, frame, args, piped);
      case 'fields':
        return this.fields(this.operand(operand.of, dot, frame), operand.names, dot, frame, args, piped);
      case 'group': {
        this.enter();
        const result = this.pipeline(operand.pipeline, dot, frame);
        this.leave();
        return result;
      }
    }
  }

  private fields(
    start: Tracked,
    names: readonly string[],
    dot: Tracked,
    frame: Frame,
    args: readonly Operand[],
    piped: Tracked,
  ): Tracked {
    let value = plain(start);
    let query = queryOf(start);
    for (let i = 0; i < names.length && value !== undefined; i++) {
      const name = names[i] as string;
      const takesArgs = i === names.length - 1 && (args.length > 0 || piped !== undefined);
      this.context.budget.spend(value instanceof Struct ? value.stepsPerField : 1);
      if (value === null) fail(`nil pointer evaluating field ${toUnicode(name)}`);
      const method: GoFunction | undefined = value instanceof Struct ? value.method(name) : undefined;
      if (method !== undefined) {
        value = plain(
          takesArgs ? this.call(name, method, dot, frame, args, piped) : this.call(name, method, dot, frame),
        );
        continue;
      }
      query ??= this.tracer.held.queryAt(value, name);
      value = fieldOf(value, names, i);
      if (takesArgs) fail(`${toUnicode(name)} is not a method but has arguments`);
    }
    return stemming(value, query);
  }

  private call(name: string, fn: GoFunction, dot: Tracked, frame: Frame, args = NO_ARGS, piped?: Tracked): Tracked {
    const { line } = this;
    const given: Tracked[] = [];
    for (const arg of args) {
      const value = this.operand(arg, dot, frame) ?? null;
      if ((name === 'and' || name === 'or') && isTrue(plain(value)) === (name === 'or')) return value;
      given.push(arg.kind === 'constant' ? asParameter(value, fn, given.length) : value);
    }
    if (piped !== undefined) given.push(piped);
    this.line = line;
    this.running = name;
    this.context.budget.spend(2);
    this.operands = args;
    this.given = given;
    const isTraced = given.some((value) => value instanceof Traced);
    const values = isTraced ? given.map((value) => plain(value) ?? null) : (given as Value[]);
    const result = this.context.generator.isInUse
      ? callAmongGenerated(name, fn, values, this.context)
      : callFunction(fn, values, this.context);
    this.provenance.called(name, values, result);
    const { returned } = this;
    this.running = undefined;
    this.returned = undefined;
    return returned ?? (isTraced || this.tracer.held.isInUse ? this.tracer.through(name, given, result) : result);
  }
}

/** The field `names[at]` of a map or a struct. Only a map may lack it, which gives undefined. */
function fieldOf(receiver: Value, names: readonly string[], at: number): Value | undefined {
  const name = names[at] as string;
  if (receiver instanceof Dict) return receiver.field(name);
  const value = receiver instanceof Struct ? receiver.field(name) : undefined;
  return value === undefined ? fail(missingFieldMessage(receiver, names.slice(at, at + 2))) : value;
}

/** A constant takes the type of its parameter, so 1e3 serves as an int. */
function asParameter(constant: Tracked, { params, rest }: GoFunction, index: number): Tracked {
  return Number.isInteger(constant) && (params[index] ?? rest) === 'int' ? BigInt(constant as number) : constant;
}
