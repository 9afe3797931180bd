import { describe, expect, test } from 'vitest';
import { waitFor, waitOn } from '../../../src/controller/decide/step.ts';
import { GroupedBackoff } from '../../../src/controller/execute/grouped-backoff.ts';
import { Waits } from '../../../src/controller/execute/waits.ts';
import { MAX_AGE_MS, SharedReads } from '../../../src/controller/observe/shared-reads.ts';
import { sleep } from '../../../src/kube/clock.ts';
import { FakeClock } from './clock.ts';
import { World } from './world.ts';

describe('GroupedBackoff', () => {
  function failing(count) {
    const [clock, tried] = [new FakeClock(), []];
    const groupedBackoff = new GroupedBackoff(clock, (key) => tried.push(key));
    for (let key = 0; key < count; key++) groupedBackoff.failed(key, 'denied');
    return { clock, tried, groupedBackoff };
  }

  test.each([
    [1, 1],
    [50, 4],
    [3000, 30],
  ])('of %i members, %i are tried in a round, and each within 17 minutes', async (count, each) => {
    const { clock, tried } = failing(count);
    await clock.advance(250);
    expect(tried).toHaveLength(each);
    await clock.advance(17 * 60_000);
    expect(new Set(tried).size).toBe(count);
    expect(tried.length).toBeLessThan(each * 110);
  });

  test('a size that does not divide into rounds still gives each member its turn', async () => {
    const { clock, tried } = failing(499);
    await clock.advance(17 * 60_000);
    expect(new Set(tried).size).toBe(499);
  });

  test('when one succeeds, all with its cause follow at once', () => {
    const { clock, tried, groupedBackoff } = failing(3);
    groupedBackoff.failed(2, 'invalid');
    groupedBackoff.rested(0, true);
    expect(tried).toEqual([1]);
    groupedBackoff.leave(2);
    expect(clock.timers.size).toBe(0);
  });

  test('all follow a probe that needed no write, but not a member that has only changed', async () => {
    const { clock, tried, groupedBackoff } = failing(50);
    await clock.advance(250);
    groupedBackoff.rested(49, false);
    groupedBackoff.failed(0, 'denied');
    groupedBackoff.rested(0, false);
    expect(tried.splice(0)).toEqual([0, 1, 2, 3]);
    groupedBackoff.rested(1, false);
    expect(tried).toHaveLength(47);
  });
});

test.each([
  ['its topic', waitOn('a', 'b'), ({ model }) => model.announce('b'), 1],
  ['two of its topics', waitOn('a', 'b'), ({ model }) => ['a', 'b'].map((topic) => model.announce(topic)), 1],
  ['another topic', waitOn('a'), ({ model }) => model.announce('b'), 0],
  ['the topic of an earlier wait', waitOn('a'), ({ model }) => model.announce('earlier'), 0],
  ['its time', waitFor(100), ({ clock }) => clock.advance(101), 1],
  ['too little time', waitFor(100), ({ clock }) => clock.advance(99), 0],
  [
    'its topic and then its time',
    waitFor(100, 'a'),
    ({ model, clock }) => model.announce('a') ?? clock.advance(200),
    1,
  ],
])('Waits: %s, case %#', async (_, wait, happen, times) => {
  const [world, woken] = [new World(), []];
  const waits = new Waits(world.model, world.clock, (key) => woken.push(key));
  waits.begin('key', waitFor(1, 'earlier'), 'bulk');
  waits.begin('key', wait, 'bulk');
  await happen(world);
  expect(woken).toHaveLength(times);
  waits.cancel('key');
  expect(world.clock.timers.size).toBe(0);
});

describe('SharedReads', () => {
  function reading(tookMs, outcome = (count) => count) {
    const [clock, began, { signal }] = [new FakeClock(), [], new AbortController()];
    const reads = new SharedReads(clock, signal);
    const load = async (at) => {
      const count = began.push(at);
      await sleep(clock, tookMs, signal);
      return outcome(count);
    };
    const get = (options?) => reads.get('key', { since: 0, ...options }, load).then(({ value }) => value, String);
    return { clock, began, reads, get };
  }

  test.each([
    ['shares a read that is under way', 50, {}, [1, 1]],
    ['shares a read that has just ended', 200, {}, [1, 1]],
    ['does not share a read that began before what it has seen', 50, { since: 2 }, [1, 2]],
    ['does not share an old read', 101 + MAX_AGE_MS, {}, [1, 2]],
    ['does not share a value that is not kept', 200, { keeps: () => false }, [1, 2]],
  ])('a later caller %s', async (_, afterMs, { since = 0, keeps }, values) => {
    const { clock, reads, get } = reading(100);
    const first = get({ keeps });
    await clock.advance(afterMs);
    const second = get({ since });
    await clock.advance(10_000);
    expect([await first, await second]).toEqual(values);
    expect(reads.size).toBe(0);
  });

  test('a failure is not handed to later callers', async () => {
    const { clock, get } = reading(100, (count) => (count === 1 ? Promise.reject(new Error('no')) : count));
    const first = get();
    await clock.advance(200);
    const second = get();
    await clock.advance(200);
    expect([await first, await second]).toEqual(['Error: no', 2]);
  });

  test.each([
    ['a rest after a quick read', 10, 60],
    ['a rest as long as a slow read', 400, 800],
    ['two seconds of a read that hangs', 60_000, 2005],
  ])('callers that need a newer read share one, after %s', async (_, tookMs, gapMs) => {
    const { clock, began, get } = reading(tookMs);
    void get({ restMs: 50 });
    await clock.advance(5);
    for (let i = 0; i < 10; i++) void get({ since: clock.elapsed(), restMs: 50 });
    await clock.advance(5000);
    expect(began).toEqual([1, 1 + gapMs]);
  });
});
