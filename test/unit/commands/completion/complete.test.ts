import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { Command, Option } from 'commander';
import { expect, onTestFinished, test } from 'vitest';
import { complete } from '../../../../src/commands/completion/complete.ts';
import { repoPath } from '../../../support/repo.ts';

const program = new Command('nco');
program
  .command('render')
  .option('-f, --filename <path...>')
  .addOption(new Option('-o, --output <format>').choices(['yaml', 'json']))
  .option('--context <name>')
  .option('--strict');
program.command('test').argument('<path...>');
program.command('rollout').command('status').argument('<config>').option('--timeout <time>');

test.for([
  ['r', 'render rollout'],
  ['help te', 'test'],
  ['rollout ', 'status help'],
  ['rollout status --t', '--timeout'],
  ['rollout status ', ''],
  ['rollout status quotas ', '--timeout --help'],
  ['render -o ', 'yaml json'],
  ['render --output=j', 'json'],
  ['render --context ', ''],
  ['render --context test --s', '--strict'],
  ['render -f a.yaml ', 'FILES'],
  ['render -f a.yaml --strict --o', '--output'],
  ['render --filename=', 'FILES'],
  ['render --misspelt=', ''],
  ['test a b ', 'FILES'],
])('"%s" completes to "%s"', ([line, expected]) => {
  const { candidates, takesFiles } = complete(program, line.split(' '));
  expect([...candidates.map(({ word }) => word), ...(takesFiles ? ['FILES'] : [])].join(' ')).toBe(expected);
});

test('bash, and kubectl through its link, get their answers from the built command', async () => {
  const bin = mkdtempSync(join(tmpdir(), 'nco-completion-'));
  onTestFinished(() => rmSync(bin, { recursive: true }));
  for (const link of ['nco', 'kubectl_complete-nco']) symlinkSync(repoPath('dist/nco.js'), join(bin, link));
  const script = `eval "$(nco completion bash)"
    COMP_LINE='nco report --output=op'; COMP_POINT=\${#COMP_LINE}; _nco; echo "\${COMPREPLY[@]}"
    kubectl_complete-nco report -o j`;
  const env = { PATH: [bin, dirname(process.execPath), process.env.PATH].join(':') };
  expect((await promisify(execFile)('bash', ['-c', script], { env })).stdout).toBe('openreports\njson\n:4\n');
});
