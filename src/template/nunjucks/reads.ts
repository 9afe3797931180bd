import { Flow, type Places } from '../reads/flow.ts';
import type { LookupReads } from '../reads/reads.ts';
import type { NunjucksNode } from './internals.ts';
import { childrenOf, filterName, isNode, nodesBelow } from './tree.ts';

const LOOKUPS: ReadonlySet<unknown> = new Set(['lookup', 'mustLookup', 'lookupAll']);

/** What the template can read of the objects that it looks up. Nothing when there is no telling. */
export function readsOfNunjucks(root: NunjucksNode): LookupReads | undefined {
  const macros = macrosIn(root);
  return Flow.readsOf((flow) => new Walk(flow, macros).value(root));
}

/** The parameters of each macro whose name can mean nothing else. */
function macrosIn(root: NunjucksNode): Map<unknown, string[]> {
  const macros = new Map<unknown, string[]>();
  const otherNames = new Set<unknown>(['cycler', 'joiner', 'range', 'caller']);
  const visit = (node: NunjucksNode): void => {
    if (node.typename === 'Macro') {
      const name = (node.name as NunjucksNode).value;
      if (macros.has(name)) otherNames.add(name);
      macros.set(name, boundBy(node));
    }
    for (const name of boundBy(node)) otherNames.add(name);
    nodesBelow(node).forEach(visit);
  };
  visit(root);
  return new Map([...macros].filter(([name]) => !otherNames.has(name)));
}

/** The variables that a statement sets. */
export function boundBy(node: NunjucksNode): string[] {
  const namesIn = (part: NunjucksNode): string[] => {
    if (part.typename === 'Pair') return namesIn(part.key as NunjucksNode);
    return 'children' in part ? childrenOf(part).flatMap(namesIn) : [String(part.value)];
  };
  if (node.typename === 'Set') return (node.targets as NunjucksNode[]).flatMap(namesIn);
  if (node.typename === 'For') return namesIn(node.name as NunjucksNode);
  return node.typename === 'Macro' || node.typename === 'Caller' ? namesIn(node.args as NunjucksNode) : [];
}

/** Variables of one name count as one, whatever their scope. */
class Walk {
  private readonly flow: Flow;
  private readonly macros: ReadonlyMap<unknown, readonly string[]>;

  constructor(flow: Flow, macros: ReadonlyMap<unknown, readonly string[]>) {
    this.flow = flow;
    this.macros = macros;
  }

  value(node: unknown): Places {
    if (!isNode(node)) return [];
    switch (node.typename) {
      case 'Symbol':
        return /^(must)?lookup/i.test(String(node.value)) ? this.flow.giveUp() : this.flow.read(String(node.value));
      case 'LookupVal':
        this.consume([node.val]);
        return this.flow.child(this.value(node.target), textIn(node.val as NunjucksNode));
      case 'Group':
      case 'And':
      case 'Or':
        return this.either(nodesBelow(node));
      case 'If':
      case 'InlineIf':
        this.value(node.cond);
        return this.either([node.body, node.else_]);
      case 'Not':
        this.value(node.target);
        return [];
      case 'Set':
        for (const name of boundBy(node)) this.flow.assign(name, this.value(node.value ?? node.body));
        return [];
      case 'For':
        return this.loop(node);
      case 'FunCall':
        return this.call(node.name as NunjucksNode, childrenOf(node.args as NunjucksNode));
      case 'Filter':
        return this.filter(filterName(node), childrenOf(node.args as NunjucksNode));
      case 'Is':
        if (!/^(un)?defined$/.test(String((node.right as NunjucksNode).value))) return this.consume(nodesBelow(node));
        this.value(node.left);
        return [];
      case 'Macro':
      case 'Caller':
        return this.consume([
          ...childrenOf(node.args as NunjucksNode).filter((arg) => arg.typename !== 'Symbol'),
          node.body,
        ]);
      case 'Pair':
        return this.consume([node.value]);
      default:
        return this.consume(nodesBelow(node));
    }
  }

  private either(nodes: readonly unknown[]): Places {
    return nodes.flatMap((node) => this.value(node));
  }

  private consume(nodes: readonly unknown[]): Places {
    return this.flow.consume(this.either(nodes));
  }

  private loop(node: NunjucksNode): Places {
    const items = this.flow.child(this.value(node.arr));
    // Several names take a map's key and value, or take a list's item apart.
    const isPair = (node.name as NunjucksNode).typename === 'Array';
    const parts = isPair ? this.flow.child(items) : [];
    for (const [i, name] of boundBy(node).entries())
      this.flow.assign(name, isPair && i === 0 ? parts : [...items, ...parts]);
    return this.consume([node.body, node.else_]);
  }

  private call(callee: NunjucksNode, args: readonly NunjucksNode[]): Places {
    const name = callee.typename === 'Symbol' ? callee.value : undefined;
    if (LOOKUPS.has(name)) {
      this.consume(args);
      return name === 'lookupAll' ? this.flow.lookupAll(textIn(args[1])) : this.flow.lookup(textIn(args[1]));
    }
    const parameters = this.macros.get(name);
    // A method can read all of what it is called on.
    if (!parameters)
      return this.consume([callee, ...(callee.typename === 'LookupVal' ? [callee.target] : []), ...args]);
    for (const [i, arg] of args.entries()) {
      const pairs = arg.typename === 'KeywordArgs' ? childrenOf(arg) : [{ key: { value: parameters[i] }, value: arg }];
      for (const { key, value } of pairs) this.flow.assign(String((key as NunjucksNode).value), this.value(value));
    }
    return [];
  }

  private filter(name: unknown, args: readonly NunjucksNode[]): Places {
    if (name === 'default' || name === 'd') return this.either(args);
    if (name !== 'length' && name !== 'first' && name !== 'last') return this.consume(args);
    const items = this.flow.child(this.either(args));
    return name === 'length' ? [] : items;
  }
}

function textIn(node: NunjucksNode | undefined): string | undefined {
  return node?.typename === 'Literal' && typeof node.value === 'string' ? node.value : undefined;
}
