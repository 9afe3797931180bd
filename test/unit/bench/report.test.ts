import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { docsFiles } from '../../../bench/docs.ts';
import { report } from '../../../bench/report.ts';
import { Results, type Trial, withPeersFrom } from '../../../bench/results.ts';
import { repoPath } from '../../support/repo.ts';

const trial = (subject: Trial['subject'], samples: Trial['samples'], fields: Partial<Trial> = {}): Trial => ({
  subject,
  label: subject,
  workload: 'A',
  scale: 1,
  machine: 'a machine',
  backgroundCores: 0,
  samples,
  ...fields,
});

function cells(trials: Trial[], label: string) {
  const line = report(new Results(trials))
    .split('\n')
    .find((each) => each.startsWith(`| ${label} `));
  return line
    ?.split('|')
    .slice(2, -1)
    .map((cell) => cell.trim());
}

test('rollouts are compared by their medians', () => {
  const trials = [10, 16, 90].map((seconds) => trial('nco', { rolloutSeconds: [seconds] }));
  trials.push(trial('floor', { rolloutSeconds: [10] }));
  expect(cells(trials, 'Rollout against the floor, A')).toEqual(['1.6×', '1×', '≤ 1.25×', '**missed**']);
});

test('latencies are pooled over runs, and memory is the worst of them', () => {
  const trials = [
    trial('nco', { repairMs: Array(98).fill(5), peakMiB: [101] }),
    trial('nco', { repairMs: [900, 20], peakMiB: [100] }),
  ];
  expect(cells(trials, 'Repair at rest, p99, A')).toEqual(['20 ms', '≤ 25 ms', 'met']);
  expect(cells(trials, 'Peak memory, A')).toEqual(['101 MiB', '≤ 100 MiB', '**missed**']);
});

test('a cap is shown as such, and memory under it as a lower bound', () => {
  const stopped = { by: '6 GiB cap', during: 'rollout' };
  const trials = [
    trial('nco', { rolloutSeconds: [9], peakMiB: [99] }),
    trial('peer', { peakMiB: [6150] }, { stopped }),
  ];
  expect(cells(trials, 'First rollout, A')).toEqual(['9 s', '6 GiB cap', '', '']);
  expect(cells(trials, 'Peak memory, A')).toEqual(['99 MiB', '≥ 6,150 MiB', '≤ 100 MiB', 'met']);
});

test('growth under churn leaves out the warm-up', () => {
  const trials = [trial('nco', { churnMiB: [50, 70, 100, 100, 105, 105, 110, 110] }, { workload: 'A-churn' })];
  expect(cells(trials, 'Memory growth under churn, A')).toEqual(['10%', '≤ 5%', '**missed**']);
});

test('results at different scales are not merged', () => {
  expect(() => new Results([trial('nco', {}), trial('floor', {}, { scale: 0.1 })])).toThrow('differ in scale');
});

test('floors that created in different ways are not merged', () => {
  const floors = ['POST', 'apply'].map((floorCreatesBy) => trial('floor', {}, { floorCreatesBy }));
  expect(() => new Results([trial('nco', {}), ...floors])).toThrow('differ in floorCreatesBy: POST and apply');
});

test('earlier results give only the peers that a run lacks', () => {
  const run = [trial('nco', {}), trial('kyverno', { rolloutSeconds: [1] })];
  const upstream = trial('peer', {});
  const earlier = [trial('floor', {}), trial('kyverno', { rolloutSeconds: [2] }), upstream];
  expect(withPeersFrom(run, earlier)).toEqual([...run, upstream]);
});

test('a workload is compared with its tenth, unless that cost nothing', () => {
  const trials = (tenth) => [
    trial('nco', { rolloutCpuSeconds: [12] }, { workload: 'D' }),
    trial('nco', { rolloutCpuSeconds: [tenth] }, { workload: 'D-tenth' }),
  ];
  const label = 'CPU time of the rollout, D against its tenth';
  expect(cells(trials(1), label)).toEqual(['12×', '≤ 10×', '**missed**']);
  expect(cells(trials(0), label)).toBeUndefined();
});

test("Kyverno's cap does not stand for a repair, which it never tries", () => {
  const stopped = { by: '4 min cap', during: 'rollout' };
  const trials = [trial('nco', { rolloutSeconds: [9], repairMs: [9] }), trial('kyverno', {}, { stopped })];
  expect(cells(trials, 'First rollout, A')?.[1]).toBe('4 min cap');
  expect(cells(trials, 'Repair at rest, p99, A')?.[1]).toBe('–');
});

test('the page and its chart show the recorded samples, and no target', () => {
  const read = (path) => readFileSync(repoPath(path), 'utf8');
  const files = docsFiles(new Results(JSON.parse(read('docs/development/performance.json'))));
  for (const [path, text] of Object.entries(files)) expect(text, path).toBe(read(path));
  expect(files['docs/development/performance.md']).not.toMatch(/≤|\b(target|met|missed)\b/i);
});
