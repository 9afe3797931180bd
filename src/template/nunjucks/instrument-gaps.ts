import { ANY_TEXT, blockOf, MAX_COLUMN, sketchOf } from '../gaps.ts';
import { type NunjucksNode, nodes } from './internals.ts';
import { childrenOf, filter, filterName, isNode, literal } from './tree.ts';

// The rewrites that let tracer.ts follow what a lookup did not find.

/** Takes a node whose children are instrumented, and the lead that its body had before. */
export function traced(node: NunjucksNode, lead: string): NunjucksNode {
  switch (node.typename) {
    case 'If':
    case 'For':
      return tested(node, node.typename === 'If' ? 'cond' : 'arr', lead);
    case 'Set':
      node[node.value ? 'value' : 'body'] = enclosed('$carry', (node.value ?? node.body) as NunjucksNode);
      return node;
    case 'Or':
      node.left = handled(node.left as NunjucksNode);
      return node;
    case 'InlineIf':
      if (node.else_) node.cond = handled(node.cond as NunjucksNode);
      return node;
    case 'Is': {
      // A test with arguments looks like a call, but is not run as one.
      const { args } = node.right as NunjucksNode;
      if (isNode(args)) args.children = childrenOf(args).map((arg) => filter('$plain', node, arg));
      return node;
    }
    case 'Array':
    case 'Dict':
      return filter('$hold', node, carrying(node));
    case 'FunCall':
      carrying(node.args as NunjucksNode);
      return node;
  }
  if (filterName(node) === 'default' || filterName(node) === 'd') {
    const args = childrenOf(node.args as NunjucksNode);
    args[0] = handled(args[0] as NunjucksNode);
  }
  return node;
}

export function enclosed(closer: string, expression: NunjucksNode, ...others: NunjucksNode[]): NunjucksNode {
  return filter(closer, expression, filter('$enter', expression), expression, ...others);
}

/** The author has said what is to happen when this is absent. */
function handled(expression: NunjucksNode): NunjucksNode {
  return enclosed('$leave', expression);
}

function carrying(parent: NunjucksNode): NunjucksNode {
  parent.children = childrenOf(parent).map((child) => {
    if (child.typename === 'KeywordArgs') return carrying(child);
    if (child.typename !== 'Pair') return enclosed('$carry', child);
    child.value = enclosed('$carry', child.value as NunjucksNode);
    return child;
  });
  return parent;
}

function tested(node: NunjucksNode, field: string, lead: string): NunjucksNode {
  const expression = node[field] as NunjucksNode;
  const { matters } = blockOf(lead);
  if (node.else_ || matters === 'never') {
    node[field] = handled(expression);
    return node;
  }
  node[field] = enclosed(
    '$test',
    expression,
    literal(lead, node),
    literal(matters, node),
    literal(node.typename === 'For', node),
  );
  return new nodes.NodeList(node.lineno, 0, [node, new nodes.Output(node.lineno, 0, [filter('$skipped', node)])]);
}

/** How the text of an `if` or a `for` would begin. */
export function leadOf(node: NunjucksNode): string {
  return (node.typename === 'If' || node.typename === 'For') && isNode(node.body) ? sketch(node.body) : '';
}

function sketch(node: NunjucksNode): string {
  if (node.typename === 'Output') return sketchOf(childrenOf(node), sketchOfPrinted);
  return node.typename === 'NodeList' ? sketchOf(childrenOf(node), sketch) : leadOf(node);
}

function sketchOfPrinted(node: NunjucksNode): string {
  if (node.typename === 'TemplateData') return String(node.value);
  if (filterName(node) === '$own') return sketchOfPrinted(childrenOf(node.args as NunjucksNode)[0] as NunjucksNode);
  const [, width, first] = filterName(node) === 'indent' ? childrenOf(node.args as NunjucksNode) : [];
  return ' '.repeat(first?.value === true ? Math.min(Number(width?.value) || 4, MAX_COLUMN) : 0) + ANY_TEXT;
}
