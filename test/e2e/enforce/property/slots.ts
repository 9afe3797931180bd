/** A step of a path: a key, or the fields that pick an item of a list. */
type Step = string | Record<string, string>;

/** A part of an object that varies on its own. The slots of a kind do not overlap. */
export interface Slot {
  readonly path: Step[];
  readonly values: unknown[];
  /** A whole object is invalid without it. */
  readonly required?: boolean;
  /** No patch can hold it, because it is immutable or has room for one item. */
  readonly unpatched?: boolean;
  /** A patch can hold it only if the target's owner does not. */
  readonly unshared?: boolean;
}

export type Choice = Map<Slot, unknown>;

/** `a.b.name=web.c` names the field `c` of the item of `a.b` whose name is `web`. */
export function slot(path: string, values: unknown[], traits: Partial<Slot> = {}): Slot {
  const steps = path.split('.').map((step) => (step.includes('=') ? Object.fromEntries([step.split('=')]) : step));
  return { path: steps, values, ...traits };
}

export const isScalar = ({ values }: Slot) => values.every((value) => typeof value !== 'object');

const keyIn = (parent, step: Step) =>
  typeof step === 'string'
    ? step
    : parent.findIndex((item) => Object.entries(step).every(([key, value]) => item[key] === value));

export const read = (object, { path }: Slot) => path.reduce((parent, step) => parent?.[keyIn(parent, step)], object);

/** Changes `object`, and gives it. `undefined` removes the slot. */
export function write(object, place: Slot, value) {
  if (value === undefined && read(object, place) === undefined) return object;
  let parent = object;
  for (const [index, step] of place.path.entries()) {
    let key = keyIn(parent, step);
    if (key === -1) key = parent.push({ ...(step as object) }) - 1;
    const next = place.path[index + 1];
    if (next) {
      parent[key] ??= typeof next === 'string' ? {} : [];
      parent = parent[key];
    } else if (value !== undefined) parent[key] = structuredClone(value);
    else if (Array.isArray(parent)) parent.splice(key, 1);
    else delete parent[key];
  }
  return object;
}

export function fill(base, choice: Choice) {
  const object = structuredClone(base);
  for (const [place, value] of choice) write(object, place, value);
  return object;
}
