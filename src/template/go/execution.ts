import type { JsonObject } from '../../api/object.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import type { Asked, LookupQuery } from '../contract.ts';
import type { Expiry } from '../expiry.ts';
import { foundNothing, leavesGap, lookupToBlame } from '../gaps.ts';
import { Generator } from '../generator.ts';
import { type Budget, checkDepth, MAX_MESSAGE_BYTES, TemplateError } from '../limits.ts';
import type { SecretTrail } from '../secret-trail.ts';
import type { RenderedText } from '../text.ts';
import { Expressions, type Frame } from './expression.ts';
import { stringOf, writeValue } from './format/print.ts';
import type { CallContext } from './functions/define.ts';
import type { RegexCache } from './functions/regex-cache.ts';
import { outlineOf } from './lead.ts';
import { Output } from './output.ts';
import { Provenance } from './provenance.ts';
import type { Body, Node, Tree } from './syntax/ast.ts';
import { parseTree } from './syntax/parser.ts';
import type { Literal } from './syntax/pipeline-parser.ts';
import { type MaybeValue, plain, queryOf, stemming, Traced, type Tracked } from './traced.ts';
import { toUnicode } from './values/bytes.ts';
import { fromJson } from './values/from-json.ts';
import { type Str, textOf } from './values/str.ts';
import { Dict, fail, integerOf, isTrue, List, SizedInt, typeOf, type Value } from './values/value.ts';

export type SyncLookup = (query: Asked) => JsonObject;

export interface RunState {
  readonly budget: Budget;
  readonly expiry: Expiry;
  readonly trail: SecretTrail;
}

type Jump = 'break' | 'continue' | undefined;

const PARSE_STEPS_PER_BYTE = 3;
const LOOKUP_STEPS = 20;

/** One run of a template over one source. */
export class Execution implements CallContext {
  readonly budget: Budget;
  readonly regexes: RegexCache;
  readonly expiry: Expiry;
  readonly generator = new Generator(placeholders);
  private readonly expressions: Expressions;
  private readonly find: SyncLookup;
  private readonly trail: SecretTrail;
  private readonly provenance: Provenance;
  private out: Output;
  /** Those of the template, then those of each `tpl` that is running. */
  private readonly definitions: Tree['definitions'][] = [];
  private depth = 0;
  /** While `tpl` runs, lines are those of its text, so errors name the line that called it. */
  private tplLine: number | undefined;
  private hasReadSecret = false;

  constructor(regexes: RegexCache, find: SyncLookup, { budget, expiry, trail }: RunState) {
    this.trail = trail;
    this.provenance = new Provenance(trail);
    this.expiry = expiry;
    this.budget = budget;
    this.regexes = regexes;
    this.find = find;
    this.out = new Output(budget);
    this.expressions = new Expressions(this, this.provenance);
  }

  run({ body, definitions }: Tree, dot: Value, isSecret: boolean): RenderedText {
    this.hasReadSecret = isSecret;
    this.definitions.push(definitions);
    try {
      this.body(body, dot, [dot]);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const { running, line } = this.expressions;
      const { cause, ownMessage } = error.failure;
      const within = [this.tplLine && running !== 'tpl' && 'tpl', running, error.message].filter(Boolean);
      const message = cause === 'rejected' ? error.message : within.join(': ');
      throw new TemplateError(cause, message, this.tplLine ?? line, ownMessage);
    }
    return { ...this.out.finish(), ownNames: this.provenance.ownNames };
  }

  include(name: Str): Str {
    return this.capture(this.definition(name));
  }

  tpl(text: string, literal: Literal): Str {
    this.budget.spend(20 + text.length * PARSE_STEPS_PER_BYTE);
    const { body, definitions } = parseTree(toUnicode(text), literal);
    const outerLine = this.tplLine;
    this.tplLine ??= this.expressions.line;
    this.definitions.push(definitions);
    const result = this.capture(body);
    this.definitions.pop();
    this.tplLine = outerLine;
    return result;
  }

  lookup(query: LookupQuery, isSteered: boolean): Value {
    this.budget.spend(LOOKUP_STEPS);
    this.hasReadSecret ||= query.kind.toLowerCase() === 'secret';
    const answer = this.find({ ...query, isSteered: isSteered || this.expressions.hasComputedEmptyArgument });
    this.trail.read(query.kind, answer);
    const value = fromJson(answer, { budget: this.budget, untrusted: true, integers: true });
    if (foundNothing(query, answer)) this.expressions.returned = new Traced(value, query);
    return value;
  }

  disclose(text: Str, onlyOwn: boolean = this.hasReadSecret): string {
    let shown = textOf(text).slice(0, MAX_MESSAGE_BYTES);
    const hidden = onlyOwn && typeof text !== 'string' ? text.spans : [];
    for (const { start, end } of hidden.filter((span) => span.start < MAX_MESSAGE_BYTES).reverse()) {
      shown = `${shown.slice(0, start)}***${shown.slice(end)}`;
    }
    return toUnicode(shown);
  }

