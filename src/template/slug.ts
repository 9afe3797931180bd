import { createHash } from 'node:crypto';
import { TemplateError } from './limits.ts';

const MAX_LABEL = 63;
const HASH_LENGTH = 8;
const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
/** Every result that ends in a hash has this form. */
const HASHED = /^([a-z0-9]+-)*[0-9a-f]{8}$/;

/**
 * A DNS label of at most `max` characters. Text that has to be changed gains a hash of itself, or the Groups
 * `Payments Team` and `payments-team` would share a namespace. So does a label that looks like such a result.
 * Objects are named by it, so it must never change.
 */
export function slug(max: unknown, text: string): string {
  if (typeof max !== 'number' || !Number.isInteger(max) || max < 1) {
    throw new TemplateError('evaluation', 'the length of a slug must be a whole number of at least 1');
  }
  const length = Math.min(max, MAX_LABEL);
  if (text.length <= length && DNS_LABEL.test(text) && !HASHED.test(text)) return text;
  const hash = createHash('sha256').update(text).digest('hex').slice(0, Math.min(length, HASH_LENGTH));
  const words =
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const stem = words
    .join('-')
    .slice(0, Math.max(0, length - HASH_LENGTH - 1))
    .replace(/-$/, '');
  return stem === '' ? hash : `${stem}-${hash}`;
}
