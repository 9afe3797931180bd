import { expect, test } from 'vitest';
import { StuckWatches } from '../../../src/controller/observe/stuck-watches.ts';
import { FakeClock } from './clock.ts';

const STUCK_MS = 30_000;
const CHANGE = { namespace: 'red', name: 'a', resourceVersion: '7' };

function setUp() {
  const clock = new FakeClock();
  const listed = [];
  const watchesOf = (id) =>
    new Map(['red', 'blue'].map((namespace) => [namespace, { listAgain: () => listed.push(`${id} ${namespace}`) }]));
  const watches = new Map(['Group', 'GroupConfig'].map((id) => [id, watchesOf(id)]));
  const stuck = new StuckWatches({ client: { clock }, watches });
  /** Gives the watches that then list again. */
  return async (ms, id = 'Group', change = {}) => {
    await clock.advance(ms);
    const { namespace, name, resourceVersion } = { ...CHANGE, ...change };
    stuck.missed(id, `${namespace}/${name}`, resourceVersion);
    return listed.splice(0);
  };
}

test('the watches that have missed one change for 30 seconds list again, and no others', async () => {
  const missedAfter = setUp();
  expect(await missedAfter(0)).toEqual([]);
  expect(await missedAfter(STUCK_MS - 1)).toEqual([]);
  expect(await missedAfter(1)).toEqual(['Group red', 'Group blue']);
});

test.each([
  ['another version', STUCK_MS, 'Group', { resourceVersion: '8' }],
  ['another name', STUCK_MS, 'Group', { name: 'b' }],
  ['another namespace', STUCK_MS, 'Group', { namespace: 'blue' }],
  ['the same name in other watches', STUCK_MS, 'GroupConfig', {}],
  ['the same change two minutes later', 4 * STUCK_MS, 'Group', {}],
])('missing %s starts a wait of its own', async (_, ms, id, change) => {
  const missedAfter = setUp();
  await missedAfter(0);
  expect(await missedAfter(ms, id, change)).toEqual([]);
  expect(await missedAfter(STUCK_MS, id, change)).toEqual([`${id} red`, `${id} blue`]);
});

test('a new list gives its watches the whole time again for every change, and other watches none', async () => {
  const missedAfter = setUp();
  await missedAfter(0);
  await missedAfter(0, 'Group', { name: 'b' });
  await missedAfter(0, 'GroupConfig');
  expect(await missedAfter(STUCK_MS)).toHaveLength(2);
  expect([await missedAfter(0), await missedAfter(0, 'Group', { name: 'b' })]).toEqual([[], []]);
  expect(await missedAfter(0, 'GroupConfig')).toEqual(['GroupConfig red', 'GroupConfig blue']);
});
