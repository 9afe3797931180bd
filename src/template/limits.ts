import type { RenderFailure } from './contract.ts';

/** Of the output, and of any one value. */
export const MAX_BYTES = 4 * 1024 * 1024;
export const MAX_OBJECTS = 1000;
/** Of nesting and of recursion. */
export const MAX_DEPTH = 100;
/** A step is about the work of one simple action. Counting them, not time, gives the same verdict on any machine. */
export const MAX_STEPS = 2_000_000;

/** Of the text that a template gives to `fail`, `required` or `reject`. */
export const MAX_MESSAGE_BYTES = 500;

const BYTES_PER_STEP = 32;

export class TemplateError extends Error {
  readonly failure: RenderFailure;

  constructor(cause: RenderFailure['cause'], message: string, line?: number, ownMessage?: string) {
    super(message);
    this.failure = { cause, message, ...(line !== undefined && { line }), ...(ownMessage && { ownMessage }) };
  }
}

export function checkSize(bytes: number, what = 'a value'): void {
  if (bytes > MAX_BYTES) throw new TemplateError('limit', `${what} is larger than the limit of 4 MiB`);
}

export function checkDepth(depth: number, line?: number): void {
  if (depth > MAX_DEPTH) {
    throw new TemplateError('limit', `nesting or recursion is deeper than the limit of ${MAX_DEPTH} levels`, line);
  }
}

/** The work that one render may do. Costly work is paid for before it is done, which also bounds memory. */
export class Budget {
  private spent = 0;
  private readonly steps: number;

  constructor(steps: number = MAX_STEPS) {
    this.steps = steps;
  }

  spend(steps: number): void {
    this.spent += steps;
    if (this.spent > this.steps) {
      throw new TemplateError('limit', `the template used up its step budget of ${this.steps} steps`);
    }
  }

  /** Pays for copying or searching this much text. */
  scan(bytes: number): void {
    this.spend(bytes / BYTES_PER_STEP);
  }

  /** Pays for a new string, or refuses one that is too large. */
  allocate(bytes: number): void {
    checkSize(bytes);
    this.scan(bytes);
  }
}
