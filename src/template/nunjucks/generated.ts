import { messageOf } from '../../api/errors.ts';
import { type Generator, RANDOM_TEXTS } from '../generator.ts';
import { toBytes } from '../go/values/bytes.ts';
import { printedText } from './filters.ts';
import type { Callable } from './internals.ts';

/** They pass a word on whole, whatever its characters. Those that start with `$` do too. */
const CARRIERS: ReadonlySet<string> = new Set(
  'quote toYaml toJson dump fromYaml indent trim string safe default d required join'.split(' '),
);

/** As a plain string, arithmetic on it would give NaN, and a loop over it the characters of the placeholder. */
export class Opaque extends String {
  readonly #generator: Generator;

  constructor(placeholder: string, generator: Generator) {
    super(placeholder);
    this.#generator = generator;
  }

  [Symbol.toPrimitive](hint: string): string {
    return hint === 'number' ? this.#generator.refuse() : this.toString();
  }

  override [Symbol.iterator](): never {
    return this.#generator.refuse();
  }
}

/** The generating functions of one run, and the guards that keep it from working on their placeholders. */
export class Generated {
  readonly functions: Readonly<Record<string, Callable>>;
  readonly #generator: Generator;

  constructor(generator: Generator) {
    this.#generator = generator;
    const makers: [string, (...args: unknown[]) => string][] = [
      ...RANDOM_TEXTS.map((name): (typeof makers)[0] => [name, (length) => generator.text(name, length as number)]),
      ['randInt', (min, max) => generator.randInt(min as number, max as number)],
      ['uuidv4', () => generator.uuidv4()],
      ['genPrivateKey', (type) => generator.genPrivateKey(printedText(type))],
      ['bcrypt', (password) => generator.bcrypt(bytesOf(password))],
      ['htpasswd', (user, password) => generator.htpasswd(printedText(user), bytesOf(password))],
    ];
    this.functions = Object.fromEntries(
      makers.map(([name, make]) => [name, (...args) => named(name, () => new Opaque(make(...args), generator))]),
    );
  }

  /** Runs a filter, or else puts it off or refuses it because of its arguments. */
  filter(name: string, args: readonly unknown[], run: () => unknown): unknown {
    if (!this.#generator.isInUse || name.startsWith('$') || CARRIERS.has(name)) return run();
    const takesItems = Array.isArray(args[0]) && ['first', 'last', 'length', 'list', 'reverse'].includes(name);
    if (takesItems || !this.#isIn(args)) return run();
    if (name !== 'b64enc' && name !== 'sha256sum') return named(name, () => this.#generator.refuse());
    return new Opaque(this.#generator.later(name, bytesOf(args[0])), this.#generator);
  }

  checkMember(owner: unknown): void {
    if (!Array.isArray(owner) && this.#isIn(owner)) this.#generator.refuse();
  }

  checkCall(callee: unknown, args: readonly unknown[]): void {
    if (!this.#isIn(args) || callee === this.functions.bcrypt || callee === this.functions.htpasswd) return;
    this.#generator.refuse();
  }

  #isIn(value: unknown): boolean {
    if (!this.#generator.isInUse) return false;
    if (Array.isArray(value)) return value.some((item) => this.#isIn(item));
    return (typeof value === 'string' || value instanceof String) && this.#generator.madePartOf(String(value));
  }
}

function bytesOf(value: unknown): string {
  return toBytes(printedText(value));
}

function named<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new Error(`${name}: ${messageOf(error)}`, { cause: error });
  }
}
