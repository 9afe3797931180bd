const MAX_ENTRIES = 1_000_000;
/** Stops the parser on what the count of entries misses, such as lists nested within one line. */
export const MAX_TOKENS = 10 * MAX_ENTRIES;

export const TOO_LARGE = 'has more than the limit of 1,000,000 lines and entries; split it into several files';

/** Counted before parsing, which would take a minute and gigabytes to find out. */
export function isTooLarge(text: string): boolean {
  const entry = /[,[{] *\n?|\n/g;
  let entries = 0;
  while (entries <= MAX_ENTRIES && entry.test(text)) entries++;
  return entries > MAX_ENTRIES;
}
