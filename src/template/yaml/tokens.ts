import { type CST, Lexer, Parser } from 'yaml';
import { MAX_DEPTH } from '../limits.ts';
import { YamlError } from './error.ts';

type LexerStep = () => Generator<string, unknown>;

interface LexerState {
  indentNext: number;
  parseQuotedScalar: LexerStep;
  parseFlowCollection: LexerStep;
}

/** Kubernetes ignores indentation inside quotes and brackets. `yaml` has no option for that, so its state is set. */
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

export interface TokenOptions {
  /** Bounds the time and memory that parsing takes. */
  readonly maxTokens?: number;
  readonly onComment?: (start: number, end: number) => void;
}

export function* tokensOf(text: string, { maxTokens, onComment }: TokenOptions): Generator<CST.Token> {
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
