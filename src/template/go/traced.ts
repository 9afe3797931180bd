import type { LookupQuery } from '../contract.ts';
import { type Gap, gapsIn } from '../gaps.ts';
import type { Value } from './values/value.ts';

/** `undefined` is a missing map key. Unlike `nil`, it has fields, which are all missing too. */
export type MaybeValue = Value | undefined;

/** A value that stems from a lookup which found nothing, or a text with gaps. Functions never see the wrapper. */
export class Traced {
  readonly value: MaybeValue;
  readonly query: LookupQuery | undefined;
  readonly gaps: readonly Gap[];

  constructor(value: MaybeValue, query: LookupQuery | undefined, gaps: readonly Gap[] = []) {
    this.value = value ?? undefined;
    this.query = query;
    this.gaps = gaps;
  }

  gapsWhenPrintedAs(text: string): readonly Gap[] {
    return this.gaps.length > 0 || !this.query ? this.gaps : gapsIn(text, this.query);
  }
}

export type Tracked = MaybeValue | Traced;

export function plain(value: Tracked): MaybeValue {
  return value instanceof Traced ? value.value : value;
}

export function queryOf(value: Tracked): LookupQuery | undefined {
  return value instanceof Traced ? value.query : undefined;
}

export function stemming(value: MaybeValue, query: LookupQuery | undefined): Tracked {
  return query ? new Traced(value, query) : value;
}

export function shifted(gaps: readonly Gap[], by: number, length = Number.POSITIVE_INFINITY): Gap[] {
  const move = (offset: number): number => Math.min(Math.max(offset + by, 0), length);
  return gaps.map((gap) => ({ ...gap, start: move(gap.start), end: move(gap.end) }));
}
