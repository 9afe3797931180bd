import { hash } from 'node:crypto';
import { ConfigError } from '../api/errors.ts';
import type { TemplateSpec } from '../api/spec.ts';
import type { Rules } from './compare/rules.ts';

/** What an update must leave as it is at one place in an object: everything, nothing, or some keys of a map. */
export type Locked = boolean | LockedKeys;

export interface LockedKeys {
  /** For the keys that are not listed. `declared` holds the labels or annotations that the template renders. */
  readonly others: boolean | 'declared';
  readonly keys: readonly (readonly [key: string, held: Locked])[];
}

/** What `protect` holds of one template's objects, besides their existence and their markers. */
export interface Lock {
  /** The value of the objects' protection label. A stored format: see docs/reference/markers.md. */
  readonly name: string;
  readonly held: Locked;
  /** Why only deletion is refused. */
  readonly limit: string | undefined;
}

/** No path can name this key, so it leads to the rules for every key that has none of its own. */
const UNNAMED = '';

/** The garbage collector deletes an object whose owner has gone, so adding an owner is a way to delete it. */
const OWNERS_ONLY: LockedKeys = { others: false, keys: [['ownerReferences', true]] };

/** The lock of a template with no paths of its own. */
export const CONTENT_LOCK: Lock = {
  name: 'content',
  limit: undefined,
  held: withFreeStatus({ others: true, keys: [['spec', { others: true, keys: [['replicas', false]] }]] }, OWNERS_ONLY),
};

/** Leaves the content free. */
export const DELETION_LOCK: Lock = {
  name: 'deletion',
  limit: undefined,
  held: { others: false, keys: [['metadata', OWNERS_ONLY]] },
};

/** Undefined without `protect`. Throws a ConfigError if the mode does not allow it. */
export function lockOf({ protect, mode = 'Enforce' }: TemplateSpec, rules: Rules, field: string): Lock | undefined {
  if (!protect) return undefined;
  if (mode === 'Once' || mode === 'Patch' || mode === 'Audit')
    throw new ConfigError(
      `${field}: protect cannot be used with mode ${mode}, which does not keep the object in place`,
    );
  if (mode === 'CreateOnly') return { ...DELETION_LOCK, limit: 'its mode is CreateOnly' };
  const body = heldKeys(rules, ['metadata', 'status']);
  const metadata = heldMetadata(rules, mode === 'Exact');
  if (!body || !metadata) return { ...DELETION_LOCK, limit: 'one of its paths leads through a list or a wildcard' };
  const held = withFreeStatus(body, metadata);
  const text = JSON.stringify(held);
  if (text === JSON.stringify(CONTENT_LOCK.held)) return CONTENT_LOCK;
  return { name: hash('sha256', text).slice(0, 16), held, limit: undefined };
}

/** Excluding all of `.metadata`, as every template does, is not enough. */
export function freesOwners(rules: Rules): boolean {
  const { verdict, decidedAt } = rules.at('metadata').at('ownerReferences');
  return verdict === 'excluded' && decidedAt > 1;
}

function withFreeStatus({ others, keys }: LockedKeys, metadata: LockedKeys): LockedKeys {
  return { others, keys: [['metadata', metadata], ['status', false], ...keys] };
}

function heldMetadata(rules: Rules, isExact: boolean): LockedKeys | undefined {
  const keys: [string, Locked][] = [];
  for (const field of ['labels', 'annotations']) {
    const held = heldKeys(rules.at('metadata').at(field));
    if (!held) return undefined;
    if (held.others || held.keys.length > 0)
      keys.push([field, held.others && !isExact ? { ...held, others: 'declared' } : held]);
  }
  return { others: false, keys: [...keys, ...(freesOwners(rules) ? [] : OWNERS_ONLY.keys)] };
}

/** Undefined where a policy cannot follow the rules: below an index, or below a wildcard. */
function heldKeys(rules: Rules, skipped: readonly string[] = []): LockedKeys | undefined {
  const others = heldAt(rules.at(UNNAMED));
  if (typeof others !== 'boolean') return undefined;
  const keys: [string, Locked][] = [];
  for (const key of rules.namedSteps.filter((step) => !skipped.includes(step)).sort()) {
    const held = heldAt(rules.at(key));
    if (held === others) continue;
    if (held === undefined || /^\d+$/.test(key)) return undefined;
    keys.push([key, held]);
  }
  return { others, keys };
}

function heldAt(rules: Rules): Locked | undefined {
  if (rules.ignored || rules.uniform) return !rules.ignored;
  const held = heldKeys(rules);
  return held?.keys.length === 0 ? held.others === true : held;
}
