import { expect, test } from 'vitest';
import { FAMILIES, MEASURES, planTrials } from '../../../bench/plan.ts';

const plan = (options) =>
  planTrials({
    workloads: FAMILIES,
    peerWorkloads: ['A'],
    measures: MEASURES,
    subjects: ['nco'],
    runs: 1,
    ...options,
  }).map(({ subject, workload, steps }) => `${subject} ${workload}: ${steps.join(' ')}`);

test.each([
  ['prune', ['nco A: rollout prune']],
  ['offboard', ['nco teams: rollout']],
  ['lookups', ['nco C-lookups: rollout']],
  ['patch-traffic', ['nco patched-by-3: rollout', 'nco patched-by-30: rollout']],
  ['delay', ['nco A-delayed: rollout']],
  ['commands', ['nco C-hundredth: rollout commands', 'nco C: rollout commands']],
  ['trouble', ['nco F: rollout trouble']],
  ['unread-edit', ['nco E-tenth: rollout unread-edit', 'nco E: rollout unread-edit']],
  ['change', ['nco A: rollout change', 'nco D-tenth: rollout change', 'nco D: rollout change']],
])('%s alone runs only what it needs', (measure, trials) => {
  expect(plan({ measures: [measure] })).toEqual(trials);
});

test('nco and the floor take turns, later runs only roll out, and peers come last with what they can do', () => {
  const subjects = ['nco', 'floor', 'peer', 'kyverno'];
  expect(
    plan({ subjects, workloads: ['A', 'F'], measures: ['rollout', 'repair', 'prune', 'trouble'], runs: 2 }),
  ).toEqual([
    'nco A: rollout repair prune',
    'floor A: rollout repair prune',
    'nco A: rollout',
    'floor A: rollout',
    'nco F: rollout trouble',
    'floor F: rollout trouble',
    'peer A: rollout repair',
    'kyverno A: rollout',
  ]);
});

test('the protected rollout takes turns with the one that it is timed against', () => {
  expect(plan({ workloads: ['A'], measures: ['rollout', 'prevention', 'offboard'], runs: 2 })).toEqual([
    'nco A: rollout',
    'nco A-protected: rollout',
    'nco A: rollout',
    'nco A-protected: rollout',
    'nco teams: rollout',
  ]);
});
