import type { Json } from '../../../api/object.ts';
import { formatByLayout, type Moment, UTC, utcDate, yearDay, ZERO_TIME } from '../format/time-layout.ts';
import { define, type GoFunction } from '../functions/define.ts';
import { mark, type Str } from './str.ts';
import { fail, NamedInt, SizedInt, Struct, typeOf, type Value } from './value.ts';

/** Go's `time.Time`, or the Kubernetes type that embeds it. */
export class Time extends Struct {
  readonly type: 'time.Time' | 'v1.Time';
  readonly moment: Moment;
  override readonly stepsPerField = 15;

  constructor(moment: Moment, type: Time['type'] = 'time.Time') {
    super();
    if (Math.abs(Number(moment.nanos)) > 8e21) fail('the time is out of range');
    this.moment = moment;
    this.type = type;
  }

  static ofTimestamp(json: Json | undefined): Time {
    const millis = typeof json === 'string' ? Date.parse(json) : Number.NaN;
    return new Time(Number.isNaN(millis) ? ZERO_TIME : { nanos: BigInt(millis) * 1_000_000n, zone: UTC }, 'v1.Time');
  }

  /** Whole units since 1970, rounded down. */
  unix(unitNanos = 1_000_000_000n): bigint {
    const { nanos } = this.moment;
    return nanos / unitNanos - (nanos % unitNanos < 0n ? 1n : 0n);
  }

  fieldNames(): string[] {
    return [];
  }

  field(name: string): Value | undefined {
    const date = utcDate(this.moment);
    switch (name) {
      case 'Time':
      case 'UTC':
      case 'Local':
        return new Time({ nanos: this.moment.nanos, zone: UTC });
      case 'String':
        return this.describe();
      case 'IsZero':
        return this.moment.nanos === ZERO_TIME.nanos;
      case 'Unix':
        return new SizedInt(this.unix());
      case 'UnixMilli':
        return new SizedInt(this.unix(1_000_000n));
      case 'UnixNano':
        return new SizedInt(this.moment.nanos);
      case 'Year':
        return BigInt(date.getUTCFullYear());
      case 'Month':
        return new NamedInt(date.getUTCMonth() + 1, formatByLayout('January', this.moment));
      case 'Weekday':
        return new NamedInt(date.getUTCDay(), formatByLayout('Monday', this.moment));
      case 'YearDay':
        return BigInt(yearDay(date));
      case 'Day':
        return BigInt(date.getUTCDate());
      case 'Hour':
        return BigInt(date.getUTCHours());
      case 'Minute':
        return BigInt(date.getUTCMinutes());
      case 'Second':
        return BigInt(date.getUTCSeconds());
      default:
        return undefined;
    }
  }

  override method(name: string): GoFunction | undefined {
    const order = ['Before', 'Equal', 'After'].indexOf(name);
    if (order >= 0) return define(['any'], (other) => this.compare(other) === order - 1);
    if (name === 'AddDate')
      return define(['int', 'int', 'int'], (years, months, days) => this.add(years, months, days));
    if (name !== 'Format') return undefined;
    return define(['string'], (layout, { budget }) => {
      budget.spend(10 + layout.length * 3);
      return mark(formatByLayout(layout, this.moment));
    });
  }

  private compare(other: Value): number {
    if (!(other instanceof Time)) fail(`expected a time; got ${typeOf(other)}`);
    return Math.sign(Number(this.moment.nanos - other.moment.nanos));
  }

  private add(years: number, months: number, days: number): Time {
    const date = utcDate(this.moment);
    const before = date.getTime();
    const after = date.setUTCFullYear(
      date.getUTCFullYear() + years,
      date.getUTCMonth() + months,
      date.getUTCDate() + days,
    );
    if (Number.isNaN(after)) fail('the time is out of range');
    return new Time({ ...this.moment, nanos: this.moment.nanos + BigInt(after - before) * 1_000_000n });
  }

  override describe(): Str {
    return mark(formatByLayout('2006-01-02 15:04:05.999999999 -0700 MST', this.moment));
  }

  marshal(): Value {
    if (this.type === 'v1.Time' && this.moment.nanos === ZERO_TIME.nanos) return null;
    return mark(formatByLayout('2006-01-02T15:04:05.999999999Z07:00', this.moment));
  }
}
