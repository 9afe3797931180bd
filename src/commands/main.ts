#!/usr/bin/env node
import { basename } from 'node:path';
import { CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { InputError } from '../api/errors.ts';
import {
  context,
  DECISION_OPTIONS,
  examples,
  joinTarget,
  kubeconfig,
  NcoCommand,
  operatorNamespace,
  PRUNE_OPTIONS,
  targetName,
  targetNamespace,
} from './common/flags.ts';
import { print, printError } from './common/print.ts';
import { addCompletion, parseOrComplete } from './completion/command.ts';
import { addInit } from './init/command.ts';
import { addInterventions } from './interventions.ts';
import { addReport } from './report/command.ts';
import { addRolloutCommands } from './rollout/commands.ts';

const USAGE_ERROR = 2;

// kubectl runs a plugin by the name of its link.
const link = basename(process.argv[1] ?? '');
const name = link === 'kubectl-nco' ? 'kubectl nco' : 'nco';

const program = new NcoCommand(name)
  .description('Keeps templated objects in place for selected Namespaces, Groups, Users and other objects.')
  .version(version)
  .configureOutput({ writeOut: (text) => void print([text]) })
  .exitOverride();

// Each command's code is imported when it runs, so that the operator does not pay for the others.

const files = (): Option => new Option('-f, --filename <path...>', 'files, folders, or - for standard input');

program
  .command('run')
  .description('run the operator')
  .addOption(kubeconfig)
  .addOption(context)
  .option('--metrics-bind-address <address>', 'where /metrics listens; 0 for nowhere', ':8080')
  .option('--health-probe-bind-address <address>', 'where /healthz and /readyz listen; 0 for nowhere', ':8081')
  .option('--leader-elect [boolean]', 'write only while holding the Lease', false)
  .option(
    '--leader-election-namespace <name>',
    "the operator's own namespace, which holds its key, its memory and the Lease (default: the pod's, else " +
      "namespace-configuration-operator; outside a pod, the Lease is in the context's namespace if that has one)",
  )
  .option('--leader-elect-lease-duration <time>', 'how long others wait for a leader that stopped renewing', '15s')
  .option('--leader-elect-renew-deadline <time>', 'how long the leader goes on writing without a renewal', '10s')
  .option('--leader-elect-retry-period <time>', 'the time between renewals', '2s')
  .option('--zap-log-level <level>', 'debug, info, warn or error; a number above 0 means debug', 'info')
  .option('--concurrency <count>', 'the most API writes in flight', '32')
  .addOptions(PRUNE_OPTIONS)
  .action(async (flags) => {
    const { runCommand } = await import('./run/run.ts');
    await runCommand(flags, process.env);
  });

program
  .command('render')
  .description('print the objects that configs would manage, without a cluster')
  .addOption(files().makeOptionMandatory())
  .addOption(new Option('-o, --output <format>', 'json gives one v1 List').choices(['yaml', 'json']).default('yaml'))
  .option('--strict', 'treat warnings as errors', false)
  .option('--now <time>', 'the time that templates see, such as 2030-01-31T18:00:00Z (default: the present)')
  .addOption(operatorNamespace)
  .action(async ({ filename, ...flags }) => {
    const { renderCommand } = await import('./render/render.ts');
    process.exitCode = await renderCommand({ files: filename, ...flags });
  });

program
  .command('test')
  .description('run the tests of configs, without a cluster')
  .argument('<path...>', 'test files, or folders to search for *.test.yaml')
  .option('--junit <file>', 'also write the results there, as JUnit XML')
  .option('--strict', 'fail a test on a warning', false)
  .addOption(operatorNamespace)
  .action(async (paths, flags) => {
    const { testCommand } = await import('./test/test.ts');
    process.exitCode = await testCommand({ paths, ...flags });
  });

program
  .command('diff')
  .description("show what these files, or else the cluster's own configs, would create, change and prune")
  .addOption(files())
  .addOption(
    new Option('--base <path...>', 'compare with these files, and with no cluster').conflicts([
      'prune',
      'kubeconfig',
      'context',
    ]),
  )
  .addOption(new Option('-o, --output <format>').choices(['text', 'json', 'markdown']).default('text'))
  .option('--prune', "also show the deletion of the cluster's configs that the files lack", false)
  .addOptions(DECISION_OPTIONS)
  .addHelpText(
    'after',
    examples(
      ['What would applying this folder change?', 'diff -f configs/'],
      ['The same, if the configs that it lacks are deleted', 'diff -f configs/ --prune'],
      ['What does this branch change, for a pull request?', 'diff --base ../main/configs -f configs -o markdown'],
      ['What has the operator yet to do?', 'diff'],
    ),
  )
  .action(async ({ filename = [], ...flags }) => {
    const { diffCommand } = await import('./diff/diff.ts');
    process.exitCode = await diffCommand({ files: filename, ...flags });
  });

program
  .command('explain')
  .description('say why a source has the objects that it has, or who manages an object and how')
  .argument('<target>', 'KIND/NAME of a source or an object, with the kind spelt as for kubectl')
  .addArgument(targetName)
  .addOption(targetNamespace)
  .addOption(new Option('-o, --output <format>').choices(['text', 'json', 'yaml']).default('text'))
  .addOptions(DECISION_OPTIONS)
  .addHelpText(
    'after',
    examples(
      ['Why has this namespace no quota?', 'explain ns/shop'],
      ['Who keeps undoing my change?', 'explain quota/team-quota -n shop'],
      ['For an operator that runs with a prune delay', 'explain group/payments --prune-delay-seconds 600'],
    ),
  )
  .action(async (target, name, flags) => {
    const { explainCommand } = await import('./explain/explain.ts');
    await explainCommand({ target: joinTarget(target, name), ...flags });
  });

program
  .command('get')
  .description('list managed and patched objects, with their config, source and state')
  .argument('[config]', 'only those of this config: NAME or KIND/NAME')
  .option('-n, --namespace <name>', 'only those in this namespace')
  .addOption(new Option('-A, --all-namespaces', 'those of the whole cluster, as without -n').conflicts('namespace'))
  .option('--orphans', 'only those whose config is gone', false)
  .addOption(new Option('-o, --output <format>').choices(['table', 'json', 'yaml']).default('table'))
  .addOption(kubeconfig)
  .addOption(context)
  .addHelpText(
    'after',
    examples(
      ['What does this config manage?', 'get quotas'],
      ['What is managed in this namespace?', 'get -n shop'],
      ['What did deleted configs leave behind?', 'get --orphans -o json'],
    ),
  )
  .action(async (config, flags) => {
    const { getCommand } = await import('./get/get.ts');
    process.exitCode = await getCommand({ config, ...flags });
  });

program
  .command('rbac')
  .description('print the least ClusterRole that lets the operator run these configs')
  .addOption(files().makeOptionMandatory())
  .option('-n, --namespace <name>', 'also print the Role that the operator needs in its own namespace')
  .action(async ({ filename, namespace }) => {
    const { rbacCommand } = await import('./rbac/rbac.ts');
    process.exitCode = await rbacCommand({ files: filename, namespace });
  });

addInterventions(program);
addRolloutCommands(program);
addReport(program);
addInit(program);
addCompletion(program);

try {
  await parseOrComplete(program, link, process.argv.slice(2));
} catch (error) {
  if (error instanceof InputError) printError(`nco: ${error.message}\n`);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : USAGE_ERROR;
}
