import { isObject } from '../../api/object.ts';
import type { LookupQuery } from '../contract.ts';
import { type Absence, ANY_TEXT, type Block, gapsIn, leavesGap, lookupToBlame } from '../gaps.ts';
import { Held, type Key } from '../held.ts';
import type { Piece } from './protocol.ts';

/** What a variable or an argument holds when its value stems from a lookup which found nothing. */
class Traced {
  readonly value: unknown;
  readonly query: LookupQuery;

  constructor(value: unknown, query: LookupQuery) {
    this.value = value;
    this.query = query;
  }
}

export type Stem = LookupQuery | undefined;

/**
 * Follows what a lookup did not find through one run. `undefined` can carry no mark, so the tracer notes what the
 * expression in hand has read: `enter` opens an expression, and `leave` or one of its callers closes it.
 */
export class NunjucksTracer {
  readonly held = new Held({ child: (container, key) => (container as Record<Key, unknown>)[key], isHollow });
  private stem: Stem;
  private skipped: Absence | undefined;

  note(query: Stem): void {
    this.stem ??= query;
  }

  enter(): Stem {
    return this.leave(undefined);
  }

  leave(outer: Stem): Stem {
    const { stem } = this;
    this.stem = outer;
    return stem;
  }

  /** Closes an expression whose value is stored or passed on. */
  carry(outer: Stem, value: unknown): unknown {
    const query = this.leave(outer);
    return query ? new Traced(value, query) : value;
  }

  /** Reads what `carry` gave. */
  plain(value: unknown): unknown {
    if (!(value instanceof Traced)) return value;
    this.note(value.query);
    return value.value;
  }

  /** For a function that is no macro. Keyword arguments come as a map. */
  plainArgument(value: unknown): unknown {
    return isObject(value) && Object.hasOwn(value, '__keywords') ? this.hold(value) : this.plain(value);
  }

  /** Takes a map or a list that the template spells out, whose entries `carry` gave. */
  hold(container: Record<Key, unknown>): unknown {
    for (const [name, given] of Object.entries(container)) {
      const entry = given instanceof Traced ? given : { value: given };
      if (given instanceof Traced) container[name] = given.value;
      this.held.put(container, Array.isArray(container) ? Number(name) : name, entry);
    }
    return container;
  }

  /** Closes the condition of an `if`, or the list of a `for`, that has no `else`. */
  test(outer: Stem, value: unknown, lead: string, matters: Block['matters'], isLoop: boolean): unknown {
    const query = this.leave(outer);
    const skips = !value || (isLoop && isEmpty(value));
    this.skipped = skips && leavesGap(matters, query) ? { query, lead } : undefined;
    return value;
  }

  /** What to print behind the statement that `test` saw. */
  takeSkipped(): Piece[] {
    const { skipped } = this;
    this.skipped = undefined;
    return skipped ? [{ text: '', line: 0, absences: [skipped] }] : [];
  }

  /** A blank block often ends up as the plain empty string, which has no pieces. */
  noteBlank(pieces: readonly Piece[]): void {
    const absences = pieces.flatMap((piece) => piece.absences ?? []);
    if (absences.length > 0) this.note(lookupToBlame(textIn(pieces), absences));
  }

  /** Closes an expression that is printed. */
  printed(outer: Stem, pieces: readonly Piece[]): readonly Piece[] {
    const query = this.leave(outer);
    if (!query || pieces.some(({ absences }) => absences)) return pieces;
    const text = textIn(pieces);
    if (text.trim() === '') return [...pieces, { text: '', line: 0, absences: [{ query, lead: ANY_TEXT }] }];
    if (gapsIn(text, query).length === 0) return pieces;
    return pieces.map((piece) => (piece.text.trim() === '' ? piece : { ...piece, absences: [{ query }] }));
  }
}

function isEmpty(value: unknown): boolean {
  return (Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0;
}

function isHollow(value: unknown): boolean {
  return (value ?? '') === '' || isEmpty(value);
}

function textIn(pieces: readonly Piece[]): string {
  return pieces.map(({ text }) => text).join('');
}
