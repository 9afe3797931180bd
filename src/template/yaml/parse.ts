import { Composer, type CST, type Document, type ErrorCode, Lexer, Parser } from 'yaml';
import { MAX_DEPTH } from '../limits.ts';
import { describeSyntaxError, YamlError } from './error.ts';

type LexerStep = () => Generator<string, unknown>;

interface LexerState {
  indentNext: number;
  parseQuotedScalar: LexerStep;
  parseFlowCollection: LexerStep;
}

/**
 * Kubernetes ignores indentation inside quotes and brackets. `yaml` has no option for that, so this sets the lexer's
 * private state. Any release may change that state, which is why package.json pins the exact version.
 */
function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const state = lexer as unknown as LexerState;
  for (const name of ['parseQuotedScalar', 'parseFlowCollection'] as const) {
    const step = state[name];
    state[name] = function* (): Generator<string, unknown> {
      const indent = state.indentNext;
      state.indentNext = 0;
      const next = yield* step.call(state);
      state.indentNext = indent;
      return next;
    };
  }
  return lexer;
}

export interface ParseOptions {
  /** Bounds the time and memory that parsing takes. */
  readonly maxTokens?: number;
  readonly onComment?: (start: number, end: number) => void;
}

type SourceRange = number | [number, number] | { offset: number };

interface ComposerState {
  onError(place: SourceRange, code: ErrorCode, message: string, isWarning?: boolean): void;
}

/** Throws at the first error. Left alone, `yaml` collects them all, and a tenant's text can hold 100,000. */
export function* documentsOf(text: string, options: ParseOptions): Generator<Document.Parsed> {
  // Types and merge keys are resolved later. The last duplicate key wins in Kubernetes, and the check is quadratic.
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, strict: false });
  let first: YamlError | undefined;
  const onError: ComposerState['onError'] = (place, code, _, isWarning) => {
    const offset = typeof place === 'number' ? place : Array.isArray(place) ? place[0] : place.offset;
    if (isWarning || (code === 'BAD_DQ_ESCAPE' && text.startsWith("\\'", offset))) return;
    // Each enclosing collection catches the error and reports it again.
    first ??= new YamlError(describeSyntaxError(code), offset);
    throw first;
  };
  (composer as unknown as ComposerState).onError = onError;
  for (const token of tokensOf(text, options)) {
    if (token.type === 'error') onError(token, 'UNEXPECTED_TOKEN', '');
    yield* composer.next(token);
  }
  yield* composer.end();
}

function* tokensOf(text: string, { maxTokens, onComment }: ParseOptions): Generator<CST.Token> {
  const parser = new Parser();
  // A line of tabs is blank. Offsets must not move.
  const source = text.replace(/(?<=^|\n)\t+(?=\r?\n|$)/g, (tabs) => ' '.repeat(tabs.length));
  let count = 0;
  let previous = '';
  for (const lexeme of lenientLexer().lex(source)) {
    // The lexer announces each plain and block scalar with this character.
    if (lexeme[0] === '#' && previous !== '\x1f') onComment?.(parser.offset, parser.offset + lexeme.length);
    previous = previous === '\x1f' ? '' : lexeme;
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH + 2) throw tooDeep(parser.offset);
    if (++count === maxTokens) {
      throw new YamlError(`it has more than the limit of ${maxTokens} YAML tokens`, parser.offset, true);
    }
  }
  yield* parser.end();
}

export function tooDeep(offset: number): YamlError {
  return new YamlError(`nesting is deeper than the limit of ${MAX_DEPTH} levels`, offset, true);
}
