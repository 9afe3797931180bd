import { type Command, Option } from 'commander';
import { context, examples, joinTarget, kubeconfig, targetName, targetNamespace } from './common/flags.ts';

const TARGET = 'a source, or a managed or patched object, as KIND/NAME';
const onlyConfig = new Option('--config <name>', 'only in this config: NAME or KIND/NAME');

/** The commands that write to a config, and only to its annotations. */
export function addInterventions(program: Command): void {
  program
    .command('pause')
    .description('stop writing and pruning for one object or source, for a while')
    .argument('<target>', TARGET)
    .addArgument(targetName)
    .requiredOption('--for <time>', 'how long, such as 30m, 1h or 2d; 7 days at most')
    .option('--reason <text>', 'shown in the status and the Event')
    .addOption(onlyConfig)
    .addOption(targetNamespace)
    .addOption(kubeconfig)
    .addOption(context)
    .addHelpText(
      'after',
      examples(
        ['Let one quota be edited for an hour', 'pause quota/pods -n shop --for 1h --reason "load test"'],
        ['Leave all that is rendered for a namespace alone', 'pause namespace/shop --for 2d'],
      ),
    )
    .action(async (target, name, flags) => {
      const { pauseCommand } = await import('./pause/pause.ts');
      process.exitCode = await pauseCommand({ target: joinTarget(target, name), ...flags });
    });

  program
    .command('resume')
    .description('end a pause early')
    .argument('<target>', TARGET)
    .addArgument(targetName)
    .addOption(onlyConfig)
    .addOption(targetNamespace)
    .addOption(kubeconfig)
    .addOption(context)
    .addHelpText('after', examples(['Enforce the quota again', 'resume quota/pods -n shop']))
    .action(async (target, name, flags) => {
      const { resumeCommand } = await import('./pause/pause.ts');
      await resumeCommand({ target: joinTarget(target, name), ...flags });
    });

  program
    .command('approve')
    .description('show what a config retains or waits to prune, ask, and let exactly that be pruned now')
    .argument('<config>', 'NAME or KIND/NAME')
    .option('--source <name>', 'only what was rendered for this source: NAME or NAMESPACE/NAME')
    .option('-y, --yes', 'do not ask', false)
    .addOption(kubeconfig)
    .addOption(context)
    .addHelpText(
      'after',
      examples(
        ['Delete the data of a team that has left', 'approve groupconfig/teams --source blue'],
        ['Go ahead with a prune that is blocked', 'approve groupconfig/teams'],
      ),
    )
    .action(async (config, flags) => {
      const { approveCommand } = await import('./approve/approve.ts');
      process.exitCode = await approveCommand({ config, ...flags });
    });
}
