import type { Json } from '../../api/object.ts';
import type { Scalar } from './shape.ts';

/** As lenient as the server, which reads a bare suffix as zero. */
const QUANTITY = /^(?=.)[+-]?\d*(\.\d*)?([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

/** Each gives what the value must be, or undefined when it is that. */
export const SCALARS: Readonly<Record<Scalar, (value: Json) => string | undefined>> = {
  string: (value) => unless(typeof value === 'string', `a string${typeof value === 'object' ? '' : '; quote it'}`),
  integer: (value) => unless(Number.isInteger(value), `a whole number${unquoted(value)}`),
  number: (value) => unless(typeof value === 'number', `a number${unquoted(value)}`),
  boolean: (value) => unless(typeof value === 'boolean', `true or false${unquoted(value)}`),
  intOrString: (value) => unless(typeof value === 'string' || Number.isInteger(value), 'a whole number or a string'),
  quantity: (value) => unless(isQuantity(value), 'a quantity, such as 2, 500m or 4Gi'),
  base64: (value) => unless(isBase64(value), 'base64; pipe it to b64enc'),
};

function unless(fits: boolean, requirement: string): string | undefined {
  return fits ? undefined : requirement;
}

function unquoted(value: Json): string {
  return typeof value === 'string' ? ', without quotes' : '';
}

function isQuantity(value: Json): boolean {
  return typeof value === 'number' || (typeof value === 'string' && QUANTITY.test(value.trim()));
}

function isBase64(value: Json): boolean {
  if (typeof value !== 'string') return false;
  const joined = value.replace(/[\r\n]/g, '');
  return joined.length % 4 === 0 && BASE64.test(joined);
}
