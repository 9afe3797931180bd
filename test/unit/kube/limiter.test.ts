import { expect, test } from 'vitest';
import { Limiter } from '../../../src/kube/limiter.ts';
import { Host } from '../../simulation/runtime/host.ts';
import { Random } from '../../simulation/runtime/random.ts';
import { Scheduler } from '../../simulation/runtime/scheduler.ts';

const NEVER = 1e9;

function limited(limit) {
  const scheduler = new Scheduler();
  const clock = new Host('operator', scheduler, new Random(1));
  const limiter = new Limiter(limit, clock);
  const seen = { running: 0, peak: 0, ended: [] };
  const send = (lane, count, ms) =>
    clock.nextTurn(() => {
      for (let i = 0; i < count; i++)
        void limiter.acquire(lane).then((release) => {
          seen.peak = Math.max(seen.peak, ++seen.running);
          clock.after(ms, () => {
            seen.running--;
            seen.ended.push(lane);
            release();
          });
        });
    });
  return { scheduler, clock, limiter, seen, send };
}

test.for([20, 200])('%i lanes share the limit, and a lone lane comes to use all of it', async (lanes) => {
  const { scheduler, seen, send } = limited(8);
  send('lone', 50, 10);
  await scheduler.advance(1000);
  expect(seen.peak).toBe(8);
  for (let i = 0; i < lanes; i++) send(`lane-${i}`, 3, 10);
  await scheduler.advance(5000);
  expect([seen.peak, seen.ended.length]).toEqual([8, 50 + lanes * 3]);
});

test.for([100, 1000])('%i lanes that all hang have 2.5 times the limit under way', async (lanes) => {
  const { scheduler, seen, send } = limited(8);
  for (let i = 0; i < lanes; i++) send(`lane-${i}`, 3, NEVER);
  await scheduler.advance(10_000);
  expect(seen.peak).toBe(20);
});

test('twenty lanes that hang hold up no other', async () => {
  const { scheduler, seen, send } = limited(32);
  for (let i = 0; i < 20; i++) send(`hanging-${i}`, 100, NEVER);
  await scheduler.advance(2000);
  send('well', 100, 10);
  await scheduler.advance(300);
  expect(seen.ended).toHaveLength(100);
});

test('a newcomer does not wait for a long lane to drain', async () => {
  const { scheduler, seen, send } = limited(4);
  send('long', 1000, 10);
  await scheduler.advance(100);
  send('short', 1, 10);
  await scheduler.advance(35);
  expect(seen.ended).toContain('short');
});

test('a reserved slot is for its lane alone, and lapses if nobody comes', async () => {
  const { scheduler, clock, limiter } = limited(1);
  const found = [];
  const reserve = (ask) => clock.nextTurn(() => limiter.reserve('a').then(ask));
  reserve(() => {
    const [other, own] = [limiter.tryAcquire('b'), limiter.tryAcquire('a')];
    found.push(other, own);
    own();
  });
  await scheduler.advance(10);
  reserve(() => {});
  await scheduler.advance(10);
  expect([...found, limiter.tryAcquire('b')]).toEqual([undefined, expect.any(Function), expect.any(Function)]);
});
