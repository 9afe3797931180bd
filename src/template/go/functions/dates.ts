import { notATime, parseRfc3339 } from '../../expiry.ts';
import type { Budget } from '../../limits.ts';
import { formatByLayout, type Moment, UTC, utcDate, ZERO_TIME, type Zone } from '../format/time-layout.ts';
import { parseTime } from '../format/time-parse.ts';
import { fitsInt64 } from '../syntax/literals.ts';
import { isStr, mark, type Str, textOf } from '../values/str.ts';
import { Time } from '../values/time.ts';
import { fail, integerOf, SizedInt, typeOf, type Value } from '../values/value.ts';
import { define, type Functions, type GoFunction } from './define.ts';
import { atoi } from './integers.ts';
import { dependsOn } from './refused.ts';

const SECOND = 1_000_000_000n;
const HOUR = 3600n * SECOND;
const UNITS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  us: 1000n,
  ms: 1_000_000n,
  s: SECOND,
  m: 60n * SECOND,
  h: HOUR,
};
const ROUNDED_UNITS = { y: 8760n * HOUR, mo: 720n * HOUR, d: 24n * HOUR, h: HOUR, m: 60n * SECOND, s: SECOND };
const ZONE_STEPS = 2000;

/** In nanoseconds, from text such as `-1h30m`. */
function parseDuration(text: string): bigint | undefined {
  const body = text.replace(/^[-+]/, '').replace(/\xc2\xb5|\xce\xbc/g, 'u');
  if (body === '0') return 0n;
  const terms = body.length > 100 ? [] : [...body.matchAll(/(?=\.?\d)(\d*)(?:\.(\d*))?(ns|us|ms|s|m|h)/gy)];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== body) return undefined;
  let nanos = 0n;
  for (const [, whole, fraction = '', unit = ''] of terms) {
    nanos += (BigInt(whole + fraction) * (UNITS[unit] ?? 0n)) / 10n ** BigInt(fraction.length);
  }
  if (text.startsWith('-')) nanos = -nanos;
  return fitsInt64(nanos) ? nanos : undefined;
}

/** Sprig takes the present for anything else. */
function timeOf(value: Value): Time {
  if (value instanceof Time) return value;
  const seconds =
    integerOf(value) ?? fail(`needs a time or Unix seconds: given ${typeOf(value)}, ${dependsOn('the clock')}`);
  return new Time({ nanos: seconds * SECOND, zone: UTC });
}

/** As in Sprig, an unknown zone is UTC. */
function zoneAt(timeZone: string, { nanos }: Moment, budget: Budget): Zone {
  if (timeZone === 'UTC' || timeZone === 'Local') return UTC;
  budget.spend(ZONE_STEPS);
  const name = (locale: string, timeZoneName: 'short' | 'longOffset'): string =>
    new Intl.DateTimeFormat(locale, { timeZone, timeZoneName }).formatToParts(utcDate({ nanos, zone: UTC })).at(-1)
      ?.value ?? '';
  try {
    const offset = name('en-US', 'longOffset');
    const [hours = 0, minutes = 0, seconds = 0] = offset.match(/\d\d/g)?.map(Number) ?? [];
    const abbreviation = [name('en-US', 'short'), name('en-GB', 'short')].find((short) => /^[A-Z]+$/.test(short));
    return {
      name: abbreviation ?? '',
      offsetSeconds: (offset.includes('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds),
    };
  } catch {
    return UTC;
  }
}

function format(layout: string, value: Value, zone: string, budget: Budget): Str {
  const { moment } = timeOf(value);
  budget.spend(10 + layout.length * 3);
  return mark(formatByLayout(layout, { nanos: moment.nanos, zone: zoneAt(zone, moment, budget) }));
}

function modifier(strict: boolean): GoFunction {
  return define(['string', 'any'], (duration, value, { budget }) => {
    budget.spend(20 + duration.length);
    const { nanos, zone } = timeOf(value).moment;
    return new Time({ nanos: nanos + (parseDuration(duration) ?? (strict ? fail('invalid duration') : 0n)), zone });
  });
}

function reader(strict: boolean): GoFunction {
  return define(['string', 'string'], (layout, text, { budget }) => {
    budget.spend(50 + layout.length * 10);
    return new Time(parseTime(layout, text) ?? (strict ? fail('the text does not fit the layout') : ZERO_TIME));
  });
}

/** Sprig reads strings and `int64` here, and takes anything else, `int` too, for 0. */
function amountOf(value: Value, read: (text: string) => bigint | undefined): bigint {
  if (isStr(value)) return read(textOf(value)) ?? 0n;
  return value instanceof SizedInt ? value.value : 0n;
}

const dateInZone = define(['string', 'any', 'string'], (layout, time, zone, { budget }) =>
  format(layout, time, zone, budget),
);

const before = define(['any'], (time, context) => {
  if (time instanceof Time) return context.expiry.before(Number(time.unix(1_000_000n)));
  if (!isStr(time)) return fail(`needs a time, an RFC 3339 string or a date; got ${typeOf(time)}`);
  return context.expiry.before(parseRfc3339(textOf(time)) ?? fail(notATime(context.disclose(time))));
});

export const DATES: Functions = {
  before,
  date: define(['string', 'any'], (layout, time, { budget }) => format(layout, time, 'UTC', budget)),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: define(['any'], (time, { budget }) => format('2006-01-02', time, 'UTC', budget)),
  htmlDateInZone: define(['any', 'string'], (time, zone, { budget }) => format('2006-01-02', time, zone, budget)),
  dateModify: modifier(false),
  date_modify: modifier(false),
  mustDateModify: modifier(true),
  must_date_modify: modifier(true),
  toDate: reader(false),
  mustToDate: reader(true),
  unixEpoch: define(['any'], (time) => String(timeOf(time).unix())),
  duration: define(['any'], (value) => {
    const total = amountOf(value, atoi);
    const size = total < 0n ? -total : total;
    const larger = (size >= 3600n ? `${size / 3600n}h` : '') + (size >= 60n ? `${(size / 60n) % 60n}m` : '');
    return `${total < 0n ? '-' : ''}${larger}${size % 60n}s`;
  }),
  durationRound: define(['any'], (value, { budget }) => {
    if (value instanceof Time) fail(`given a time, ${dependsOn('the clock')}`);
    budget.spend(100);
    const nanos = amountOf(value, parseDuration);
    const size = nanos < 0n ? -nanos : nanos;
    const [name, unit] = Object.entries(ROUNDED_UNITS).find(([, length]) => size > length) ?? [];
    return unit === undefined ? '0s' : `${size / unit}${name}`;
  }),
};
