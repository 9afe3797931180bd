import { parse } from 'nunjucks/src/parser.js';
import { RANDOM_TEXTS } from '../generator.ts';
import type { NunjucksNode } from '../nunjucks/internals.ts';
import * as sketch from './sketch.ts';

/** Whatever else an expression prints is confined like a source's text, even if the author wrote it. */
const KEEPS_SYNTAX: ReadonlySet<unknown> = new Set(['toYaml', 'toJson', 'quote', 'join', 'indent']);
const DATA_FUNCTIONS: ReadonlySet<unknown> = new Set([
  ...['lookup', 'mustLookup', 'lookupAll', 'range', 'before', 'slug', 'reject'],
  ...[...RANDOM_TEXTS, 'randInt', 'uuidv4', 'genPrivateKey', 'bcrypt', 'htpasswd'],
]);

const STRING_METHOD = /^(split|replace|trim|slice|substring|to\w+Case|\w+With|includes|indexOf|match|test)$/;
/** JavaScript's precedence cannot tear these apart. */
const OPERAND = /^(Literal|Symbol|LookupVal|Filter|Group)$/;

/** Only parses: no code of the template's runs in this process. */
export function nunjucksFlow(text: string): sketch.Sketch {
  const root = parse(text);
  return new NunjucksSketcher(descendants(root)).flow(root);
}

function nodesIn(...values: unknown[]): NunjucksNode[] {
  return values
    .flat()
    .filter((value): value is NunjucksNode => typeof (value as NunjucksNode | null)?.typename === 'string');
}

function descendants(node: NunjucksNode): NunjucksNode[] {
  return [node, ...nodesIn(...Object.values(node)).flatMap(descendants)];
}

function symbolOf(node: unknown): unknown {
  return (node as NunjucksNode).typename === 'Symbol' ? (node as NunjucksNode).value : undefined;
}

function makesSyntax(node: NunjucksNode): boolean {
  if (node.typename === 'Filter') return KEEPS_SYNTAX.has(symbolOf(node.name));
  if (node.typename !== 'FunCall') return node.typename === 'Capture';
  return (
    !DATA_FUNCTIONS.has(symbolOf(node.name)) &&
    !isStringMethod(nodesIn((node.name as NunjucksNode).val).filter(isString))
  );
}

function isStringMethod(key: unknown): boolean {
  return nodesIn(key).some(({ value }) => STRING_METHOD.test(String(value)));
}

function isString(node: NunjucksNode): node is NunjucksNode & { value: string } {
  return node.typename === 'TemplateData' || (node.typename === 'Literal' && typeof node.value === 'string');
}

class NunjucksSketcher {
  /** The variables that the template sets anywhere. */
  private readonly bound: ReadonlySet<unknown>;
  /** Whether syntax may be stored, so that any variable could hold it. */
  private readonly storesSyntax: boolean;

  constructor(all: readonly NunjucksNode[]) {
    const binders = all.filter(({ typename }) => /^(Set|For|Async\w+|Macro)$/.test(typename));
    const names = binders.flatMap((node) => nodesIn(node.targets, node.name)).flatMap(descendants);
    this.bound = new Set(names.map(symbolOf));
    const stored = all.flatMap((node) => {
      if (node.typename === 'Set') return nodesIn(node.value, node.body);
      if (node.typename === 'For') return nodesIn(node.arr);
      return node.typename === 'FunCall' && makesSyntax(node) ? node : [];
    });
    const isShadowed =
      [...DATA_FUNCTIONS].some((name) => this.bound.has(name)) || all.some(({ key }) => isStringMethod(key));
    this.storesSyntax = isShadowed || stored.flatMap(descendants).some(makesSyntax);
  }

  flow(node: unknown): sketch.Sketch {
    return nodesIn(node).flatMap((statement) => this.steps(statement));
  }

  private steps(node: NunjucksNode): sketch.Sketch {
    switch (node.typename) {
      case 'Root':
      case 'NodeList':
        return this.flow(node.children);
      case 'Output':
        return nodesIn(node.children).map((child) => this.printed(child));
      case 'If':
        return [{ oneOf: [this.flow(node.body), this.flow(node.else_)] }];
      case 'For':
        return [sketch.repeated(this.flow(node.body)), { oneOf: [[], this.flow(node.else_)] }];
      case 'Set':
      case 'Macro':
        return [];
      default:
        return [sketch.ANYTHING];
    }
  }

  private printed(node: NunjucksNode): sketch.SketchPart {
    if (isString(node)) return sketch.sketchOfText(node.value);
    if (node.typename === 'FunCall' && symbolOf(node.name) === 'reject' && !this.bound.has('reject')) return '';
    // It does not indent the empty text.
    if (node.typename === 'Filter' && symbolOf(node.name) === 'indent') return { oneOf: [[], [this.value(node)]] };
    if (node.typename !== 'InlineIf') return this.value(node);
    return { oneOf: [node.body, node.else_].map((branch) => nodesIn(branch).map((child) => this.printed(child))) };
  }

  private value(node: NunjucksNode): string {
    if (this.isName(node)) return sketch.NAME;
    if (isString(node) && sketch.isWords(sketch.sketchOfText(node.value))) return node.value;
    if (node.typename === 'Filter' && makesSyntax(node)) return this.filter(node);
    const parts = joinedOperands(node).map((part) => this.value(part));
    if (parts.length > 0 && sketch.isWords(parts.join(''))) return parts.join('');
    return this.storesSyntax || descendants(node).some(makesSyntax) ? sketch.ANYTHING : sketch.DATA;
  }

  private filter({ name, args }: NunjucksNode): string {
    const [input, option] = nodesIn((args as NunjucksNode).children) as [NunjucksNode, NunjucksNode?];
    const value = this.value(input);
    const setting = option?.typename === 'Literal' ? option.value : undefined;
    switch (symbolOf(name)) {
      case 'quote':
        return sketch.quoted(value);
      case 'toJson':
        return sketch.asJson(value);
      case 'toYaml':
        return sketch.YAML;
      case 'join':
        return typeof setting === 'string' ? sketch.blur(value, sketch.sketchOfText(setting)) : sketch.ANYTHING;
      default:
        return typeof setting === 'number'
          ? indented(setting, value, (args as NunjucksNode).children)
          : sketch.ANYTHING;
    }
  }

  private isName(node: NunjucksNode): boolean {
    const isMember = node.typename === 'LookupVal' && (node.val as NunjucksNode).typename === 'Literal';
    const [variable, expected] = isMember ? [symbolOf(node.target), 'metadata'] : [symbolOf(node), 'name'];
    return (
      variable === expected && !this.bound.has(variable) && (!isMember || (node.val as NunjucksNode).value === 'name')
    );
  }
}

/** Of `a ~ b` and `(a)`. */
function joinedOperands(node: NunjucksNode): NunjucksNode[] {
  if (node.typename === 'Group') return nodesIn(node.children).slice(-1);
  const parts = node.typename === 'Concat' ? operandsOf(node) : [];
  return parts.every(({ typename }) => OPERAND.test(typename)) ? parts : [];
}

function operandsOf(node: NunjucksNode): NunjucksNode[] {
  return node.typename === 'Concat' ? nodesIn(node.left, node.right).flatMap(operandsOf) : [node];
}

function indented(width: number, value: string, args: unknown): string {
  const line = sketch.indentedLine(width, value);
  const [, , first] = nodesIn(args);
  if (first && first.typename !== 'Literal') return sketch.ANYTHING;
  return (first?.value ? line.slice(1) : line.slice(-1)) + line;
}
