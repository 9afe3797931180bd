import type { JsonObject } from '../../api/object.ts';
import type { Asked, RenderFailure, Source } from '../contract.ts';
import type { Absence } from '../gaps.ts';
import type { LookupReads } from '../reads/reads.ts';
import type { TextTrust } from '../text.ts';

// What the operator and its Nunjucks child process tell each other.

/** The time that one render may take, over all of its runs. */
export const DEADLINE_MS = 1500;
export const DEADLINE_MESSAGE = `the template ran past its deadline of ${DEADLINE_MS / 1000} s, its step budget`;

export interface Piece {
  readonly text: string;
  /** Absent on the template's own text. */
  readonly trust?: TextTrust;
  /** It is the value of an expression that holds nothing from the source or a lookup. */
  readonly isOwn?: boolean;
  readonly line: number;
  /** Only a piece that has some may be empty. */
  readonly absences?: readonly Absence[] | undefined;
}

export interface Texts {
  readonly template: string;
  /** Their lines are numbered on from the template's. */
  readonly definitions: string;
}

export interface NunjucksJob extends Texts {
  readonly source: Source;
  /** By `askedKey`. */
  readonly answers: Readonly<Record<string, JsonObject>>;
  readonly now: number | undefined;
  /** Of the operator's placeholders. */
  readonly seal: string;
  readonly timeoutMs: number;
}

/** `tookMs` is processor time. */
export type RenderReply =
  | { readonly type: 'printed'; readonly pieces: readonly Piece[] }
  | { readonly type: 'failed'; readonly failure: RenderFailure; readonly tookMs?: number }
  | {
      readonly type: 'asked';
      readonly query: Asked;
      readonly line: number;
      readonly tookMs: number;
      readonly reads: LookupReads | undefined;
    };

/** As far as the run got. */
export type TimedOutcome = RenderReply & {
  readonly expiresAt?: number | undefined;
  readonly secrets?: readonly string[];
};

export type Message = TimedOutcome | { readonly type: 'ready' };
