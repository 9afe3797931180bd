import type { Source } from '../contract.ts';
import { Budget, TemplateError } from '../limits.ts';
import type { RenderedText } from '../text.ts';
import { Execution, type SyncLookup } from './execution.ts';
import { RegexCache } from './functions/regex-cache.ts';
import { engineHint } from './hints.ts';
import type { Tree } from './syntax/ast.ts';
import { parseTree } from './syntax/parser.ts';
import { dotOf } from './values/source.ts';

export { engineHint };

export interface GoTemplate {
  readonly tree: Tree;
  readonly regexes: RegexCache;
}

/** Throws a TemplateError that has the line. */
export function parse(text: string): GoTemplate {
  try {
    return { tree: parseTree(text), regexes: new RegexCache() };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw new TemplateError(error.failure.cause, error.message + engineHint(text), error.failure.line);
  }
}

/** Throws a TemplateError that has the line. Anything else that `lookup` throws passes through untouched. */
export function execute(
  { tree, regexes }: GoTemplate,
  source: Source,
  lookup: SyncLookup,
  budget: Budget = new Budget(),
): RenderedText {
  return new Execution(budget, regexes, lookup).run(tree, dotOf(source, budget));
}
