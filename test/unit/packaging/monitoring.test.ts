import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Metrics } from '../../../src/controller/report/metrics.ts';
import { repoPath } from '../../support/repo.ts';

const namesIn = (path) => new Set(readFileSync(repoPath(path), 'utf8').match(/\bnco_\w+/g));
const served = new Metrics().registry.getMetricsAsArray().map(({ name }) => name);
const family = (name) => name.replace(/(?<=_seconds)_(bucket|sum|count)$/, '');

test.each(['config/helm/files/dashboard.json', 'docs/guides/monitoring.md'])(
  '%s names each metric and no other',
  (path) => {
    expect(new Set([...namesIn(path)].map(family))).toEqual(new Set(served));
  },
);

test('the alerts name only metrics that exist', () => {
  const named = [...namesIn('config/monitoring/prometheusrule.yaml')].map(family);
  expect(named).toContain('nco_config_suspended');
  expect(served).toEqual(expect.arrayContaining(named));
});
