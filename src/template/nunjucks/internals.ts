import nunjucks from 'nunjucks';

// Nunjucks exports its parser, nodes, compiler and runtime, but its typings leave them out.

export interface NunjucksNode {
  readonly typename: string;
  readonly lineno: number;
  readonly fields: readonly string[];
  [field: string]: unknown;
}

type NodeClass = new (line: number, column: number, ...fields: unknown[]) => NunjucksNode;
export type Callable = (...args: unknown[]) => unknown;

export interface Runtime {
  SafeString: unknown;
  markSafe(value: unknown): unknown;
  makeMacro(names: string[], keywords: string[], body: Callable): Callable;
  memberLookup(owner: unknown, key: string): unknown;
  callWrap(callee: unknown, name: string, context: unknown, args: unknown[]): unknown;
  /** Ours: each read of a variable goes through it. */
  plain?(value: unknown): unknown;
  handleError(error: unknown): unknown;
}

export interface Compiler {
  compile(root: NunjucksNode): void;
  compileSymbol(node: NunjucksNode, frame: unknown): void;
  _emit(code: string): void;
  getCode(): string;
}

interface Internals {
  readonly parser: { parse(text: string): NunjucksNode };
  readonly nodes: Record<'Node' | 'Filter' | 'Symbol' | 'Literal' | 'NodeList' | 'Output', NodeClass>;
  readonly compiler: { Compiler: new () => Compiler };
  readonly runtime: Runtime;
}

export const { parser, nodes, compiler, runtime } = nunjucks as unknown as Internals;
