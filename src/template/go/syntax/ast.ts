import type { GoFunction } from '../functions/define.ts';
import type { Str } from '../values/str.ts';
import type { Value } from '../values/value.ts';

/** A variable's index in the frame of its template. `$` is 0. */
export type VariableSlot = number;

/** Go only objects to `$x = 1` without a declaration when it runs. */
export const UNDECLARED: VariableSlot = -1;

export type Operand =
  | { readonly kind: 'constant'; readonly value: Value }
  | { readonly kind: 'dot' }
  | { readonly kind: 'variable'; readonly name: string; readonly slot: VariableSlot }
  | { readonly kind: 'function'; readonly name: string; readonly fn: GoFunction }
  | { readonly kind: 'group'; readonly pipeline: Pipeline }
  | { readonly kind: 'fields'; readonly of: Operand; readonly names: readonly string[] };

export interface Command {
  readonly line: number;
  readonly head: Operand;
  readonly args: readonly Operand[];
}

export interface Pipeline {
  /** The variables that it declares or assigns. */
  readonly targets: readonly VariableSlot[];
  readonly commands: readonly Command[];
}

export interface Branch {
  readonly condition: Pipeline;
  readonly body: Body;
}

export type Node = { readonly line: number } & (
  | { readonly kind: 'text'; readonly text: Str }
  | { readonly kind: 'action'; readonly pipeline: Pipeline }
  | { readonly kind: 'if' | 'with'; readonly branches: readonly Branch[]; readonly otherwise: Body }
  | { readonly kind: 'range'; readonly over: Pipeline; readonly body: Body; readonly otherwise: Body }
  | { readonly kind: 'template'; readonly name: string; readonly pipeline: Pipeline | undefined }
  | { readonly kind: 'break' | 'continue' }
);

export type Body = readonly Node[];

export interface Tree {
  readonly body: Body;
  /** By `define` and `block`. */
  readonly definitions: ReadonlyMap<string, Body>;
}
