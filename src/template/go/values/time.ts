import type { Json } from '../../../api/object.ts';
import { formatTime, type Moment, UTC, utcDate, ZERO_TIME } from '../format/time-layout.ts';
import { define, type GoFunction } from '../functions/define.ts';
import { mark, type Str } from './str.ts';
import { fail, SizedInt, Struct, type Value } from './value.ts';

/** Go's `time.Time`, or the Kubernetes type that embeds it. */
export class Time extends Struct {
  readonly type: 'time.Time' | 'v1.Time';
  readonly moment: Moment;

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
        return mark(formatTime('January', this.moment));
      case 'Weekday':
        return mark(formatTime('Monday', this.moment));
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
    if (name !== 'Format') return undefined;
    return define(['string'], (layout, { budget }) => {
      budget.spend(10 + layout.length * 3);
      return mark(formatTime(layout, this.moment));
    });
  }

  override describe(): Str {
    return mark(formatTime('2006-01-02 15:04:05.999999999 -0700 MST', this.moment));
  }

  marshal(): Value {
    if (this.type === 'v1.Time' && this.moment.nanos === ZERO_TIME.nanos) return null;
    return mark(formatTime('2006-01-02T15:04:05.999999999Z07:00', this.moment));
  }
}
