import type { Source } from '../contract.ts';
import { refuseStray } from '../definitions.ts';
import { Expiry } from '../expiry.ts';
import { ANY_TEXT } from '../gaps.ts';
import { Budget, TemplateError } from '../limits.ts';
import { SecretTrail } from '../secret-trail.ts';
import type { RenderedText } from '../text.ts';
import { Execution, type RunState, type SyncLookup } from './execution.ts';
import { RegexCache } from './functions/regex-cache.ts';
import { engineHint } from './hints.ts';
import type { Tree } from './syntax/ast.ts';
import { parseTree } from './syntax/parser.ts';
import { toUnicode } from './values/bytes.ts';
import { dotOf } from './values/source.ts';
import { textOf } from './values/str.ts';

export { engineHint };

export interface GoTemplate {
  readonly tree: Tree;
  readonly regexes: RegexCache;
}

/** Throws a TemplateError that has the line. */
export function parseGo(text: string, definitions = ''): GoTemplate {
  const shared = treeOf(definitions);
  for (const node of shared.body) {
    refuseStray(node.kind === 'text' ? toUnicode(textOf(node.text)) : ANY_TEXT, node.line, 'define blocks');
  }
  const own = treeOf(text);
  const tree = { body: own.body, definitions: new Map([...shared.definitions, ...own.definitions]) };
  return { tree, regexes: new RegexCache() };
}

function treeOf(text: string): Tree {
  try {
    return parseTree(text);
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    throw new TemplateError(error.failure.cause, error.message + engineHint(text), error.failure.line);
  }
}

/** Throws a TemplateError that has the line. Anything else that `lookup` throws passes through untouched. */
export function executeGo(
  { tree, regexes }: GoTemplate,
  source: Source,
  lookup: SyncLookup,
  { budget = new Budget(), expiry = new Expiry(), trail = new SecretTrail() }: Partial<RunState> = {},
): RenderedText {
  const isSecret = source.object.kind === 'Secret';
  if (isSecret) trail.read('Secret', source.object);
  return new Execution(regexes, lookup, { budget, expiry, trail }).run(tree, dotOf(source, budget), isSecret);
}
