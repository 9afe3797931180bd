import { InputError } from '../../api/errors.ts';

const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;
const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function milliseconds(flag: string, text: string, examples = '15s or 1m30s'): number {
  let total = 0;
  for (const [, count, unit = ''] of text.matchAll(PART)) total += Number(count) * (UNITS[unit] ?? 0);
  if (total < 1 || text.replace(PART, '') !== '') {
    throw new InputError(`${flag} must be a duration above 0, such as ${examples}, not "${text}"`);
  }
  return Math.round(total);
}
