import { plainTypeError } from './server-wording.ts';

export interface StatusCause {
  readonly reason?: string;
  readonly field?: string;
  readonly message?: string;
}

export interface Status {
  readonly code?: number;
  readonly reason?: string;
  readonly message?: string;
  readonly details?: { readonly group?: string; readonly kind?: string; readonly causes?: readonly StatusCause[] };
}

/** The API server's refusal. Its message may quote what was sent. */
export class ApiError extends Error {
  readonly code: number;
  readonly status: Status;
  /** How long the server asked us to wait. */
  readonly retryAfterMs: number | undefined;

  constructor(code: number, status: Status, retryAfterMs?: number) {
    super(status.message ?? `the API server answered ${code}`);
    this.code = code;
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

export class NotServedError extends Error {}

/** A write had to wait, and so was not sent. If it is still the right thing to do, it can now be sent at once. */
export class PostponedError extends Error {}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

/** For `catch`, where something that does not exist is no failure. */
export function unlessNotFound(error: unknown): undefined {
  if (!hasCode(error, 404)) throw error;
}

export function isNamespaceTerminating(error: unknown): boolean {
  return hasCode(error, 403) && !!error.status.details?.causes?.some(({ reason }) => reason === 'NamespaceTerminating');
}

/** It comes as a 500, though trying again cannot help. */
export function isSchemaMismatch({ message }: ApiError): boolean {
  return message.includes('failed to create typed patch object') || plainTypeError(message) !== undefined;
}
