import { expect, test } from 'vitest';
import { isImmutable } from '../../../src/controller/decide/apply/recreate.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  namespace,
  secret,
  template,
  volumeClaim,
} from '../../support/manifests.ts';
import { ON, World } from './world.ts';

const error = (code, message) => new ApiError(code, { message });
const refusal = error(422, 'type: Invalid value: "hunter2-hunter2": field is immutable');
const token = (type) => secret('home/token', { password: 'hunter2-hunter2' }, { type });
const config = (object, fields?) => groupConfig('a', ON, [template(object, fields)]);

/** The object is in place as `before`, and the server has refused to make it `after`. */
async function refused(before, after, fields?) {
  const world = await World.with(namespace('home'), group('team', ON), config(before, fields));
  await world.put(config(after, fields)).render();
  return { world, entry: world.entry(after), next: (findings?) => world.next(after, { refusal, ...findings }) };
}

test.each([
  ['spec.selector: Invalid value: {}: field is immutable', true],
  ['roleRef: Invalid value: {}: cannot change roleRef', true],
  ['admission webhook "x" denied the request: the class cannot be changed', true],
  ['ConfigMap "immutable-app" is invalid: data: too long', false],
  ["the label 'immutable' is required", false],
])('%j means an immutable field: %s', (message, expected) => {
  expect(isImmutable(error(422, message))).toBe(expected);
});

const claim = volumeClaim('home/data');
test.each([
  ['a Secret', token('a'), token('b'), {}, { reason: 'Immutable', message: expect.not.stringContaining('hunter2') }],
  ['a Secret with recreate', token('a'), token('b'), { recreate: true }, { do: 'dryRunCreate' }],
  ['a binding', binding('home/b', 'view'), binding('home/b', 'edit'), {}, { do: 'dryRunCreate' }],
  [
    'a volume claim with recreate',
    claim,
    { ...claim, spec: { ...claim.spec, volumeName: 'x' } },
    { recreate: true },
    { reason: 'Immutable', message: expect.stringContaining('never recreated') },
  ],
])('when an immutable field of %s must change', async (_, before, after, fields, expected) => {
  expect((await refused(before, after, fields)).next()).toMatchObject(expected);
});

test('an unowned key of an immutable object is reported if the server refuses to show a new object', async () => {
  const frozen = configMap('home/frozen', { a: '1' }, { immutable: true });
  const world = await World.with(namespace('home'), group('team', ON), config(frozen, { mode: 'Exact' }));
  await world
    .edit(frozen, { data: { a: '1', extra: 'x' } })
    .restart()
    .render();
  const overQuota = error(403, 'exceeded quota');
  const dryRuns = { get: (key) => (key.startsWith('twin') ? overQuota : refusal) };
  expect(world.next(frozen, { dryRuns })).toMatchObject({ do: 'giveUp', error: overQuota });
});

const carried = (phase, fields?) => (world, entry) =>
  world.model.activities.recreateBegan(entry, { old: { ...entry.live, ...fields }, ownership: entry.ownership, phase });
test.each([
  ['nothing is stored', () => {}, 'accepted', 'storeOld'],
  ['storing got no answer', carried('storing'), 'accepted', 'storeOld'],
  ['an older version is stored', carried('stored', { resourceVersion: '0' }), 'accepted', 'forgetOld'],
  ['the replacement is refused', carried('stored'), error(422, 'invalid'), 'giveUp'],
  ['the source has changed', (world) => world.put(group('team', ON, ['ann'])), 'accepted', 'wait'],
  ['all is ready', carried('stored'), 'accepted', 'delete'],
])('the step of a recreate when %s', async (_, change, replacement, step) => {
  const { world, entry, next } = await refused(token('a'), token('b'), { recreate: true });
  change(world, entry);
  expect(next({ replacement }).do).toBe(step);
});

test('the replacement gets the excluded values of the old object, which are then discarded', async () => {
  const changed = secret('home/token', { password: 'new' }, { type: 'b' });
  const { world, entry } = await refused(token('a'), changed, { recreate: true, excludedPaths: ['.data'] });
  carried('stored')(world, entry);
  expect(world.remove(changed).next(changed)).toMatchObject({
    do: 'create',
    action: { kind: 'recreated' },
    content: { type: 'b', data: { password: btoa('hunter2-hunter2') } },
  });
  expect((await world.settle()).next(changed).do).toBe('forgetOld');
});
