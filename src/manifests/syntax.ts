import { lineOf, type YamlError } from '../template/yaml/error.ts';
import type { InputFile } from './files.ts';

/** What comes along when text is pasted, and is hard to see or is named badly by the parser. */
const PASTED: readonly (readonly [RegExp, string])[] = [
  [/\u00a0/, '; the line holds a no-break space'],
  [/^\s*```/, '; remove the Markdown code fence'],
];

/** `file:line` and the cause. */
export function syntaxProblem({ name, text }: InputFile, { offset, message }: YamlError): string {
  const line = lineOf(text, offset);
  const written = text.split('\n')[line - 1] ?? '';
  const hint = PASTED.find(([pattern]) => pattern.test(written))?.[1] ?? '';
  return `${name}:${line}: not valid YAML: ${message}${hint}`;
}
