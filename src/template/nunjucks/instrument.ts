import { enclosed, leadOf, traced } from './instrument-gaps.ts';
import type { NunjucksNode } from './internals.ts';
import { childrenOf, filter, filterName, isNode, literal } from './tree.ts';

// Nunjucks cannot tell who wrote a piece of output, or on which line an error arose. So the syntax tree is rewritten
// to go through the `$` filters of program.ts.

const STATEMENT_FIELDS: Readonly<Record<string, string>> = {
  If: 'cond',
  For: 'arr',
  Set: 'value',
  Switch: 'expr',
  Include: 'template',
  Extends: 'template',
  Import: 'template',
  FromImport: 'template',
};
/** The other filters would turn an undefined value into text. */
const ACCEPTS_UNDEFINED: ReadonlySet<unknown> = new Set(['default', 'd', 'required', 'length', 'int', 'float']);

export function instrument(node: NunjucksNode): NunjucksNode {
  if (node.typename === 'Output') {
    node.children = childrenOf(node).map((child) => printed(child, node));
    return node;
  }
  const lead = leadOf(node);
  // A block `set` keeps its body outside the declared fields.
  for (const field of new Set([...node.fields, 'body'])) {
    // The names that a loop binds look like a list.
    const value = node.typename === 'For' && field === 'name' ? undefined : node[field];
    if (Array.isArray(value)) node[field] = value.map((item) => (isNode(item) ? instrument(item) : item));
    else if (isNode(value)) node[field] = instrument(value);
  }
  const field = STATEMENT_FIELDS[node.typename];
  if (field && isNode(node[field])) node[field] = filter('$after', node, at(node), node[field]);
  if (node.typename === 'Concat' || node.typename === 'Add') return checkedSum(node);
  if (node.typename === 'Capture') return filter('$captured', node, node);
  if (filterName(node) === 'join' && isLiteral(childrenOf(node.args as NunjucksNode)[1])) {
    return filter('$join', node, ...childrenOf(node.args as NunjucksNode));
  }
  return traced(node, lead);
}

function printed(child: NunjucksNode, output: NunjucksNode): NunjucksNode {
  if (child.typename === 'TemplateData') return filter('$text', child, at(child), literal(child.value, child));
  if (isLiteral(child)) return filter('$text', child, at(output), child);
  return filter('$print', child, at(output), enclosed('$printed', refusingUndefined(instrument(child))));
}

function refusingUndefined(node: NunjucksNode): NunjucksNode {
  const name = filterName(node);
  if (name === undefined || name === '$captured' || name === '$hold' || ACCEPTS_UNDEFINED.has(name)) return node;
  const args = childrenOf(node.args as NunjucksNode);
  if (args[0] && name === '$own') args[0] = refusingUndefined(args[0]);
  else if (args[0]) args[0] = filter('$defined', node, refusingUndefined(args[0]));
  return node;
}

/** Nunjucks leaves precedence to JavaScript, so only operands that are no sum themselves can be wrapped. */
function checkedSum(node: NunjucksNode): NunjucksNode {
  for (const side of ['left', 'right']) {
    const operand = node[side] as NunjucksNode;
    if (['Symbol', 'LookupVal'].includes(operand.typename)) node[side] = filter('$defined', node, operand);
  }
  return node;
}

function isLiteral(node: NunjucksNode | null | undefined): boolean {
  if (node?.typename !== 'InlineIf') return node?.typename === 'Literal' && typeof node.value === 'string';
  return isLiteral(node.body as NunjucksNode) && (!node.else_ || isLiteral(node.else_ as NunjucksNode));
}

function at(node: NunjucksNode): NunjucksNode {
  return filter('$at', node, literal(node.lineno + 1, node));
}
