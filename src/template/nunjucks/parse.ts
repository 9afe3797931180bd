import { messageOf } from '../../api/errors.ts';
import { refuseStray } from '../definitions.ts';
import { ANY_TEXT } from '../gaps.ts';
import { TemplateError } from '../limits.ts';
import { type NunjucksNode, parser } from './internals.ts';
import type { Texts } from './protocol.ts';
import { childrenOf } from './tree.ts';

/** One tree, in which the shared macros come first, so that the template's own replace them. */
export function parseNunjucks({ template, definitions }: Texts): NunjucksNode {
  const shared = childrenOf(asSyntax(definitions, () => parser.parse(definitions)));
  for (const node of shared.filter(({ typename }) => typename !== 'Macro')) {
    const [first] = node.typename === 'Output' ? childrenOf(node) : [];
    refuseStray(first?.typename === 'TemplateData' ? String(first.value) : ANY_TEXT, node.lineno + 1, 'macros');
  }
  const root = asSyntax(template, () => parser.parse(template));
  root.children = [...shared.filter(({ typename }) => typename === 'Macro'), ...childrenOf(root)];
  return root;
}

export function asSyntax<T>(text: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof TemplateError) throw error;
    const { lineno } = error as { lineno?: number };
    // Without a line, the parser ran into the end of the text.
    throw new TemplateError('syntax', messageOf(error), lineno || text.trimEnd().split('\n').length);
  }
}
