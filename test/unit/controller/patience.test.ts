import { pino } from 'pino';
import { expect, test } from 'vitest';
import { PruneTally } from '../../../src/controller/report/prune-tally.ts';
import { StatusPublisher } from '../../../src/controller/status/publisher.ts';
import { group, groupConfig, namespace } from '../../support/manifests.ts';
import { BROKEN, HEALTHY, ON, World } from './world.ts';

const MINUTE = 60_000;

test('an outage is Reconciling for five minutes and Stalled after, and the next one starts anew', async () => {
  const config = groupConfig('teams', ON, [namespace('{{ .Name }}')]);
  const world = await World.with(group('red', ON), config);
  const { model, clock } = world;
  const statuses = [];
  const keepStatus = (_, status) => void statuses.push(status);
  const publisher = new StatusPublisher(world.config(config), {
    model,
    clock,
    store: { keepStatus, writeStatus: keepStatus },
    admission: { standingOf: () => undefined },
    events: { raise: () => {} },
    metrics: { summarised: () => {} },
    prunes: new PruneTally(clock),
    progress: { notBefore: 0 },
    log: pino({ enabled: false }),
    signal: new AbortController().signal,
  });
  async function watchIs(state) {
    await world.watchSources('Group', state).settle();
    world.next(namespace('red'));
    publisher.changed();
  }
  async function after(minutes) {
    await clock.advance(minutes * MINUTE);
    const { conditions } = statuses.at(-1);
    return conditions.find(({ type, status }) => /^(Reconciling|Stalled)$/.test(type) && status === 'True')?.type;
  }

  await watchIs(BROKEN);
  expect([await after(4.9), await after(0.2)]).toEqual(['Reconciling', 'Stalled']);
  await watchIs(HEALTHY);
  expect(await after(1)).toBeUndefined();
  await watchIs(BROKEN);
  expect(await after(4.9)).toBe('Reconciling');
});
