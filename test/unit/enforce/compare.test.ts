import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RECORD_ANNOTATION } from '../../../src/api/markers.ts';
import { differences, isVisible } from '../../../src/enforce/compare/compare.ts';
import { disagreement } from '../../../src/enforce/compare/disagreement.ts';
import { formatPath } from '../../../src/enforce/compare/paths.ts';
import { compilePolicies } from '../../../src/enforce/policy.ts';
import { Seals } from '../../../src/enforce/records/seals.ts';
import { takeover } from '../../../src/enforce/requests/managers.ts';
import { update } from '../../../src/enforce/requests/requests.ts';
import { Snapshots } from '../../../src/enforce/snapshot.ts';
import { targetFor } from '../../../src/enforce/target.ts';

const snapshots = new Snapshots();
const ref = { resource: { apiVersion: 'v1', kind: 'Thing', plural: 'things', namespaced: false }, name: 'x' };
const thing = (fields) => ({ apiVersion: 'v1', kind: 'Thing', ...fields, metadata: { name: 'x', ...fields.metadata } });
const policyOf = (fields = {}) => compilePolicies({ templates: [{ objectTemplate: '', ...fields }] })[0];

/** `owners` gives each field manager's set; `nco` is ours. */
function compare(desired, actual, owners, template = {}, previous = undefined) {
  const managedFields = Object.entries(owners).map(([manager, fieldsV1]) => ({
    manager,
    operation: manager === 'nco' ? 'Apply' : 'Update',
    fieldsV1,
  }));
  const live = snapshots.live(thing({ ...actual, metadata: { ...actual.metadata, managedFields } }));
  const holder = { config: 'NamespaceConfig/c', source: 's' };
  const input = {
    identity: 'Thing//x',
    desired: snapshots.desired(thing(desired)),
    policy: policyOf(template),
    holder,
    live,
    previous,
  };
  const target = targetFor({ ...input, seals: new Seals(), adopted: false, tracksTemplate: false });
  const found = differences(target, live);
  return {
    found: found.filter(isVisible).map(({ kind, path }) => `${kind} ${formatPath(path)}`),
    applied: update(ref, target, live),
    takeover: takeover('v1', target, live, found),
    record: JSON.parse(target.record),
  };
}

const fields = (...names) => Object.fromEntries(names.map((name) => [`f:${name}`, {}]));

describe('maps', () => {
  const owners = { nco: { 'f:data': fields('a', 'old') }, tenant: { 'f:data': fields('theirs') } };
  const live = { data: { a: '1', old: '1', theirs: '1', defaulted: '1' } };

  test('Enforce drops only what we once declared', () => {
    expect(compare({ data: { a: '1' } }, live, owners)).toMatchObject({ found: ['remove .data.old'], takeover: [] });
  });

  test('Exact takes over what others own, so that the apply removes it', () => {
    const { found, takeover } = compare({ data: { a: '1' } }, live, owners, {
      mode: 'Exact',
      excludedPaths: ['.data.defaulted'],
    });
    expect(found).toEqual(['remove .data.old', 'remove .data.theirs']);
    expect(takeover.slice(1).map(({ value }) => value)).toEqual([{ 'f:data': fields('a', 'old', 'theirs') }, {}]);
  });

  test("an excluded path sends back our live values and nobody else's", () => {
    const { found, applied } = compare({ data: { a: '2', b: '2' } }, live, owners, { excludedPaths: ['.data'] });
    expect(found).toEqual([]);
    expect(applied.data).toEqual({ a: '1', old: '1' });
  });

  test('an atomic map is held whole', () => {
    const opened = { selector: { matchLabels: { a: 'b' } } };
    expect(compare({ selector: {} }, opened, { tenant: fields('selector') }).found).toEqual(['set .selector']);
    expect(compare({ selector: {} }, opened, { tenant: { 'f:selector': fields('matchLabels') } }).found).toEqual([]);
  });

  test("keys that JavaScript's objects already have are ordinary keys", () => {
    const data = JSON.parse('{"__proto__": "1", "valueOf": "2", "constructor": "3"}');
    const { found, applied } = compare({ data }, { data: { other: '1' } }, {}, { excludedPaths: ['.data.other'] });
    expect(found).toEqual(['set .data.__proto__', 'set .data.valueOf', 'set .data.constructor']);
    expect(JSON.stringify(applied.data)).toBe(JSON.stringify(data));
  });
});