  private definition(name: Str): Body {
    const key = textOf(name);
    const body = this.definitions.findLast((defined) => defined.has(key))?.get(key);
    return body ?? fail(`template "${this.disclose(name)}" not defined`);
  }

  /** Runs a body on the last argument of the running function. */
  private capture(body: Body): Str {
    const { out, expressions } = this;
    const { line, running } = expressions;
    this.out = new Output(this.budget);
    expressions.running = undefined;
    this.invoke(body, expressions.lastArgument ?? undefined);
    const captured = this.out.build();
    const { gaps } = this.out;
    expressions.returned =
      gaps.length > 0 ? new Traced(captured, lookupToBlame(textOf(captured), gaps), gaps) : captured;
    this.out = out;
    Object.assign(expressions, { line, running });
    return captured;
  }

  private invoke(body: Body, dot: Tracked): void {
    checkDepth(++this.depth);
    this.body(body, dot, [dot]);
    this.depth--;
  }

  private body(body: Body, dot: Tracked, frame: Frame): Jump {
    this.budget.spend(1);
    this.expressions.enter();
    let jump: Jump;
    for (let i = 0; i < body.length && jump === undefined; i++) jump = this.node(body[i] as Node, dot, frame);
    this.expressions.leave();
    return jump;
  }

  private node(node: Node, dot: Tracked, frame: Frame): Jump {
    const { expressions } = this;
    expressions.line = node.line;
    switch (node.kind) {
      case 'text':
        this.out.addLiteral(node);
        return undefined;
      case 'action': {
        const value = expressions.pipeline(node.pipeline, dot, frame);
        if (node.pipeline.targets.length === 0) this.print(node, value);
        return undefined;
      }
      case 'if':
      case 'with':
        return this.conditional(node, dot, frame);
      case 'range':
        return this.range(node, dot, frame);
      case 'template':
        this.invoke(this.definition(node.name), node.pipeline && expressions.pipeline(node.pipeline, dot, frame));
        return undefined;
      default:
        return node.kind;
    }
  }

  private print(node: Node, value: Tracked): void {
    const { out } = this;
    const start = out.text.length;
    writeValue(out.from(node), plain(value) ?? '<no value>');
    if (value instanceof Traced)
      out.addGaps(value.gapsWhenPrintedAs(textOf(stringOf(value.value ?? '<no value>', this.budget))), start);
  }

  private conditional({ kind, branches, otherwise }: Node & { kind: 'if' | 'with' }, dot: Tracked, frame: Frame): Jump {
    for (const { condition, body } of branches) {
      const value = this.expressions.pipeline(condition, dot, frame);
      if (isTrue(plain(value))) return this.body(body, kind === 'with' ? value : dot, frame);
      if (branches.length === 1 && otherwise.length === 0) this.skip(body, value);
    }
    return this.body(otherwise, dot, frame);
  }

  private skip(body: Body, cause: Tracked): void {
    const { lead, matters } = outlineOf(body);
    const query = queryOf(cause);
    const at = this.out.text.length;
    if (leavesGap(matters, query)) this.out.gaps.push({ start: at, end: at, query, lead });
  }

  private range({ over, body, otherwise }: Node & { kind: 'range' }, dot: Tracked, frame: Frame): Jump {
    const { targets } = over;
    let isEmpty = true;
    const value = this.expressions.pipeline(over, dot, frame);
    for (const [key, given] of this.iterate(plain(value), targets.length)) {
      const item = given === null ? given : stemming(given, queryOf(value));
      isEmpty = false;
      this.budget.spend(1);
      for (const [i, slot] of targets.entries()) frame[slot] = i === targets.length - 1 ? item : key;
      if (this.body(body, item, frame) === 'break') break;
    }
    if (isEmpty && otherwise.length === 0) this.skip(body, value);
    // As in Go, a break in the else branch ends only this range, and a continue goes to the outer one.
    return isEmpty && this.body(otherwise, dot, frame) === 'continue' ? 'continue' : undefined;
  }

  private *iterate(value: MaybeValue, variables: number): Iterable<readonly [Value, Value]> {
    if (value instanceof List) for (const [i, item] of value.items.entries()) yield [BigInt(i), item];
    else if (value instanceof Dict) yield* value.entries(this.budget);
    else if (value !== undefined) {
      const count = integerOf(value) ?? fail(`range can't iterate over a value of type ${typeOf(value)}`);
      if (variables > 1) fail("range over a number can't set two variables");
      for (let i = 0n; i < count; i++) yield [i, value instanceof SizedInt ? new SizedInt(i, value.type) : i];
    }
  }
}
