import type { ErrorCode } from 'yaml';

/** Its message never quotes the text, which may hold a Secret's values. */
export class YamlError extends Error {
  readonly offset: number;
  /** Set when the text may be valid, but is past a limit. */
  readonly pastLimit: boolean;

  constructor(message: string, offset: number, pastLimit = false) {
    super(message);
    this.offset = offset;
    this.pastLimit = pastLimit;
  }
}

// The parser's own messages quote what it found.
const CAUSES: Partial<Record<ErrorCode, string>> = {
  ALIAS_PROPS: 'an alias cannot have an anchor or a tag',
  BAD_ALIAS: 'an anchor or alias has no name; quote a value that starts with * or &',
  BAD_DIRECTIVE: 'a % directive is malformed',
  BAD_DQ_ESCAPE: 'a double-quoted string has an unknown escape; double the backslash, or use single quotes',
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BAD_SCALAR_START: 'a value starts with a reserved character; quote it',
  BLOCK_AS_IMPLICIT_KEY: 'a value holds ": " and needs quotes, or the next line is indented too far',
  BLOCK_IN_FLOW: 'a block cannot stand inside brackets or braces',
  KEY_OVER_1024_CHARS: 'a key is longer than 1024 characters',
  MISSING_CHAR: 'a colon, comma, space, closing quote or closing bracket is missing',
  MULTILINE_IMPLICIT_KEY: 'a key spans several lines; a colon may be missing',
  TAB_AS_INDENT: 'a tab is used as indentation',
};

export function describeSyntaxError(code: ErrorCode): string {
  return CAUSES[code] ?? 'a character is out of place; check the indentation and the quotes';
}

/** One-based. */
export function lineOf(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}
