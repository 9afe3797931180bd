import { expect, test } from 'vitest';
import { Client } from '../../../src/kube/client.ts';
import type { Transport } from '../../../src/kube/transport.ts';
import { Watch } from '../../../src/kube/watch.ts';
import { Host } from '../../simulation/runtime/host.ts';
import { Random } from '../../simulation/runtime/random.ts';
import { Scheduler } from '../../simulation/runtime/scheduler.ts';

/** How the server treats a kind in every watch, and not just in the first. */
const FLAKY = 'flaky';
const THROTTLED = /^throttled/;

/** Watches each kind for a minute. The server ends the kind's first watch so much too early, and the others on time. */
async function countLists(
  earlyByMs: Record<string, number>,
  frozenMs = 0,
  impersonated = '',
  onFlakyWatch = undefined,
) {
  const scheduler = new Scheduler();
  const clock = new Host('operator', scheduler, new Random(1));
  const lists: Record<string, number> = {};
  const refused = new Set<string>();
  const watched = new Set<string>();
  async function* answer(path: string) {
    const { pathname, searchParams } = new URL(path, 'http://server.invalid');
    const plural = pathname.split('/').at(-1) ?? '';
    if (!searchParams.has('watch')) {
      lists[plural] = (lists[plural] ?? 0) + 1;
      yield '{"metadata":{"resourceVersion":"1"},"items":[]}';
      return;
    }
    const full = Number(searchParams.get('timeoutSeconds')) * 1000;
    const ms = plural === FLAKY ? 8000 : full - (watched.has(plural) ? 0 : (earlyByMs[plural] ?? 0));
    watched.add(plural);
    await new Promise<void>((resolve) => clock.after(ms, resolve));
  }
  async function* refusal() {
    yield '{}';
  }
  const transport: Transport = {
    send: async ({ path }) => {
      const [, plural = ''] = /(\w+)\?watch/.exec(path) ?? [];
      const isRefused = THROTTLED.test(plural) && !refused.delete(plural) && refused.add(plural);
      if (isRefused) return { code: 429, headers: { 'retry-after': '4' }, body: refusal() };
      return { code: 200, headers: {}, body: answer(path) };
    },
    forgetCredentials() {},
    close() {},
  };
  const { signal } = new AbortController();
  const client = Client.over(transport, { userAgent: 'test', signal, clock, onFlakyWatch });
  const sink = { put() {}, remove() {}, listEnded() {}, stateChanged() {} };
  clock.nextTurn(() => {
    for (const plural of Object.keys(earlyByMs))
      new Watch(
        plural === impersonated ? client.as('someone') : client,
        { resolve: () => ({ apiVersion: 'v1', kind: plural, plural, namespaced: false }) },
        sink,
        signal,
      );
  });
  await scheduler.advance(1000);
  clock.freeze(frozenMs);
  await scheduler.advance(59_000);
  return lists;
}

test('a watch that runs its time is resumed, and one that is cut, however late, lists again', async () => {
  expect(await countLists({ pods: 0, secrets: 500 })).toEqual({ pods: 1, secrets: 2 });
});

test('when several watches are cut, one whose time was just up lists again too', async () => {
  expect(await countLists({ pods: 0, secrets: 9000, nodes: 9000 })).toEqual({ pods: 2, secrets: 2, nodes: 2 });
});

test.for(['pods', 'secrets'])('that holds too when the watch of %s is made as another user', async (plural) => {
  expect(await countLists({ pods: 0, secrets: 9000, nodes: 9000 }, 0, plural)).toEqual({
    pods: 2,
    secrets: 2,
    nodes: 2,
  });
});

test('a process that was frozen lists again, though the end seems to come on time', async () => {
  expect(await countLists({ pods: 9000 }, 24_000)).toEqual({ pods: 2 });
  expect(await countLists({ pods: 0 }, 2000)).toEqual({ pods: 1 });
});

test('a quiet watch whose end is heard long after its time lists again', async () => {
  expect(await countLists({ pods: -1000, secrets: -6000 })).toEqual({ pods: 1, secrets: 2 });
});

test('one watch that is cut again and again makes no other list, and is reported once', async () => {
  const reported = [];
  const lists = await countLists({ pods: 0, secrets: 0, [FLAKY]: 0 }, 0, '', (kind) => reported.push(kind));
  expect(lists).toMatchObject({ pods: 1, secrets: 1 });
  expect(lists[FLAKY]).toBeGreaterThan(4);
  expect(reported).toEqual([FLAKY]);
});

test('throttled watches wait, and nothing is listed again', async () => {
  expect(await countLists({ pods: 0, throttledA: 0, throttledB: 0 })).toEqual({
    pods: 1,
    throttledA: 1,
    throttledB: 1,
  });
});
