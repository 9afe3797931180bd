/** The value is 0.`digits` times ten to the power of `point`. Zero has no digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

export function shortestDecimal(size: number): Decimal {
  if (size === 0) return { digits: '', point: 1 };
  const [mantissa = '', exponent] = size.toExponential().split('e');
  return { digits: mantissa.replace('.', ''), point: Number(exponent) + 1 };
}

/** The value is `mantissa` times two to the power of `exponent`. */
function binary(size: number): { mantissa: bigint; exponent: number } {
  const [bits = 0n] = new BigUint64Array(Float64Array.of(size).buffer);
  const biased = Number(bits >> 52n);
  return { mantissa: BigInt.asUintN(52, bits) | (biased > 0 ? 1n << 52n : 0n), exponent: Math.max(biased, 1) - 1075 };
}

function divideToEven(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const twiceRest = (dividend % divisor) * 2n;
  return twiceRest > divisor || (twiceRest === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** Works on the exact value, since `toFixed` rounds a tie up where Go rounds it to even. */
function roundedDecimal(size: number, digitsToKeep: (point: number) => number): Decimal {
  const { mantissa, exponent } = binary(size);
  const exact = exponent < 0 ? mantissa * 5n ** BigInt(-exponent) : mantissa << BigInt(exponent);
  const { length } = String(exact);
  const dropped = Math.max(0, length - digitsToKeep(length + Math.min(exponent, 0)));
  const kept = String(divideToEven(exact, 10n ** BigInt(dropped)));
  if (kept === '0') return shortestDecimal(0);
  return { digits: kept.replace(/0+$/, ''), point: kept.length + dropped + Math.min(exponent, 0) };
}

function signed(exponent: number, width: number): string {
  return (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(width, '0');
}

function withPoint(whole: string, fraction: string, keepPoint: boolean): string {
  return fraction === '' && !keepPoint ? whole : `${whole}.${fraction}`;
}

function exponential({ digits, point }: Decimal, places: number, keepPoint: boolean): string {
  return `${withPoint(digits[0] ?? '0', digits.slice(1).padEnd(places, '0'), keepPoint)}e${signed(point - 1, 2)}`;
}

function fixed({ digits, point }: Decimal, places: number, keepPoint: boolean): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return withPoint(whole, fraction.padEnd(places, '0'), keepPoint);
}

function hexadecimal(size: number, precision: number | undefined, keepPoint: boolean): string {
  let { mantissa, exponent } = binary(size);
  if (size === 0) exponent = -52;
  for (; mantissa > 0n && mantissa < 1n << 52n; exponent--) mantissa <<= 1n;
  const places = Math.min(precision ?? 13, 13);
  let digits = divideToEven(mantissa, 16n ** BigInt(13 - places)).toString(16);
  if (digits.startsWith('2')) [digits, exponent] = ['1', exponent + 1];
  const fraction = digits
    .slice(1)
    .replace(/0+$/, '')
    .padEnd(precision ?? (keepPoint ? 4 : 0), '0');
  return `0x${withPoint(digits[0] ?? '0', fraction, keepPoint)}p${signed(exponent + 52, 2)}`;
}

/** A finite number without its sign, under a lower-case verb of Go's `fmt`. */
export function formatFloat(size: number, verb: string, precision?: number, alternate = false): string {
  const places = precision ?? 6;
  if (verb === 'b') return `${binary(size).mantissa}p${signed(binary(size).exponent, 1)}`;
  if (verb === 'x') return hexadecimal(size, precision, alternate);
  if (verb === 'e')
    return exponential(
      roundedDecimal(size, () => places + 1),
      places,
      alternate,
    );
  if (verb === 'f')
    return fixed(
      roundedDecimal(size, (point) => point + places),
      places,
      alternate,
    );

  const significant = Math.max(places, 1);
  const decimal = precision === undefined ? shortestDecimal(size) : roundedDecimal(size, () => significant);
  const shown = alternate ? significant : 0;
  if (decimal.point < -3 || decimal.point > significant) return exponential(decimal, shown - 1, alternate);
  return fixed(decimal, alternate ? shown - decimal.point : 0, alternate);
}
