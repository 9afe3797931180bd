/** Go's time layouts, which spell out the reference time `Mon Jan 2 15:04:05 MST 2006`. */

export interface Zone {
  /** Empty when only the offset is known. */
  readonly name: string;
  readonly offsetSeconds: number;
}

export interface Moment {
  /** Since 1970. */
  readonly nanos: bigint;
  readonly zone: Zone;
}

export const UTC: Zone = { name: 'UTC', offsetSeconds: 0 };
export const ZERO_TIME: Moment = { nanos: -62_135_596_800_000_000_000n, zone: UTC };

export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

export const LAYOUT_ELEMENT =
  /January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|002|0[1-6]|15|2006|__2|_2(?!006)|[1-5]|PM|pm|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?!\d)/g;

const SECOND = 1_000_000_000n;

function fractionOf({ nanos }: Moment): bigint {
  return ((nanos % SECOND) + SECOND) % SECOND;
}

/** A Date whose UTC fields are the moment's wall clock in its zone. */
export function utcDate(moment: Moment): Date {
  return new Date((Number((moment.nanos - fractionOf(moment)) / SECOND) + moment.zone.offsetSeconds) * 1000);
}

function padded(number: number, width = 2, fill = '0'): string {
  return (number < 0 ? '-' : '') + String(Math.abs(number)).padStart(width, fill);
}

function offset(element: string, { offsetSeconds }: Zone): string {
  if (element.startsWith('Z') && offsetSeconds === 0) return 'Z';
  const size = Math.abs(offsetSeconds);
  const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60].values();
  return (offsetSeconds < 0 ? '-' : '+') + element.slice(1).replace(/\d\d/g, () => padded(parts.next().value ?? 0));
}

function fraction(element: string, moment: Moment): string {
  const digits =
    element[0] +
    String(fractionOf(moment))
      .padStart(9, '0')
      .slice(0, element.length - 1);
  return element[1] === '9' ? digits.replace(/[.,]?0*$/, '') : digits;
}

export function yearDay(date: Date): number {
  return Math.round((date.getTime() - new Date(date).setUTCMonth(0, 1)) / 86_400_000) + 1;
}

const FIELDS: Readonly<Record<string, (date: Date) => string | number | undefined>> = {
  2006: (date) => padded(date.getUTCFullYear(), 4),
  '06': (date) => padded(date.getUTCFullYear() % 100),
  January: (date) => MONTHS[date.getUTCMonth()],
  Jan: (date) => MONTHS[date.getUTCMonth()]?.slice(0, 3),
  1: (date) => date.getUTCMonth() + 1,
  Monday: (date) => WEEKDAYS[date.getUTCDay()],
  Mon: (date) => WEEKDAYS[date.getUTCDay()]?.slice(0, 3),
  2: (date) => date.getUTCDate(),
  _2: (date) => padded(date.getUTCDate(), 2, ' '),
  '002': (date) => padded(yearDay(date), 3),
  __2: (date) => padded(yearDay(date), 3, ' '),
  15: (date) => padded(date.getUTCHours()),
  3: (date) => date.getUTCHours() % 12 || 12,
  4: (date) => date.getUTCMinutes(),
  5: (date) => date.getUTCSeconds(),
  PM: (date) => (date.getUTCHours() < 12 ? 'AM' : 'PM'),
  pm: (date) => (date.getUTCHours() < 12 ? 'am' : 'pm'),
};

export function formatByLayout(layout: string, moment: Moment): string {
  const date = utcDate(moment);
  return layout.replace(LAYOUT_ELEMENT, (element) => {
    if (element === 'MST') return moment.zone.name || offset('-0700', moment.zone);
    if (/^[-Z]/.test(element)) return offset(element, moment.zone);
    if (/^[.,]/.test(element)) return fraction(element, moment);
    // What is left is a one-digit element with a leading zero.
    return String(FIELDS[element]?.(date) ?? padded(Number(FIELDS[element.slice(1)]?.(date))));
  });
}
