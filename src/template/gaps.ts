import type { JsonObject } from '../api/object.ts';
import type { LookupQuery } from './contract.ts';

/** Why a template wrote nothing of substance at some point of its output. */
export interface Absence {
  /** The named lookup that found nothing. Without one the absence is meant, as for a Group without users. */
  readonly query?: LookupQuery | undefined;
  /** How the text begins that was not written, when nothing was. */
  readonly lead?: string | undefined;
  /** Where the absent value is within a map or list that an encoder wrote. */
  readonly path?: readonly (string | number)[] | undefined;
}

/** An absence in a text. It has no length when it has a lead. */
export interface Gap extends Absence {
  readonly start: number;
  readonly end: number;
  /** It is literal text instead, in which an empty value is meant. Go follows it through functions as it does a gap. */
  readonly isLiteral?: true;
}

/** In a lead, it stands for what an action prints, which may be any YAML. */
export const ANY_TEXT = '\x01';

/** A lead's indentation is cut to this, so that a wild width costs nothing. */
export const MAX_COLUMN = 200;

const HOLLOW = /^(?:["']?(?:null|\{\}|\[\]|map\[\])?["']?)$/;
const PLACEHOLDER = /<no value>|<nil>/g;

export function foundNothing({ name }: LookupQuery, answer: JsonObject): boolean {
  return name !== '' && Object.keys(answer).length === 0;
}

/** The gaps in a text that was made from what a lookup did not find. A count or a `false` is an answer, not a gap. */
export function gapsIn(text: string, query: LookupQuery): Gap[] {
  const ink = text.trim();
  if (ink === '') return [{ start: text.length, end: text.length, query, lead: ANY_TEXT }];
  if (HOLLOW.test(ink)) return [{ start: text.indexOf(ink), end: text.trimEnd().length, query }];
  return Array.from(text.matchAll(PLACEHOLDER), ({ 0: found, index }) => ({
    start: index,
    end: index + found.length,
    query,
  }));
}

/** The lookup that is to blame for a text with these absences being wanting as a whole, if any. */
export function lookupToBlame(text: string, absences: readonly Absence[]): LookupQuery | undefined {
  const query = absences.every((absence) => absence.query) ? absences[0]?.query : undefined;
  return query && gapsIn(text, query).length > 0 ? query : undefined;
}

/** Joins the sketches of a block's parts until they make a whole line of content, and keeps that line. */
export function sketchOf<T>(parts: readonly T[], sketch: (part: T) => string): string {
  let text = '';
  for (const part of parts) {
    text += sketch(part);
    const line = /^[ \t]*[^\s#].*\r?\n/m.exec(text);
    if (line) return (line.index > 0 ? '\n' : '') + line[0];
  }
  return text;
}

/** The first line that is neither blank nor a comment. */
export function contentLine(text: string): string | undefined {
  return /^[ \t]*[^\s#].*/m.exec(text)?.[0];
}

export function isMapEntry(line: string): boolean {
  return /:(\s|$)/.test(line) && !/^\s*(-(\s|$)|[[{])/.test(line);
}

/** A block that may not run. */
export interface Block {
  readonly lead: string;
  /** Whether skipping it is a gap: never, when a lookup is the cause, or always, as for a list's items. */
  readonly matters: 'never' | 'missing' | 'always';
}

export function blockOf(lead: string): Block {
  const line = contentLine(lead);
  if (line === undefined) return { lead, matters: 'never' };
  return { lead, matters: isMapEntry(line) ? 'missing' : 'always' };
}

export function leavesGap(matters: Block['matters'], query: LookupQuery | undefined): boolean {
  return matters === 'always' || (matters === 'missing' && query !== undefined);
}
