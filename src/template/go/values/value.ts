import { type Budget, checkSize, TemplateError } from '../../limits.ts';
import type { GoFunction } from '../functions/define.ts';
import { isStr, Marked, mark, type Str, textOf } from './str.ts';

/** `bigint` is Go's `int`, `number` its `float64`, and `null` its `nil`. */
export type Value = null | boolean | bigint | number | Str | SizedInt | List | Dict | Struct;

export function fail(message: string): never {
  throw new TemplateError('evaluation', message);
}

/** An integer of another type than `int`, which `typeOf` and `deepEqual` tell apart. */
export class SizedInt {
  readonly value: bigint;
  readonly type: 'int64' | 'uint8' | 'uint64';

  constructor(value: bigint, type: SizedInt['type'] = 'int64') {
    this.value = type === 'int64' ? BigInt.asIntN(64, value) : value;
    this.type = type;
  }
}

/** A month or a weekday: a number that prints as its name. */
export class NamedInt extends SizedInt {
  readonly name: string;

  constructor(value: number, name: string) {
    super(BigInt(value));
    this.name = name;
  }
}

export const EMPTY_INTERFACE = 'interface {}';

export class List {
  private readonly given: readonly Value[];
  readonly itemType: string;
  /** Go's nil slice: empty, but `null` in JSON. */
  readonly isNil: boolean;

  constructor(items: readonly Value[] | null, itemType: string = EMPTY_INTERFACE) {
    this.given = items ?? [];
    this.itemType = itemType;
    this.isNil = items === null;
  }

  get items(): readonly Value[] {
    return this.given;
  }

  get size(): number {
    return this.given.length;
  }

  at(index: number): Value | undefined {
    return this.given[index];
  }
}

/** What each item of a list counts against the size limit. */
export const BYTES_PER_ITEM = 8;

/** Pays for a new list, or refuses one that is too long. */
export function allocateItems(count: number, budget: Budget): void {
  checkSize(count * BYTES_PER_ITEM);
  budget.spend(count);
}

/** A map with string keys. */
export class Dict {
  readonly itemType: string;
  isNil = false;
  protected untrustedKeys = false;
  private map: Map<string, Value> | undefined;

  constructor(itemType: string = EMPTY_INTERFACE) {
    this.itemType = itemType;
  }

  static of(entries: Iterable<readonly [Str, Value]>, itemType: string = EMPTY_INTERFACE): Dict {
    const dict = new Dict(itemType);
    for (const [key, value] of entries) dict.set(key, value);
    return dict;
  }

  static nil(itemType: string = EMPTY_INTERFACE): Dict {
    return Object.assign(new Dict(itemType), { isNil: true });
  }

  protected contents(): Map<string, Value> {
    this.map ??= new Map();
    return this.map;
  }

  protected order(keys: string[]): string[] {
    return keys.sort();
  }

  get size(): number {
    return this.contents().size;
  }

  get(key: string): Value | undefined {
    return this.contents().get(key);
  }

  /** As `.key` reads it. */
  field(key: string): Value | undefined {
    return this.get(key);
  }

  set(key: Str, value: Value): void {
    this.contents().set(textOf(key), value);
    this.untrustedKeys ||= key instanceof Marked;
    this.isNil = false;
  }

  delete(key: string): void {
    this.contents().delete(key);
  }

  /** Sorted by key. Once one key is untrusted, all are. */
  entries(budget: Budget): [Str, Value][] {
    const map = this.contents();
    budget.spend(map.size * (1 + Math.log2(map.size + 1) / 2));
    return this.order([...map.keys()]).map((key) => {
      budget.scan(key.length);
      return [this.untrustedKeys ? mark(key) : key, map.get(key) ?? null];
    });
  }
}

export abstract class Struct {
  abstract readonly type: string;
  /** What reading one of its fields costs. */
  readonly stepsPerField: number = 1;
  /** In declaration order. */
  abstract fieldNames(): readonly string[];
  abstract field(name: string): Value | undefined;
  /** What Go's `json.Marshal` writes for it. */
  abstract marshal(): Value;

  method(_name: string): GoFunction | undefined {
    return undefined;
  }

  /** What its `String` method gives, if it has one. */
  describe(): Str | undefined {
    return undefined;
  }
}

export function integerOf(value: Value): bigint | undefined {
  if (typeof value === 'bigint') return value;
  return value instanceof SizedInt ? value.value : undefined;
}

export function isTrue(value: Value | undefined): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value) || Number.isNaN(value);
  if (value instanceof List) return value.items.length > 0;
  if (value instanceof Dict) return value.size > 0;
  return !(value instanceof SizedInt) || value.value !== 0n;
}

export function kindOf(value: Value): string {
  if (isStr(value)) return 'string';
  if (value === null) return 'invalid';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float64';
  if (value instanceof SizedInt) return value.type;
  if (value instanceof List) return 'slice';
  if (value instanceof Dict) return 'map';
  return value.type.startsWith('*') ? 'ptr' : 'struct';
}

export function typeOf(value: Value): string {
  if (value instanceof List) return `[]${value.itemType}`;
  if (value instanceof Dict) return `map[string]${value.itemType}`;
  if (value instanceof Struct) return value.type;
  return value === null ? '<nil>' : kindOf(value);
}
