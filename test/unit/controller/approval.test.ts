import { expect, test } from 'vitest';
import { APPROVAL_ANNOTATION, encodeApproval, encodePause, PAUSE_PREFIX } from '../../../src/api/interventions.ts';
import { roomForApprovals } from '../../../src/commands/approve/waiting.ts';
import { approvalToken } from '../../../src/controller/decide/prune/approval.ts';
import { digest } from '../../../src/enforce/records/digest.ts';
import { configMap, group, groupConfig, namespace } from '../../support/manifests.ts';
import { START } from './clock.ts';
import { annotate, approvalOf, HOUR, standing } from './interventions.ts';
import { BROKEN, ON, World } from './world.ts';

const NAMES = ['a', 'b', 'c'];
const groups = NAMES.map((name) => group(name, ON));
const objects = NAMES.map((name) => configMap(`home/${name}`));
const [first] = objects;
const config = groupConfig('a', ON, [configMap('home/{{ .Name }}')], { prune: { delaySeconds: 60, maxPending: 1 } });
const other = groupConfig('other', { other: 'yes' });

/** All three objects wait, and the first is approved. */
async function approved(on = config, edit = (annotations) => annotations) {
  const world = (await World.with(namespace('home'), ...groups, config, other)).remove(...groups);
  standing(world, ...objects);
  return annotate(world, on, edit(approvalOf(world, first)));
}

test('lifts the delay and the limit for the objects named, also after a restart', async () => {
  const world = await approved();
  expect(standing(world, ...objects)).toEqual(['delete', 'PruneBlocked', 'PruneBlocked']);
  await world.restart().render();
  standing(world, ...objects);
  expect(standing(world, ...objects)).toEqual(['delete', 'PruneBlocked', 'PruneBlocked']);
});

const PAUSE = encodePause({ target: 'ConfigMap/home/a', from: START, until: START + HOUR });

test.each([
  ['the sources cannot be watched', (world) => world.watchSources('Group', BROKEN), 'PruneHeld'],
  ['the config is suspended', (world) => world.edit(config, { spec: { ...config.spec, suspend: true } }), 'Suspended'],
  [
    'it is paused',
    (world) => annotate(world, config, { ...approvalOf(world, first), [PAUSE_PREFIX]: PAUSE }),
    'Paused',
  ],
  [
    'another object has its name and markers',
    (world) => world.edit(first, { metadata: { uid: 'new' } }),
    'PruneBlocked',
  ],
  ['the approval is withdrawn', (world) => annotate(world, config, {}), 'PruneBlocked'],
  [
    'it has been wanted again in between',
    async (world) => {
      await world.clock.advance(1000);
      await world.put(groups[0]).render();
      world.remove(groups[0]);
    },
    'PruneBlocked',
  ],
])('does not let it go when %s', async (_, change, reason) => {
  const world = await approved();
  await change(world);
  expect(standing(world, first)).toEqual([reason]);
});

test('does not lift the last check with the server', async () => {
  expect((await approved()).next(first, { confirmedAt: false }).reason).toBe('PruneHeld');
});

test.each([
  ['on another config', other, undefined],
  [
    'with a stray character',
    config,
    (each) => ({ [APPROVAL_ANNOTATION]: each[APPROVAL_ANNOTATION].replace('"}', 'x"}') }),
  ],
  ['of a later version', config, (each) => ({ [APPROVAL_ANNOTATION]: each[APPROVAL_ANNOTATION].replace(':1', ':2') })],
])('approves nothing %s', async (_, on, edit) => {
  expect(standing(await approved(on, edit), first)).toEqual(['PruneBlocked']);
});

test('keeps its stored form', () => {
  expect(encodeApproval([approvalToken('6f1c', '2030-01-01T00:00:00.000Z')])).toBe('{"v":1,"objects":"FtCEARRS"}');
  expect(approvalToken('6f1c', '2030-01-01T00:00:00.000Z', 'shop')).toBe(digest('6f1c 2030-01-01T00:00:00.000Z shop'));
});

test.each([
  [0, 28_000],
  [200_000, 3000],
])('beside %i bytes of annotations, over %i objects fit in one', (bytes, atLeast) => {
  const annotations = { other: 'x'.repeat(bytes), [APPROVAL_ANNOTATION]: 'y'.repeat(50_000) };
  const room = roomForApprovals({ metadata: { annotations } });
  expect(room).toBeGreaterThan(atLeast);
  expect(bytes + encodeApproval(Array(room).fill('12345678')).length).toBeLessThan(250_000);
});
