export type ScalarValue = null | boolean | number | string;

function spellings(value: ScalarValue, words: string): [string, ScalarValue][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS: ReadonlyMap<string, ScalarValue> = new Map([
  ...spellings(true, 'y Y yes Yes YES true True TRUE on On ON'),
  ...spellings(false, 'n N no No NO false False FALSE off Off OFF'),
  ...spellings(null, ' ~ null Null NULL'),
  ...spellings(Number.NaN, '.nan .NaN .NAN'),
  ...spellings(Number.POSITIVE_INFINITY, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spellings(Number.NEGATIVE_INFINITY, '-.inf -.Inf -.INF'),
]);

const NUMERIC = /^[-+.\d][-+.\w]*$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const BARE_FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

/** The value that Kubernetes gives an unquoted scalar: YAML 1.1 without dates and base 60, plus `0o`. */
export function resolvePlain(text: string): ScalarValue {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!NUMERIC.test(text) || (text[0] === '.' && !BARE_FRACTION.test(text))) return text;
  const digits = text.replaceAll('_', '');
  const number = integerOf(digits) ?? (FLOAT.test(digits) ? Number(digits) : Number.NaN);
  return Number.isFinite(number) ? number : text;
}

function integerOf(text: string): number | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(/^0b([-+])/, '$10b')) ?? [];
  if (digits === undefined || digits.length > 100) return undefined;
  const size = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  const max = sign === '' ? 2n ** 64n - 1n : 2n ** 63n - (sign === '+' ? 1n : 0n);
  return size > max ? undefined : Number(sign === '-' ? -size : size);
}
