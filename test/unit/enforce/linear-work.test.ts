import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isObject, sameJson } from '../../../src/api/object.ts';
import { blamed } from '../../../src/controller/decide/apply/drift.ts';
import { baselineFromUpdate, baselineOf, beyond } from '../../../src/enforce/compare/baseline.ts';
import { possibleClashes } from '../../../src/enforce/compare/clashes.ts';
import { differences } from '../../../src/enforce/compare/compare.ts';
import { keyIn } from '../../../src/enforce/compare/field-sets.ts';
import { matchItems } from '../../../src/enforce/compare/list-items.ts';
import { Owners } from '../../../src/enforce/compare/owners.ts';
import { ANY } from '../../../src/enforce/compare/paths.ts';
import { Rules } from '../../../src/enforce/compare/rules.ts';
import { heldValue } from '../../../src/enforce/requests/held-value.ts';
import { takeover } from '../../../src/enforce/requests/managers.ts';
import { replacement, undoing } from '../../../src/enforce/requests/requests.ts';

const SEARCHES = [
  ...['indexOf', 'includes', 'find', 'findIndex', 'some', 'every', 'filter', 'map'].map((name) => [
    Array.prototype,
    name,
  ]),
  [String.prototype, 'includes'],
  [Object, 'keys'],
];

/** The total length of what the built-in searches are run on or give, and of what is looped over. */
function workOf(task) {
  let work = 0;
  const restores = [...SEARCHES, [Array.prototype, Symbol.iterator]].map(([owner, name]) => {
    const original = owner[name];
    owner[name] = function (...args) {
      const result = original.apply(this, args);
      work += 1 + (owner === Object ? result : this).length;
      return result;
    };
    return () => (owner[name] = original);
  });
  try {
    task();
  } finally {
    for (const restore of restores) restore();
  }
  return work;
}

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const mapOf = (count, key, value) => Object.fromEntries(times(count, (i) => [key(i), value]));
const applier = (manager, fields) => ({ manager, operation: 'Apply', fields });
const env = (count, prefix) => times(count, (i) => ({ name: `${prefix}<${i}`, value: 'v' }));
const envSet = (count, prefix) => ({
  'f:env': mapOf(count, (i) => `k:{"name":"${prefix}\\u003c${i}"}`, { 'f:name': {}, 'f:value': {} }),
});
const keys = (count) => ({ data: mapOf(count, (i) => `k${i}`, 'v') });

const CASES = {
  'keys that someone adds': (n) => ({
    live: keys(n),
    managers: [applier('tenant', { 'f:data': mapOf(n, (i) => `f:k${i}`, {}) })],
  }),
  'keys with a manager each': (n) => ({
    live: keys(n),
    managers: times(n, (i) => applier(`m${i}`, { 'f:data': { [`f:k${i}`]: {} } })),
  }),
  'keys with a rule each': (n) => ({
    desired: keys(n),
    live: { data: {} },
    rules: times(n, (i) => ({ pattern: ['data', `k${i}`], verdict: 'enforced' })),
  }),
  'items of ours and of others': (n) => ({
    desired: { env: env(n, 'a') },
    live: { env: [...env(n, 'b'), ...env(n, 'a').reverse()] },
    managers: [applier('nco', envSet(n, 'a')), applier('tenant', envSet(n, 'b'))],
    rules: [{ pattern: ['env', ANY, 'value'], verdict: 'excluded' }],
  }),
  'items that are gone': (n) => ({
    desired: { env: env(n, 'a') },
    live: { env: [] },
    rules: [{ pattern: ['env', ANY, 'value'], verdict: 'excluded' }],
  }),
};

test.each(Object.entries(CASES))('work grows in step with %s', (_, make) => {
  const work = (size) => {
    const { desired = { data: {} }, live, managers = [], rules = [] } = make(size);
    const target = { content: { ...desired, metadata: {} }, rules: Rules.of(rules), exact: true, manager: 'nco' };
    return workOf(() => {
      const snapshot = { body: JSON.stringify(live), metadata: '{}', managers };
      const found = differences(target, snapshot);
      if (found.length === 0 || beyond(baselineOf(found), found).length > 0) throw new Error('wrong differences');
      heldValue(desired, live, target.rules, Owners.of(managers, 'nco'));
      for (const step of [takeover.bind(null, 'v1'), possibleClashes]) step(target, snapshot, found);
      undoing(snapshot, found);
      replacement(target, snapshot);
      baselineFromUpdate(target, found, snapshot);
      blamed('', found);
    });
  };
  expect(work(800)).toBeLessThan(work(200) * 4.5);
});

describe('the indexes give what a plain search gives', () => {
  const options = { seed: 1, numRuns: 1000 };

  test('for list items', () => {
    const value = fc.constantFrom(1, '1', null, 'TCP', 'UDP', { a: 1, b: [2] }, { b: [2], a: 1 });
    const item = fc.oneof(
      value,
      fc.record({ port: value, protocol: value }, { requiredKeys: [], noNullPrototype: true }),
    );
    const isSame = (desired, live, names) => {
      if (names.length === 0 || !isObject(desired) || !isObject(live)) return sameJson(desired, live);
      return names.every((name) =>
        name in desired ? sameJson(desired[name], live[name]) : name !== 'protocol' || live.protocol !== 'UDP',
      );
    };
    const lists = [fc.array(item), fc.array(item), fc.subarray(['port', 'protocol'])] as const;
    const property = fc.property(...lists, (desired, live, names) => {
      const expected = [];
      for (const one of desired)
        expected.push(live.findIndex((other, i) => !expected.includes(i) && isSame(one, other, names)));
      expect(matchItems(desired, live, names, Rules.of([]))).toEqual(expected);
    });
    fc.assert(property, options);
  });

  test('for rules', () => {
    const pattern = fc.array(fc.constantFrom('a', 'b', ANY), { minLength: 1, maxLength: 3 });
    const rule = fc.record({ pattern, verdict: fc.constantFrom('enforced', 'excluded', 'absent') });
    const path = fc.array(fc.constantFrom('a', 'b', 'c'), { maxLength: 4 });
    const property = fc.property(fc.array(rule), path, (rules, steps) => {
      const decider = rules
        .filter((one) => one.pattern.every((step, i) => i < steps.length && (step === ANY || step === steps[i])))
        .sort((a, b) => a.pattern.length - b.pattern.length)
        .at(-1);
      const { verdict, decidedAt } = steps.reduce((place, step) => place.at(step), Rules.of(rules));
      expect([verdict, decidedAt]).toEqual([decider?.verdict ?? 'enforced', decider?.pattern.length ?? 0]);
    });
    fc.assert(property, options);
  });

  test('for a key that Go escapes, also once it is deleted', () => {
    const set = { 'v:"\\u003c"': {} };
    expect(keyIn(set, { item: '<' })).toBe('v:"\\u003c"');
    expect(Owners.of([applier('nco', set)], 'nco').at({ item: '<' }).ours).toBe(true);
    delete set['v:"\\u003c"'];
    expect(keyIn(set, { item: '<' })).toBe('v:"<"');
  });
});

test('owners are remembered only for small managedFields', () => {
  const isRemembered = (keys) => {
    const fields = Object.fromEntries(Array.from({ length: keys }, (_, i) => [`f:key-${i}`, {}]));
    const managers = [{ manager: 'tenant', fields }];
    const [first, second, third] = [1, 2, 3].map(() => Owners.of(managers, 'nco'));
    return first === second || second === third;
  };
  expect([isRemembered(10), isRemembered(3000)]).toEqual([true, false]);
});
