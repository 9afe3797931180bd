import { LAYOUT_ELEMENT, MONTHS, type Moment, UTC, WEEKDAYS, type Zone } from './time-layout.ts';

type Part = 'year' | 'shortYear' | 'month' | 'monthName' | 'day' | 'yearDay' | 'hour' | 'clockHour' | 'minute';
type Parts = Partial<Record<Part | 'second' | 'fraction' | 'noon' | 'offset' | 'zone' | 'weekday', string>>;

const abbreviated = (names: readonly string[]): string => names.map((name) => name.slice(0, 3)).join('|');

const ELEMENTS: Readonly<Record<string, readonly [keyof Parts, string]>> = {
  2006: ['year', '\\d{4}'],
  '06': ['shortYear', '\\d\\d'],
  January: ['monthName', MONTHS.join('|')],
  Jan: ['monthName', abbreviated(MONTHS)],
  1: ['month', '\\d\\d?'],
  '01': ['month', '\\d\\d'],
  Monday: ['weekday', WEEKDAYS.join('|')],
  Mon: ['weekday', abbreviated(WEEKDAYS)],
  2: ['day', '\\d\\d?'],
  _2: ['day', ' ?\\d\\d?'],
  '02': ['day', '\\d\\d'],
  '002': ['yearDay', '\\d{3}'],
  __2: ['yearDay', ' {0,2}\\d{1,3}'],
  15: ['hour', '\\d\\d?'],
  3: ['clockHour', '\\d\\d?'],
  '03': ['clockHour', '\\d\\d'],
  4: ['minute', '\\d\\d?'],
  '04': ['minute', '\\d\\d'],
  5: ['second', '\\d\\d?'],
  '05': ['second', '\\d\\d'],
  PM: ['noon', '[AP]M'],
  pm: ['noon', '[ap]m'],
  MST: ['zone', '[A-Z]{3,5}'],
};

function patternOf(element: string): readonly [keyof Parts, string] {
  const digits = element.slice(1).replace(/\d/g, '\\d');
  if (/^[.,]9/.test(element)) return ['fraction', '(?:[.,]\\d+)?'];
  if (/^[.,]/.test(element)) return ['fraction', `[.,]\\d{${element.length - 1}}`];
  return ELEMENTS[element] ?? ['offset', `${element.startsWith('Z') ? 'Z|' : ''}[-+]${digits}`];
}

function readParts(layout: string, text: string): Parts | undefined {
  const parts: Parts = {};
  let at = 0;
  const take = (pattern: string): string | undefined => {
    const found = new RegExp(`^(?:${pattern})`, 'i').exec(text.slice(at))?.[0];
    at += found?.length ?? 0;
    return found;
  };
  /** A run of spaces matches any run of spaces, or the end of the text. */
  const takeLiteral = (literal: string): boolean => {
    if (literal.startsWith(' ')) return take(' +|$') !== undefined;
    const isThere = text.startsWith(literal, at);
    at += literal.length;
    return isThere;
  };
  const takeElement = (element: string, next = ''): boolean => {
    const [part, pattern] = patternOf(element);
    parts[part] = take(pattern);
    if (parts[part] === undefined) return false;
    // Seconds may carry a fraction that the layout does not mention.
    if (part === 'second' && !/^[.,]/.test(next)) parts.fraction = take('[.,]\\d+');
    return true;
  };
  // Every odd piece is an element, and the others are literal text.
  const pieces = layout.split(new RegExp(`(${LAYOUT_ELEMENT.source})`));
  const fits = pieces.every((piece, i) =>
    i % 2 === 1 ? takeElement(piece, pieces[i + 2]) : (piece.match(/ +|[^ ]+/g) ?? []).every(takeLiteral),
  );
  return fits && at === text.length ? parts : undefined;
}

function zoneOf({ offset, zone }: Parts): Zone {
  const [hours = 0, minutes = 0, seconds = 0] = offset?.match(/\d\d/g)?.map(Number) ?? [];
  const offsetSeconds = (offset?.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
  return offsetSeconds === 0 && zone === undefined ? UTC : { name: zone ?? '', offsetSeconds };
}

/** Gives nothing when the text does not fit the layout. Without a zone it is in UTC. */
export function parseTime(layout: string, text: string): Moment | undefined {
  const parts = readParts(layout, text);
  if (parts === undefined) return undefined;
  const number = (part: keyof Parts, absent = 0): number => Number(parts[part] ?? absent);
  const { monthName, noon } = parts;
  const century = number('shortYear') < 69 ? 2000 : 1900;
  const year = parts.shortYear === undefined ? number('year') : century + number('shortYear');
  const named = MONTHS.findIndex((name) => monthName && name.toLowerCase().startsWith(monthName.toLowerCase()));
  const month = named < 0 ? number('month', 1) - 1 : named;
  const clock = number('hour', number('clockHour'));
  const hour = noon === undefined ? clock : (clock % 12) + (/^p/i.test(noon) ? 12 : 0);

  const date = new Date(0);
  date.setUTCFullYear(year, month, number('day', 1));
  if (date.getUTCMonth() !== month) return undefined;
  if (parts.yearDay !== undefined) date.setUTCMonth(0, number('yearDay'));
  const valid = clock < 24 && number('clockHour') <= 12 && number('minute') < 60 && number('second') < 60;
  if (!valid || date.getUTCFullYear() !== year) return undefined;
  const zone = zoneOf(parts);
  const millis = date.setUTCHours(hour, number('minute'), number('second') - zone.offsetSeconds);
  return { nanos: BigInt(millis) * 1_000_000n + BigInt((parts.fraction ?? '').slice(1, 10).padEnd(9, '0')), zone };
}
