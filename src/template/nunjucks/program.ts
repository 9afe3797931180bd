import nunjucks from 'nunjucks';
import { transform } from 'nunjucks/src/transformer.js';
import { isObject, type JsonObject } from '../../api/object.ts';
import { Placeholders } from '../../generated-values/placeholders.ts';
import type { Expiry } from '../expiry.ts';
import { Generator } from '../generator.ts';
import { checkDepth, checkSize } from '../limits.ts';
import type { LookupReads } from '../reads/reads.ts';
import { SecretTrail } from '../secret-trail.ts';
import { defined, ENCODERS, FILTERS, printedText } from './filters.ts';
import { Generated, Opaque } from './generated.ts';
import { instrument } from './instrument.ts';
import { type Callable, compiler, type NunjucksNode, type Runtime, runtime } from './internals.ts';
import { join, MarkedString, markedOrPlain, piecesOf } from './marked.ts';
import { markOwn } from './own.ts';
import type { NunjucksJob, Piece } from './protocol.ts';
import { readsOfNunjucks } from './reads.ts';
import { followSecrets } from './secrets.ts';
import { NunjucksTracer, type Stem } from './tracer.ts';
import { OWN_CALL, variablesOf } from './variables.ts';

/**
 * One compiled template. Printing appends a piece's number, not its text, to Nunjucks' buffer, and the numbers are
 * turned back into pieces wherever a buffer becomes a value. So no text can forge a mark.
 */
export class Program {
  /** The line that ran last. */
  line = 1;
  readonly reads: LookupReads | undefined;
  private readonly template: nunjucks.Template;
  private pieces: Piece[] = [];
  private size = 0;
  private depth = 0;
  private thrown: unknown;
  private tracer = new NunjucksTracer();
  private trail = new SecretTrail();
  /** The value of the template's own that the expression being printed has come to, if any. */
  private own: { readonly value: unknown } | undefined;
  private generated = new Generated(new Generator(new Placeholders('')));
  private readonly macros = new WeakSet<object>();

  constructor(tree: NunjucksNode) {
    this.reads = readsOfNunjucks(tree);
    const blocks = new Function(codeOf(tree))() as { root: Callable };
    const ours = this.runtime();
    const root: Callable = (env, context, frame, _, done) => blocks.root(env, context, frame, ours, done);
    const code = { type: 'code', obj: { ...blocks, root } };
    this.template = new nunjucks.Template(code as unknown as string, this.environment());
  }

  run(job: NunjucksJob, expiry: Expiry, trail: SecretTrail): readonly Piece[] {
    this.trail = trail;
    this.own = undefined;
    this.line = 1;
    this.size = 0;
    this.depth = 0;
    this.thrown = undefined;
    this.tracer = new NunjucksTracer();
    this.generated = new Generated(new Generator(new Placeholders(job.seal)));
    const variables = { ...variablesOf(job, this.tracer, expiry, trail), ...this.generated.functions };
    try {
      return this.piecesIn(this.template.render(variables));
    } catch (error) {
      throw this.thrown ?? error;
    } finally {
      this.pieces = [];
    }
  }

  private environment(): nunjucks.Environment {
    const environment = new nunjucks.Environment([], { autoescape: false });
    const filters = {
      ...FILTERS,
      ...this.tracingFilters(),
      $at: (line: number): number => (this.line = line),
      $after: (_: number, value: unknown): unknown => value,
      $defined: defined,
      $join: join,
      $own: (value: unknown): unknown => {
        this.own = { value };
        return value;
      },
      $ownCall: (): symbol => OWN_CALL,
      $captured: (buffer: string): unknown => markedOrPlain(this.released(buffer)),
      $text: (line: number, text: string): string => this.print(line, [{ text, line }]),
      $print: (line: number, pieces: readonly Piece[]): string => this.print(line, pieces),
    };
    for (const [name, filter] of Object.entries(filters)) environment.addFilter(name, filter as Callable);
    const getFilter = environment.getFilter.bind(environment);
    environment.getFilter = (name): Callable => {
      const filter = getFilter(name);
      const { generated, trail } = this;
      return function (this: unknown, ...args): unknown {
        const result = generated.filter(name, args, () => filter.apply(this, args));
        followSecrets(trail, name, args, result);
        // A built-in filter hands Marked text back as an object that only looks like a string.
        return sized(
          result instanceof String && !(result instanceof MarkedString || result instanceof Opaque)
            ? String(result)
            : result,
        );
      };
    };
    return environment;
  }

