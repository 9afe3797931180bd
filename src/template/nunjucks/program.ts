import nunjucks from 'nunjucks';
import { transform } from 'nunjucks/src/transformer.js';
import { isObject, type JsonObject } from '../../api/object.ts';
import { checkDepth, checkSize } from '../limits.ts';
import { defined, FILTERS, textOf } from './filters.ts';
import { instrument } from './instrument.ts';
import { type Callable, compiler, parser, type Runtime, runtime } from './internals.ts';
import { join, Marked, markedOrPlain, piecesOf } from './marked.ts';
import type { Piece } from './protocol.ts';

/**
 * One compiled template. Printing appends a piece's number, not its text, to Nunjucks' buffer, and the numbers are
 * turned back into pieces wherever a buffer becomes a value. So no text can forge a mark.
 */
export class Program {
  /** The line that ran last. */
  line = 1;
  private readonly template: nunjucks.Template;
  private pieces: Piece[] = [];
  private size = 0;
  private depth = 0;
  private thrown: unknown;

  constructor(text: string) {
    const generator = new compiler.Compiler();
    generator.compile(transform(instrument(parser.parse(text)), []));
    const blocks = new Function(generator.getCode())() as { root: Callable };
    const ours = this.runtime();
    const root: Callable = (env, context, frame, _, done) => blocks.root(env, context, frame, ours, done);
    const code = { type: 'code', obj: { ...blocks, root } };
    this.template = new nunjucks.Template(code as unknown as string, this.environment());
  }

  run(variables: object): readonly Piece[] {
    this.line = 1;
    this.size = 0;
    this.depth = 0;
    this.thrown = undefined;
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
      $at: (line: number): number => (this.line = line),
      $after: (_: number, value: unknown): unknown => value,
      $defined: defined,
      $join: join,
      $captured: (buffer: string): unknown => markedOrPlain(this.piecesIn(buffer)),
      $text: (line: number, text: string): string => this.print(line, [{ text, line }]),
      $print: (line: number, value: unknown): string =>
        this.print(line, piecesOf(value instanceof Marked ? value : textOf(value))),
    };
    for (const [name, filter] of Object.entries(filters)) environment.addFilter(name, filter as Callable);
    const getFilter = environment.getFilter.bind(environment);
    environment.getFilter = (name): Callable => {
      const filter = getFilter(name);
      return function (this: unknown, ...args): unknown {
        const result = filter.apply(this, args);
        // A built-in filter hands Marked text back as an object that only looks like a string.
        return sized(result instanceof String && !(result instanceof Marked) ? String(result) : result);
      };
    };
    return environment;
  }

  private runtime(): Runtime {
    const released = (buffer: unknown): Marked => new Marked(this.piecesIn(String(buffer)));
    return {
      ...runtime,
      // Compiled code wraps a macro's buffer in `new SafeString`, and that of super() in markSafe.
      SafeString: new Proxy(Marked, { construct: (_, [buffer]): object => released(buffer) }),
      markSafe: released,
      makeMacro: (names, keywords, body) => runtime.makeMacro(names, keywords, this.limitingDepth(body)),
      // `constructor` is a legal label.
      memberLookup: (owner, key) =>
        isData(owner) && !Object.hasOwn(owner, key) ? undefined : runtime.memberLookup(owner, key),
      callWrap: (...call) => sized(runtime.callWrap(...call)),
      handleError: (error) => {
        this.thrown ??= error;
        return new Error('the template failed');
      },
    };
  }

  private limitingDepth(body: Callable): Callable {
    return (...args) => {
      checkDepth(++this.depth);
      const result = body(...args);
      this.depth--;
      return result;
    };
  }

  private print(line: number, pieces: readonly Piece[]): string {
    let numbers = '';
    for (const piece of pieces) {
      if (piece.text === '') continue;
      this.size += piece.text.length;
      checkSize(this.size, 'the output');
      numbers += `${this.pieces.push(piece.line === 0 ? { ...piece, line } : piece) - 1},`;
    }
    return numbers;
  }

  private piecesIn(buffer: string): Piece[] {
    const pieces = buffer.split(',').flatMap((number) => (number === '' ? [] : (this.pieces[Number(number)] ?? [])));
    // They count again once the value is printed.
    for (const { text } of pieces) this.size -= text.length;
    return pieces;
  }
}

function isData(value: unknown): value is JsonObject {
  return isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
}

function sized(value: unknown): unknown {
  if (typeof value === 'string') checkSize(value.length);
  return value;
}
