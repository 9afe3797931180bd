import type { NunjucksNode } from './internals.ts';
import { boundBy } from './reads.ts';
import { childrenOf, filter, filterName, isNode, nodesBelow } from './tree.ts';

// A JavaScript string carries no mark, so the syntax tree must tell which values hold only the author's own text.

/** The functions that are told whether all of their arguments are the author's own. */
const WARY: ReadonlySet<unknown> = new Set(['lookup', 'mustLookup', 'lookupAll', 'reject']);
const MUTATORS: ReadonlySet<unknown> = new Set(['push', 'unshift', 'splice', 'fill']);

/** Puts printed values that are the author's own through `$own`, and gives `$ownCall` to a wary call of such values. */
export function markOwn(root: NunjucksNode): NunjucksNode {
  const flow = new OwnFlow(root);
  const all = descendantsOf(root);
  const calls = all.filter((node) => WARY.has(calleeOf(node)) && argumentsOf(node).every((arg) => flow.isOwn(arg)));
  for (const output of all.filter(({ typename }) => typename === 'Output'))
    output.children = childrenOf(output).map((child) => (isText(child) ? child : marked(child, flow)));
  for (const call of calls) argumentsOf(call).push(filter('$ownCall', call));
  return root;
}

/** Of a choice, only the branch that is taken counts. */
function marked(node: NunjucksNode, flow: OwnFlow): NunjucksNode {
  if (flow.isOwn(node)) return filter('$own', node, node);
  const fields = { InlineIf: ['body', 'else_'], Or: ['right'] }[node.typename as 'InlineIf' | 'Or'] ?? [];
  for (const field of fields) if (isNode(node[field])) node[field] = marked(node[field], flow);
  const name = String(filterName(node));
  const holder =
    node.typename === 'Group' ? node : /^(default|d|quote|toJson)$/.test(name) && (node.args as NunjucksNode);
  if (holder) holder.children = childrenOf(holder).map((child) => marked(child, flow));
  return node;
}

function isText(node: NunjucksNode): boolean {
  if (node.typename !== 'InlineIf') return node.typename === 'TemplateData' || node.typename === 'Literal';
  return [node.body, node.else_].filter(isNode).every(isText);
}

/** Variables of one name count as one, whatever their scope. */
class OwnFlow {
  /** Reads of a variable that the template has surely set by then. Any other may find a field of the source. */
  readonly #bound = new Set<NunjucksNode>();
  readonly #foreign = new Set<string>();

  constructor(root: NunjucksNode) {
    this.#bind(root, new Set());
    const all = descendantsOf(root);
    const assignments = all.flatMap((node) => assignmentsOf(node, all));
    const mutations = all.filter((node) => node.typename === 'FunCall' && MUTATORS.has(methodOf(node)));
    for (let size = -1; size < this.#foreign.size; ) {
      size = this.#foreign.size;
      // Any variable that holds a list may be another name for the one that is changed.
      const isMutated = mutations.some((call) => !argumentsOf(call).every((arg) => this.isOwn(arg)));
      for (const { name, value, isItem } of assignments) {
        const mayBeChanged = isMutated && !isItem && value?.typename !== 'Literal';
        if (!value || mayBeChanged || !this.isOwn(value)) this.#foreign.add(name);
      }
    }
  }

  isOwn(node: NunjucksNode): boolean {
    switch (node.typename) {
      case 'Symbol':
        return this.#bound.has(node) && !this.#foreign.has(String(node.value));
      // A choice among the author's values is one of them, whoever chooses.
      case 'LookupVal':
        return this.isOwn(node.target as NunjucksNode);
      case 'InlineIf':
      case 'If':
        return [node.body, node.else_].filter(isNode).every((part) => this.isOwn(part));
      case 'Filter':
        return this.isOwn(node.args as NunjucksNode);
      case 'Pair':
        return this.isOwn(node.value as NunjucksNode);
      default:
        return nodesBelow(node).every((part) => this.isOwn(part));
    }
  }

  /** Adds the variables that the node surely sets to `names`. */
  #bind(node: NunjucksNode, names: Set<string>): void {
    if (node.typename === 'Symbol' && names.has(String(node.value))) this.#bound.add(node);
    if (node.typename === 'NodeList' || node.typename === 'Root') {
      for (const child of childrenOf(node)) this.#bind(child, names);
      return;
    }
    const branches = nodesBelow(node).map((part) => {
      const isBody = part === node.body && node.typename !== 'Set';
      const outer = isBody && node.typename === 'Macro' ? [] : names;
      const inner = new Set([...outer, ...(isBody ? boundBy(node) : [])]);
      this.#bind(part, inner);
      return inner;
    });
    if (node.typename === 'Set') for (const name of boundBy(node)) names.add(name);
    if (node.typename === 'If' && isNode(node.else_))
      for (const name of branches[1] ?? []) if (branches[2]?.has(name)) names.add(name);
  }
}

interface Assignment {
  readonly name: string;
  /** Undefined when there is no telling. */
  readonly value: NunjucksNode | undefined;
  /** The variable gets an item of the value. */
  readonly isItem?: boolean;
}

function assignmentsOf(node: NunjucksNode, all: readonly NunjucksNode[]): Assignment[] {
  const names = boundBy(node);
  if (node.typename === 'Set') return names.map((name) => ({ name, value: (node.value ?? node.body) as NunjucksNode }));
  if (node.typename === 'For') return names.map((name) => ({ name, value: node.arr as NunjucksNode, isItem: true }));
  if (node.typename !== 'Macro') return names.map((name) => ({ name, value: undefined }));
  const macro = (node.name as NunjucksNode).value;
  const calls = all.filter((each) => calleeOf(each) === macro);
  const mentions = all.filter(({ typename, value }) => typename === 'Symbol' && value === macro);
  if (mentions.length > calls.length + 1) return names.map((name) => ({ name, value: undefined }));
  const given = (args: readonly NunjucksNode[]): Assignment[] =>
    args.flatMap((arg, i) =>
      arg.typename === 'KeywordArgs'
        ? childrenOf(arg).map(({ key, value }) => ({
            name: String((key as NunjucksNode).value),
            value: value as NunjucksNode,
          }))
        : { name: names[i] ?? '', value: arg },
    );
  const defaults = argumentsOf(node).filter(({ typename }) => typename === 'KeywordArgs');
  return [defaults, ...calls.map(argumentsOf)].flatMap(given);
}

function descendantsOf(node: NunjucksNode): NunjucksNode[] {
  return [node, ...nodesBelow(node).flatMap(descendantsOf)];
}

function argumentsOf({ args }: NunjucksNode): NunjucksNode[] {
  return childrenOf(args as NunjucksNode);
}

function calleeOf({ typename, name }: NunjucksNode): unknown {
  return typename === 'FunCall' && (name as NunjucksNode).typename === 'Symbol'
    ? (name as NunjucksNode).value
    : undefined;
}

function methodOf({ name }: NunjucksNode): unknown {
  return ((name as NunjucksNode).val as NunjucksNode | undefined)?.value;
}