describe('lists', () => {
  const item = (name, ...owned) => ({ [`k:{"name":"${name}"}`]: { '.': {}, ...fields('name', ...owned) } });

  test('items are matched by key, so an exclusion follows its item', () => {
    const live = { items: [{ name: 'extra' }, { name: 'web', image: 'theirs', defaulted: 1 }] };
    const owners = { nco: { 'f:items': item('web', 'image') }, tenant: { 'f:items': item('extra') } };
    const { found, applied } = compare({ items: [{ name: 'web', image: 'ours' }] }, live, owners, {
      excludedPaths: ['.items[0].image'],
    });
    expect(found).toEqual(['remove .items[0]']);
    expect(applied.items).toEqual([{ name: 'web', image: 'theirs' }]);
  });

  test('a repeated item is taken over whole, even if a field in it must go too', () => {
    const live = { items: [{ name: 'web', extra: 1 }, { name: 'web' }] };
    const owners = { nco: { 'f:items': item('web') }, tenant: { 'f:items': item('web', 'extra') } };
    const { found, takeover } = compare({ items: [{ name: 'web' }] }, live, owners, { mode: 'Exact' });
    expect(found).toEqual(['remove .items[0].extra', 'remove .items[1]']);
    expect(takeover.at(-1)).toMatchObject({ path: '/metadata/managedFields/1/fieldsV1' });
    expect(takeover.at(-1).value).toEqual({});
  });

  test("Go's escaping of a key is recognised", () => {
    const owners = { nco: { 'f:items': { 'k:{"name":"\\u003ca"}': { '.': {}, ...fields('name', 'old') } } } };
    expect(compare({ items: [{ name: '<a' }] }, { items: [{ name: '<a', old: 1 }] }, owners).found).toEqual([
      'remove .items[0].old',
    ]);
  });

  test('a field added within an atomic list is drift, and an empty list equals none', () => {
    expect(compare({ rules: [{ a: 1 }] }, { rules: [{ a: 1, b: 2 }] }, { tenant: fields('rules') }).found).toEqual([
      'set .rules',
    ]);
    expect(compare({ rules: [] }, {}, {}).found).toEqual([]);
  });
});

describe('labels', () => {
  const labels = (values) => ({ metadata: { labels: values } });
  const previous = compare(labels({ same: '1', altered: '1', dropped: '1' }), {}, {}).record;
  const run = (template) =>
    compare(
      labels({ same: '1', altered: '2', added: '1' }),
      labels({ same: 'edited', altered: 'edited', dropped: 'edited' }),
      {},
      template,
      previous,
    ).found;
  const changes = ['set .metadata.labels.altered', 'set .metadata.labels.added', 'remove .metadata.labels.dropped'];

  test("the template's changes arrive and other edits stay", () => expect(run({})).toEqual(changes));
  test('excluded by name, they are frozen', () => expect(run({ excludedPaths: ['.metadata.labels'] })).toEqual([]));
  test('enforced, they are held', () =>
    expect(run({ enforcedPaths: ['.metadata.labels'] })).toEqual(['set .metadata.labels.same', ...changes]));
});

const tree = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.nat(2), tie('map'), fc.array(tie('value'), { minLength: 1, maxLength: 2 })),
  map: fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value'), { noNullPrototype: true }),
})).map;
const exclusions = fc.uniqueArray(
  fc
    .array(fc.constantFrom('a', 'b', '0', '*'), { minLength: 1, maxLength: 3 })
    .map((steps) => `.spec.${steps.join('.')}`),
  { maxLength: 3 },
);

test('what is applied, once stored, differs in nothing', () => {
  fc.assert(
    fc.property(tree, tree, exclusions, (desired, live, excludedPaths) => {
      const owners = { nco: fields('spec') };
      fc.pre(Object.keys(live).length > 0);
      const { applied } = compare({ spec: desired }, { spec: live }, owners, { excludedPaths });
      expect(applied.metadata.annotations).toHaveProperty([RECORD_ANNOTATION]);
      expect(compare({ spec: desired }, { spec: applied.spec }, owners, { excludedPaths }).found).toEqual([]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('two renderings agree unless they differ where one of them enforces', () => {
  const rendering = (data, excludedPaths = [], labels = {}) => ({
    desired: snapshots.desired(thing({ data, metadata: { labels } })),
    policy: policyOf({ excludedPaths }),
  });
  expect(disagreement(rendering({ a: 1, b: 2 }, [], { x: '1' }), rendering({ b: 2, a: 1 }))).toBeUndefined();
  expect(disagreement(rendering({ a: 1 }, ['.data.a']), rendering({ a: 2 }, ['.data.a']))).toBeUndefined();
  expect(disagreement(rendering({ a: 1 }, ['.data.a']), rendering({ a: 2 }))).toBe('.data.a');
  expect(disagreement(rendering({ a: [1] }), rendering({ a: [1, 2] }))).toBe('.data.a[1]');
  expect(disagreement(rendering({ a: 1 }), rendering(undefined))).toBe('.data.a');
});
