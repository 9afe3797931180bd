import { type Json, type JsonObject, own } from '../../../api/object.ts';
import { type Budget, checkDepth } from '../../limits.ts';
import { toBytes, toUnicode } from './bytes.ts';
import { mark } from './str.ts';
import { Dict, EMPTY_INTERFACE, List, SizedInt, type Value } from './value.ts';

export interface Origin {
  readonly budget: Budget;
  readonly untrusted: boolean;
  /** Kubernetes objects hold whole numbers as `int64`; parsed text holds every number as `float64`. */
  readonly integers: boolean;
}

export function fromJson(json: Json | undefined, origin: Origin, depth = 0): Value {
  origin.budget.spend(typeof json === 'object' ? 3 : 1);
  if (json === undefined || json === null) return null;
  if (typeof json === 'string') {
    origin.budget.scan(json.length);
    return origin.untrusted ? mark(toBytes(json)) : toBytes(json);
  }
  if (typeof json === 'boolean') return json;
  if (typeof json === 'number') {
    return origin.integers && Number.isInteger(json) && Math.abs(json) < 2 ** 63 ? new SizedInt(BigInt(json)) : json;
  }
  if (!Array.isArray(json)) return new JsonDict(json, origin);
  checkDepth(depth + 1);
  return new List(json.map((item) => fromJson(item, origin, depth + 1)));
}

/** Converts only what the template reads, and never changes the JSON, which other renders share. */
export class JsonDict extends Dict {
  /** As it was read, whatever the template has set since. */
  readonly json: JsonObject;
  private unread: JsonObject | undefined;
  private readonly origin: Origin;
  /** The first nested value that was read. A range over thousands of objects mostly reads one of each. */
  private firstKey: string | undefined;
  private first: Value = null;

  constructor(json: JsonObject, origin: Origin, itemType: string = EMPTY_INTERFACE) {
    super(itemType);
    this.json = json;
    this.unread = json;
    this.origin = origin;
    this.untrustedKeys = origin.untrusted;
  }

  override get(key: string): Value | undefined {
    if (this.unread === undefined) return super.get(key);
    const name = toUnicode(key);
    const child = own(this.unread, name);
    // A key that is not UTF-8 must not find one that holds U+FFFD.
    if (child === undefined || toBytes(name) !== key) return undefined;
    if (typeof child !== 'object') return fromJson(child, this.origin);
    // A nested map must stay the same map, since `set` changes it in place.
    if (this.firstKey === undefined) {
      this.first = fromJson(child, this.origin);
      this.firstKey = key;
    }
    return key === this.firstKey ? this.first : super.get(key);
  }

  protected override contents(): Map<string, Value> {
    const map = super.contents();
    if (this.unread === undefined) return map;
    this.origin.budget.spend(4);
    for (const [key, child] of Object.entries(this.unread)) {
      this.origin.budget.spend(2);
      this.origin.budget.scan(key.length);
      const name = toBytes(key);
      if (child !== undefined) map.set(name, name === this.firstKey ? this.first : fromJson(child, this.origin));
    }
    this.unread = undefined;
    return map;
  }
}
