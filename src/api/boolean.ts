import { InputError } from './errors.ts';

/** A flag or variable, in the spellings that upstream takes. */
export function parseBoolean(name: string, text: string): boolean {
  if (!/^(1|t|true|0|f|false)$/i.test(text)) throw new InputError(`${name} must be true or false, not "${text}"`);
  return /^[1t]/i.test(text);
}
