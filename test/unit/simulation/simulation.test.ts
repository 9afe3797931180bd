import { expect, test } from 'vitest';
import { GUARDS } from '../../simulation/guards.ts';
import type { Result } from '../../simulation/job.ts';
import { type Removal, without } from '../../simulation/mutation.ts';
import { simulate } from '../../simulation/runner.ts';

// `npm run simulate -- NAME --shrink` shows why a run fails.
const failures = (results: Result[]) => results.flatMap(({ name, failure }) => (failure ? `${name}: ${failure}` : []));

test('every scenario and 210 random schedules pass', { timeout: 300_000 }, async () => {
  const results = await simulate({ scenarios: true, seeds: { from: 1, count: 210 } }, { workers: 2 });
  expect(failures(results)).toEqual([]);
  expect(results.filter(({ deletes }) => deletes > 0).length).toBeGreaterThan(80);
});

test('a seed gives the same trace, whatever ran before it', async () => {
  const results = await simulate({ names: ['7', '8', '8', '7'], trace: true }, { workers: 1 });
  const traces = results.map(({ trace }) => trace);
  expect(traces.slice(0, 2)).toEqual(traces.slice(2).reverse());
  expect(traces[0]).not.toEqual(traces[1]);
});

test('a run of the sweep fails when a guard is taken out', async () => {
  const plugins = [await without(GUARDS['server-agrees'] as Removal)];
  const results = await simulate({ names: ['selector-moves/0/late-configs'] }, { workers: 1, plugins });
  expect(failures(results)).toEqual([expect.stringContaining('wrong delete of Namespace/g1-space')]);
});

test.each(Object.entries(GUARDS))('the guard %s is where it is said to be', async (_name, removal) => {
  await expect(without(removal)).resolves.toBeDefined();
});
