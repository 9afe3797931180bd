import { type Node, nodes } from './internals.ts';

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

export function instrument(node: Node): Node {
  if (node.typename === 'Output') {
    node.children = childrenOf(node).map((child) => printed(child, node));
    return node;
  }
  // A block `set` keeps its body outside the declared fields.
  for (const field of new Set([...node.fields, 'body'])) {
    const value = node[field];
    if (Array.isArray(value)) node[field] = value.map((item) => (isNode(item) ? instrument(item) : item));
    else if (isNode(value)) node[field] = instrument(value);
  }
  const field = STATEMENT_FIELDS[node.typename];
  if (field && isNode(node[field])) node[field] = filter('$after', node, at(node), node[field]);
  if (node.typename === 'Concat' || node.typename === 'Add') return checkedSum(node);
  if (node.typename === 'Capture') return filter('$captured', node, node);
  if (filterName(node) === 'join' && isLiteral(childrenOf(node.args as Node)[1])) {
    return filter('$join', node, ...childrenOf(node.args as Node));
  }
  return node;
}

function printed(child: Node, output: Node): Node {
  if (child.typename === 'TemplateData') return filter('$text', child, at(child), literal(child.value, child));
  if (isLiteral(child)) return filter('$text', child, at(output), child);
  return filter('$print', child, at(output), refusingUndefined(instrument(child)));
}

function refusingUndefined(node: Node): Node {
  const name = filterName(node);
  if (name === undefined || name === '$captured' || ACCEPTS_UNDEFINED.has(name)) return node;
  const args = childrenOf(node.args as Node);
  if (args[0]) args[0] = filter('$defined', node, refusingUndefined(args[0]));
  return node;
}

/** Nunjucks leaves precedence to JavaScript, so only operands that are no sum themselves can be wrapped. */
function checkedSum(node: Node): Node {
  for (const side of ['left', 'right']) {
    const operand = node[side] as Node;
    if (['Symbol', 'LookupVal'].includes(operand.typename)) node[side] = filter('$defined', node, operand);
  }
  return node;
}

function isLiteral(node: Node | null | undefined): boolean {
  if (node?.typename !== 'InlineIf') return node?.typename === 'Literal' && typeof node.value === 'string';
  return isLiteral(node.body as Node) && (!node.else_ || isLiteral(node.else_ as Node));
}

function filterName(node: Node): unknown {
  return node.typename === 'Filter' ? (node.name as Node).value : undefined;
}

function at(node: Node): Node {
  return filter('$at', node, literal(node.lineno + 1, node));
}

function literal(value: unknown, near: Node): Node {
  return new nodes.Literal(near.lineno, 0, value);
}

function filter(name: string, { lineno }: Node, ...args: Node[]): Node {
  return new nodes.Filter(lineno, 0, new nodes.Symbol(lineno, 0, name), new nodes.NodeList(lineno, 0, args));
}

function childrenOf(node: Node): Node[] {
  return node.children as Node[];
}

function isNode(value: unknown): value is Node {
  return value instanceof nodes.Node;
}