  private tracingFilters(): Record<string, (...args: never[]) => unknown> {
    const encoder =
      (encode: (value: unknown) => MarkedString) =>
      (value: unknown): MarkedString => {
        const text = encode(value);
        const absences = this.tracer.held.absencesIn(value);
        return absences.length === 0 ? text : new MarkedString(text.pieces.map((piece) => ({ ...piece, absences })));
      };
    return {
      ...Object.fromEntries(Object.entries(ENCODERS).map(([name, encode]) => [name, encoder(encode)])),
      $enter: (): Stem => this.tracer.enter(),
      $leave: (outer: Stem, value: unknown): unknown => {
        this.tracer.leave(outer);
        return value;
      },
      $carry: (outer: Stem, value: unknown): unknown => this.tracer.carry(outer, value),
      $plain: (value: unknown): unknown => this.tracer.plain(value),
      $hold: (container: Record<string, unknown>): unknown => this.tracer.hold(container),
      $test: (...args: Parameters<NunjucksTracer['test']>): unknown => this.tracer.test(...args),
      $skipped: (): string => this.print(this.line, this.tracer.takeSkipped()),
      $printed: (outer: Stem, value: unknown): readonly Piece[] =>
        this.tracer.printed(outer, this.piecesToPrint(value instanceof MarkedString ? value : printedText(value))),
    };
  }

  private piecesToPrint(value: MarkedString | string): readonly Piece[] {
    const spellings = this.own ? [String(this.own.value), JSON.stringify(String(this.own.value))] : [];
    this.own = undefined;
    const pieces = piecesOf(value);
    return spellings.includes(String(value)) ? pieces.map((piece) => ({ ...piece, isOwn: true })) : pieces;
  }

  /** A method, such as `slice`, may make something of a Secret's value. */
  private member(owner: unknown, key: string): unknown {
    const member = runtime.memberLookup(owner, key);
    if (typeof member !== 'function' || !this.trail.isInUse) return member;
    return (...args: unknown[]): unknown => {
      const result = member(...args);
      followSecrets(this.trail, String(key), [owner, ...args], result);
      return result;
    };
  }

  private runtime(): Runtime {
    const released = (buffer: unknown): MarkedString => new MarkedString(this.released(String(buffer)));
    return {
      ...runtime,
      // Compiled code wraps a macro's buffer in `new SafeString`, and that of super() in markSafe.
      SafeString: new Proxy(MarkedString, { construct: (_, [buffer]): object => released(buffer) }),
      markSafe: released,
      makeMacro: (names, keywords, body) => {
        const macro = runtime.makeMacro(names, keywords, this.limitingDepth(body));
        this.macros.add(macro);
        return macro;
      },
      plain: (value) => this.tracer.plain(value),
      // `constructor` is a legal label.
      memberLookup: (owner, key) => {
        this.generated.checkMember(owner);
        this.tracer.note(this.tracer.held.queryAt(owner, key));
        return isData(owner) && !Object.hasOwn(owner, key) ? undefined : this.member(owner, key);
      },
      callWrap: (callee, name, context, args) => {
        const isMacro = this.macros.has(callee as object);
        const given = isMacro ? args : args.map((arg) => this.tracer.plainArgument(arg));
        if (!isMacro) this.generated.checkCall(callee, given);
        return sized(runtime.callWrap(callee, name, context, given));
      },
      handleError: (error) => {
        this.thrown ??= error;
        return new Error('the template failed');
      },
    };
  }

  private limitingDepth(body: Callable): Callable {
    return (...args) => {
      checkDepth(++this.depth);
      const { line } = this;
      const result = body(...args);
      this.line = line;
      this.depth--;
      return result;
    };
  }

  private print(line: number, pieces: readonly Piece[]): string {
    let numbers = '';
    for (const piece of pieces) {
      if (piece.text === '' && !piece.absences) continue;
      this.size += piece.text.length;
      checkSize(this.size, 'the output');
      numbers += `${this.pieces.push(piece.line === 0 ? { ...piece, line } : piece) - 1},`;
    }
    return numbers;
  }

  /** The pieces of a buffer that becomes a value. */
  private released(buffer: string): Piece[] {
    const pieces = this.piecesIn(buffer);
    this.tracer.noteBlank(pieces);
    return pieces;
  }

  private piecesIn(buffer: string): Piece[] {
    const pieces = buffer.split(',').flatMap((number) => (number === '' ? [] : (this.pieces[Number(number)] ?? [])));
    // They count again once the value is printed.
    for (const { text } of pieces) this.size -= text.length;
    return pieces;
  }
}

function codeOf(tree: NunjucksNode): string {
  const generator = new compiler.Compiler();
  const compileSymbol = generator.compileSymbol.bind(generator);
  generator.compileSymbol = (node, frame): void => {
    generator._emit('runtime.plain(');
    compileSymbol(node, frame);
    generator._emit(')');
  };
  generator.compile(transform(instrument(markOwn(tree)), []));
  return generator.getCode();
}

function isData(value: unknown): value is JsonObject {
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
}

function sized(value: unknown): unknown {
  if (typeof value === 'string') checkSize(value.length);
  return value;
}
