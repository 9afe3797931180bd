import { startVitest } from 'vitest/node';
import { repoPath } from '../support/repo.ts';
import { readOptions } from './support/options.ts';

const options = readOptions(process.argv.slice(2));
const vitest = await startVitest('test', [], {
  root: repoPath(),
  config: false,
  watch: false,
  cache: false,
  include: ['test/cluster/*.test.ts'],
  testNamePattern: options.only,
  provide: { options },
  reporters: ['verbose'],
  testTimeout: 600_000,
  hookTimeout: 300_000,
});
await vitest.close();
if (!options.previous) console.log('Skipped the upgrade: name --previous-image and --previous-chart.');
