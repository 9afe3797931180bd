import SemVer from 'semver/classes/semver.js';
import { mark, type Str } from '../values/str.ts';
import { fail, SizedInt, Struct, typeOf, type Value } from '../values/value.ts';
import { define, type Functions, type GoFunction } from './define.ts';

const LABELS = '(?:-([\\da-z-]+(?:\\.[\\da-z-]+)*))?(?:\\+([\\da-z-]+(?:\\.[\\da-z-]+)*))?';
const VERSION = new RegExp(`^v?(\\d+)(?:\\.(\\d+))?(?:\\.(\\d+))?${LABELS}$`, 'i');
const CONSTRAINT = new RegExp(`^(!=|>=|=>|<=|=<|~>|[=<>~^]?)v?((?:\\d+|[x*])(?:\\.(?:\\d+|[x*])){0,2})${LABELS}$`, 'i');
const MAX_LENGTH = 256;

class Version extends Struct {
  readonly type = '*semver.Version';
  readonly parsed: SemVer;
  readonly numbers: readonly number[];
  private readonly original: string;

  /** Sprig also takes `v1.2` and `1`. */
  constructor(original: string) {
    super();
    const [, major, minor = 0, patch = 0, prerelease, build] =
      (original.length <= MAX_LENGTH && VERSION.exec(original)) || [];
    this.original = original;
    this.numbers = [major, minor, patch].map(Number);
    try {
      this.parsed = new SemVer(
        this.numbers.join('.') + (prerelease ? `-${prerelease}` : '') + (build ? `+${build}` : ''),
      );
    } catch {
      fail('invalid semantic version');
    }
  }

  fieldNames(): string[] {
    return [];
  }

  field(name: string): Value | undefined {
    const number = this.numbers[['Major', 'Minor', 'Patch'].indexOf(name)];
    if (number !== undefined) return new SizedInt(BigInt(number), 'uint64');
    if (name === 'Prerelease') return mark(this.parsed.prerelease.join('.'));
    if (name === 'Metadata') return mark(this.parsed.build.join('.'));
    if (name === 'Original') return mark(this.original);
    return name === 'String' ? this.describe() : undefined;
  }

  override method(name: string): GoFunction | undefined {
    const raised = ['IncMajor', 'IncMinor', 'IncPatch'].indexOf(name);
    if (raised >= 0) {
      return define([], ({ budget }) => {
        budget.spend(30);
        return this.next(raised);
      });
    }
    const outcome = ['LessThan', 'Equal', 'GreaterThan', 'Compare'].indexOf(name);
    if (outcome < 0) return undefined;
    return define(['any'], (other) => {
      if (!(other instanceof Version)) return fail(`expected what semver returns; got ${typeOf(other)}`);
      const order = this.parsed.compare(other.parsed);
      return name === 'Compare' ? BigInt(order) : order === outcome - 1;
    });
  }

  /** The patch after a prerelease is that release itself. */
  private next(position: number): Version {
    const step = position === 2 && this.parsed.prerelease.length > 0 ? 0 : 1;
    const numbers = this.numbers.map((number, i) => (i > position ? 0 : number + (i === position ? step : 0)));
    return new Version((this.original.startsWith('v') ? 'v' : '') + numbers.join('.'));
  }

  override describe(): Str {
    return mark(this.parsed.raw);
  }

  marshal(): Value {
    return this.describe();
  }
}

/** Sprig's ranges differ from npm's in commas, `!=`, `1.2-0` and which prereleases match, so only the order is npm's. */
function satisfies(version: Version, constraint: string): boolean {
  const [, operator, pattern = '', prerelease] = CONSTRAINT.exec(constraint) ?? fail('improper constraint');
  const given = pattern
    .replace(/\.?[x*].*/i, '')
    .split('.')
    .filter(Boolean)
    .map(Number);
  const floor = new Version((given.join('.') || '0') + (prerelease ? `-${prerelease}` : ''));
  const order = version.parsed.compare(floor.parsed);
  const orderOfFirst = (count: number): number =>
    given
      .slice(0, count)
      .map((number, i) => (version.numbers[i] ?? 0) - number)
      .find(Boolean) ?? 0;
  // Against `1.2`, every 1.2.x counts as equal.
  const looseOrder = given.length === 3 ? order : orderOfFirst(3);

  if (operator === '!=' && given.length === 3) return order !== 0;
  if (version.parsed.prerelease.length > 0 && !prerelease) return false;
  switch (operator) {
    case '!=':
      return looseOrder !== 0;
    case '>':
      return looseOrder > 0;
    case '<':
      return order < 0;
    case '>=':
    case '=>':
      return order >= 0;
    case '<=':
    case '=<':
      return looseOrder <= 0;
    case '~':
    case '~>':
      return order >= 0 && (pattern === '0.0.0' || orderOfFirst(2) === 0);
    case '^':
      return order >= 0 && orderOfFirst(given.findIndex(Boolean) + 1 || 3) === 0;
    default:
      return order >= 0 && looseOrder === 0;
  }
}

function constraintsOf(range: string): string[] {
  const spelled = range.replace(/\s+/g, ' ').replace(/(?<![^ ,])([^ ,]+) - /g, '>=$1 <=');
  return spelled
    .trim()
    .replace(/([=<>~^]) /g, '$1')
    .split(/ ?, ?| /);
}

export const VERSIONS: Functions = {
  semver: define(['string'], (text, { budget }) => {
    budget.spend(30);
    return new Version(text);
  }),
  semverCompare: define(['string', 'string'], (ranges, text, { budget }) => {
    budget.spend(30 + ranges.length * 20);
    const version = new Version(text);
    // Every constraint is checked, so that a malformed one is an error for any version.
    const outcomes = ranges.split('||').map((range) => constraintsOf(range).map((one) => satisfies(version, one)));
    return outcomes.some((range) => range.every(Boolean));
  }),
};
