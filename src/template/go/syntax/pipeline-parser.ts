import { checkDepth, TemplateError } from '../../limits.ts';
import { FUNCTIONS } from '../functions/library.ts';
import { whyNotOffered } from '../functions/refused.ts';
import { toBytes } from '../values/bytes.ts';
import type { Str } from '../values/str.ts';
import type { Command, Operand, Pipeline, VariableSlot } from './ast.ts';
import { Lexer, type Token } from './lexer.ts';
import { readCharacter, readFloat, readInteger, readQuoted } from './literals.ts';
import { VariableScope } from './scope.ts';

const KEYWORDS = new Set(['block', 'break', 'continue', 'define', 'else', 'end', 'if', 'range', 'template', 'with']);
const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Makes the value of a piece of text, or of a quoted string. */
export type Literal = (bytes: string) => Str;

/** Parses what stands inside an action. */
export class PipelineParser {
  protected scope = new VariableScope();
  protected readonly literal: Literal;
  private depth = 0;
  private readonly lexer: Lexer;
  private readonly ahead: Token[] = [];

  constructor(source: string, literal: Literal) {
    this.literal = literal;
    this.lexer = new Lexer(source);
  }

  protected peek(distance = 0): Token {
    while (this.ahead.length <= distance) this.ahead.push(this.lexer.next());
    return this.ahead[distance] as Token;
  }

  protected next(): Token {
    return this.ahead.shift() ?? this.lexer.next();
  }

  /** Takes the next token if it is this word or symbol. */
  protected accept(text: string): boolean {
    const found = this.peek().text === text;
    if (found) this.next();
    return found;
  }

  protected fail(message: string, { line }: Token): never {
    throw new TemplateError('syntax', message, line);
  }

  protected unexpected(token: Token, context: string): never {
    return this.fail(`unexpected ${JSON.stringify(token.text.trim().slice(0, 30))} in ${context}`, token);
  }

  protected nested<T>({ line }: Token, parse: () => T): T {
    checkDepth(++this.depth, line);
    const parsed = parse();
    this.depth--;
    return parsed;
  }

  /** Reads up to and including the end of the action, or of the parentheses. */
  protected pipeline(context: string): Pipeline {
    const { names, declares } = this.targets(context);
    const commands: Command[] = [];
    while (!this.atPipelineEnd()) {
      const start = this.peek();
      const command = this.command();
      if (commands.length > 0 && (command.head.kind === 'constant' || command.head.kind === 'dot')) {
        this.fail(`non executable command in pipeline stage ${commands.length + 1}`, start);
      }
      commands.push(command);
      this.accept('|');
    }
    const end = this.next();
    if ((end.kind === 'close') === (context === 'parentheses')) {
      this.fail(end.kind === 'close' ? 'unclosed left paren' : 'unexpected right paren', end);
    }
    if (commands.length === 0) this.fail(`missing value for ${context}`, end);
    const targets = names.map((name): VariableSlot => (declares ? this.scope.declare(name) : this.scope.assign(name)));
    return { targets, commands };
  }

  private atPipelineEnd(): boolean {
    return this.peek().kind === 'close' || this.peek().text === ')';
  }

  private targets(context: string): { names: string[]; declares: boolean } {
    const names: string[] = [];
    if (this.peek().kind !== 'variable') return { names, declares: false };
    if (this.peek(1).text === ',') {
      if (context !== 'range') this.fail(`too many declarations in ${context}`, this.peek());
      names.push(this.next().text);
      this.next();
      if (this.peek().kind !== 'variable') this.fail('range can only initialize variables', this.peek());
    }
    const operator = this.peek(1).text;
    if (operator === ':=' || operator === '=') {
      names.push(this.next().text);
      this.next();
    } else if (names.length > 0) this.unexpected(this.peek(1), 'the variables of range');
    return { names, declares: operator === ':=' };
  }

  private command(): Command {
    const { line } = this.peek();
    const head = this.operand();
    const args: Operand[] = [];
    while (!this.atPipelineEnd() && this.peek().text !== '|') {
      if (!this.peek().spaced) this.unexpected(this.peek(), 'operand');
      args.push(this.operand());
    }
    return { line, head, args };
  }

  private operand(): Operand {
    const first = this.peek();
    const startsWithField = first.kind === 'field' && first.text !== '.';
    const of: Operand = startsWithField ? { kind: 'dot' } : this.term(this.next());
    const names = startsWithField ? [toBytes(this.next().text.slice(1))] : [];
    while (this.peek().kind === 'field' && this.peek().text !== '.' && !this.peek().spaced) {
      names.push(toBytes(this.next().text.slice(1)));
    }
    if (names.length === 0) return of;
    if (of.kind === 'constant' || first.text === '.') this.fail('unexpected . after a constant', first);
    return { kind: 'fields', of, names };
  }

  private term(token: Token): Operand {
    const { kind, text } = token;
    if (kind === 'field') return { kind: 'dot' };
    if (kind === 'word' && !KEYWORDS.has(text)) return this.word(token);
    if (kind === 'number') return { kind: 'constant', value: this.number(token) };
    if (text === '(') return { kind: 'group', pipeline: this.nested(token, () => this.pipeline('parentheses')) };
    if (kind === 'variable') {
      return { kind, name: text, slot: this.scope.find(text) ?? this.fail(`undefined variable "${text}"`, token) };
    }
    if (kind !== 'quoted') this.unexpected(token, 'command');
    if (!text.startsWith("'")) return { kind: 'constant', value: this.literal(this.string(token)) };
    const value = readCharacter(text) ?? this.fail('malformed character constant; strings take double quotes', token);
    return { kind: 'constant', value };
  }

  protected string(token: Token): string {
    return (
      readQuoted(token.text) ?? this.fail('invalid escape in a string; `backquotes` take any text as it is', token)
    );
  }

  private number(token: Token): bigint | number {
    const { text } = token;
    const value = readInteger(text) ?? (/[.ep]/i.test(text) ? readFloat(text) : undefined);
    return value ?? this.fail(`bad number ${JSON.stringify(text.slice(0, 30))}: not an int or a float64`, token);
  }

  private word(token: Token): Operand {
    const name = token.text;
    const value = CONSTANTS.get(name);
    if (value !== undefined) return { kind: 'constant', value };
    const fn = FUNCTIONS.get(name) ?? this.fail(whyNotOffered(name) ?? `function "${name}" not defined`, token);
    return { kind: 'function', name, fn };
  }
}
