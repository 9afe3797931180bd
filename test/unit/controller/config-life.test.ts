import { describe, expect, test } from 'vitest';
import { configMap, group, groupConfig, namespace } from '../../support/manifests.ts';
import { BROKEN, ON, World } from './world.ts';

const OURS = 'groupconfig-controller';
const object = configMap('home/team');
const config = (spec?, name = 'a') => groupConfig(name, ON, [object], spec);
const keep = (keepOnDelete) => ({ prune: { keepOnDelete } });
const start = (spec?, pruneDefaults?) =>
  new World({ pruneDefaults }).put(namespace('home'), group('team', ON), config(spec)).settle();
const DONE = { do: 'become', life: 'done' };

test.each([
  [[OURS], { do: 'settled' }],
  [['theirs'], { do: 'setFinalizers', finalizers: ['theirs', OURS] }],
  [['namespace-config-operator'], { do: 'setFinalizers', finalizers: [OURS] }],
])('an active config with the finalizers %j: %j', async (finalizers, step) => {
  expect((await start()).edit(config(), { metadata: { finalizers } }).life(config())).toEqual(step);
});

test("upstream's finalizer stays until the status says that the config was upstream's", () => {
  const status = { conditions: [{ type: 'ReconcileSuccess' }] };
  const world = new World()
    .put({ ...config(), status })
    .edit(config(), { metadata: { finalizers: ['namespace-config-operator'] } });
  expect(world.life(config()).do).toBe('wait');
});

test.each([
  ['an ordinary deletion', undefined, {}, [OURS], 'leaving'],
  ['keepOnDelete', keep(true), {}, [OURS], 'abandoning'],
  ['--keep-on-delete', undefined, { keepOnDelete: true }, [OURS], 'abandoning'],
  ['a config that opts out of --keep-on-delete', keep(false), { keepOnDelete: true }, [OURS], 'leaving'],
  ['--cascade=orphan', undefined, {}, [OURS, 'orphan'], 'abandoning'],
  ['--cascade=foreground', undefined, {}, [OURS, 'foregroundDeletion'], 'leaving'],
  ["upstream's older finalizer", undefined, {}, ['namespace-config-operator'], 'leaving'],
  ["a config that only someone else's finalizer still holds", undefined, {}, ['theirs'], 'abandoning'],
])('%s: case %#, with and without a restart', async (_, spec, defaults, finalizers, life) => {
  const world = (await start(spec, defaults)).terminate(config(), { finalizers });
  expect(world.config(config()).life).toBe(life);
  expect(world.restart().life(config())).toEqual(life === 'leaving' ? { do: 'checkCrd' } : DONE);
});

describe('--cascade=orphan', () => {
  test('holds after the cluster has taken its mark off', async () => {
    const world = (await start()).terminate(config(), { finalizers: [OURS, 'orphan'] });
    expect(world.edit(config(), { metadata: { finalizers: [OURS] } }).life(config())).toEqual(DONE);
  });

  test('holds when a restore brings the config back, and its mark has gone again before that is seen', async () => {
    const world = (await start()).terminate(config(), { finalizers: [OURS, 'orphan'] });
    const { metadata } = world.get(config());
    world.remove(config()).put({ ...config(), metadata: { ...metadata, finalizers: [OURS] } });
    expect(world.config(config()).life).toBe('abandoning');
  });

  test('holds when the answer to a status write, already without the mark, overtakes the watch', async () => {
    const world = await start();
    const stored = world.get(config());
    const metadata = { ...stored.metadata, deletionTimestamp: '2030-01-01T00:00:00Z', resourceVersion: '1000' };
    world.model.configs.answered(world.config(config()), { ...stored, metadata });
    expect(world.terminate(config(), { finalizers: [OURS, 'orphan'] }).life(config())).toEqual(DONE);
  });

  test('holds when it follows an ordinary deletion, and such an answer overtakes the watch', async () => {
    const world = (await start()).terminate(config());
    const stored = world.get(config());
    const answer = { ...stored, metadata: { ...stored.metadata, resourceVersion: '1000' } };
    world.model.configs.answered(world.config(config()), answer);
    expect(world.terminate(config(), { finalizers: [OURS, 'orphan'] }).life(config())).toEqual(DONE);
  });
});

describe('a config that is pruning', () => {
  const pruning = (world) => {
    world.terminate(config()).model.configs.setLife(world.config(config()), 'pruning');
    return world;
  };

  test.each([
    ['an object is left', () => {}, { do: 'wait' }],
    ['its objects are gone', (world) => world.remove(object).next(object), DONE],
    ['a finalizer holds its object', (world) => world.terminate(object).next(object), DONE],
    [
      'a kind cannot be listed',
      (world) => world.remove(object).next(object) && world.watchKind(object, BROKEN),
      { do: 'wait' },
    ],
  ])('when %s', async (_, change, expected) => {
    const world = pruning(await start());
    change(world);
    expect(world.life(config())).toMatchObject(expected);
  });

  test('first names a suspended successor on the object', async () => {
    const world = pruning(await (await start()).put(config({ suspend: true }, 'b')).render());
    expect(world.life(config()).do).toBe('wait');
    expect(world.next(object).asked).toEqual(['mark']);
    expect(world.life(config())).toEqual(DONE);
  });

  test('stops when it is given keepOnDelete', async () => {
    const world = pruning(await start());
    expect(world.edit(config(), { spec: config(keep(true)).spec }).next(object)).toMatchObject({
      do: 'wait',
      state: 'kept',
    });
  });

  test('loses only its own finalizer at the end', async () => {
    const world = (await start()).terminate(config(), { finalizers: ['theirs', OURS] });
    world.model.configs.setLife(world.config(config()), 'done');
    expect(world.life(config())).toEqual({ do: 'setFinalizers', finalizers: ['theirs'] });
  });
});

test('a kind is dropped only once nothing of it is left', async () => {
  const world = await (await start()).put(groupConfig('a', ON)).render();
  expect(world.life(config()).do).toBe('settled');
  world.remove(object).next(object);
  expect(world.life(config())).toEqual({ do: 'dropKinds', names: ['ConfigMap'] });
});

test("forgets OpenShift's views of other objects, which the first release listed in a status", () => {
  const managedKinds = [
    { apiVersion: 'authorization.openshift.io/v1', kind: 'RoleBinding' },
    { apiVersion: 'image.openshift.io/v1', kind: 'ImageStreamTag' },
    { apiVersion: 'v1', kind: 'ConfigMap' },
  ];
  const stuck = { ...groupConfig('stuck', ON), status: { objects: 0, managedKinds } };
  const world = new World().put(stuck);
  expect([...world.config(stuck).kinds.keys()]).toEqual(['ConfigMap']);
  expect([...world.model.kinds.all].map(({ name }) => name)).not.toContain('RoleBinding.authorization.openshift.io');
});
