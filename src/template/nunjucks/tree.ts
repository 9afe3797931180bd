import { type NunjucksNode, nodes } from './internals.ts';

export function filterName(node: NunjucksNode): unknown {
  return node.typename === 'Filter' ? (node.name as NunjucksNode).value : undefined;
}

export function literal(value: unknown, near: NunjucksNode): NunjucksNode {
  return new nodes.Literal(near.lineno, 0, value);
}

export function filter(name: string, { lineno }: NunjucksNode, ...args: NunjucksNode[]): NunjucksNode {
  return new nodes.Filter(lineno, 0, new nodes.Symbol(lineno, 0, name), new nodes.NodeList(lineno, 0, args));
}

export function childrenOf(node: NunjucksNode): NunjucksNode[] {
  return node.children as NunjucksNode[];
}

export function isNode(value: unknown): value is NunjucksNode {
  return value instanceof nodes.Node;
}

/** The nodes right below this one. A block `set` keeps its body outside the declared fields. */
export function nodesBelow(node: NunjucksNode): NunjucksNode[] {
  return [...new Set([...node.fields, 'body'])].flatMap((field) => node[field]).filter(isNode);
}
