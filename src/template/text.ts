import type { Gap } from './gaps.ts';

/**
 * `untrusted` text comes from a source or a looked-up object, and must never act as YAML syntax.
 * `encoded` text is such a value as `toYaml`, `toJson` or `quote` wrote it, perhaps indented since: it may be syntax.
 */
export type TextTrust = 'untrusted' | 'encoded';

/** From `start` up to but not including `end`, as indexes into the string. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly trust: TextTrust;
  /** Nunjucks distrusts all that it prints as syntax, also a value that the template's author wrote, as this one. */
  readonly isOwn?: boolean | undefined;
}

export interface RenderedText {
  readonly text: string;
  /** In order, never empty and never overlapping. What they leave out is the template's own. */
  readonly spans: readonly Span[];
  readonly gaps: readonly Gap[];
  /** Stretches that stand in the template just so, with no action inside. At least those that may hold an empty list. */
  readonly literals: readonly Pick<Span, 'start' | 'end'>[];
  /** By `name/<value>` and `namespace/<value>`: whether each such field that an encoder wrote was the template's own. */
  readonly ownNames?: ReadonlyMap<string, boolean> | undefined;
  /** The one-based template line that wrote the character at this offset. */
  lineAt(offset: number): number;
}
