import type { Command } from 'commander';
import { context, examples, kubeconfig } from '../common/flags.ts';

export function addRolloutCommands(program: Command): void {
  const rollout = program.command('rollout').description("follow or promote a config's rollout in waves");

  rollout
    .command('status')
    .description('follow a rollout until it is complete; exits 1 if it halts')
    .argument('<config>', 'NAME or KIND/NAME')
    .option('-w, --watch [boolean]', 'false prints where it stands, and ends', true)
    .option('--timeout <time>', 'give up after this long, such as 30m, and exit 1')
    .addOption(kubeconfig)
    .addOption(context)
    .addHelpText(
      'after',
      examples(
        ['Wait for an edit to reach every namespace', 'rollout status quotas --timeout 1h'],
        ['Which wave is it in?', 'rollout status quotas --watch=false'],
      ),
    )
    .action(async (config, flags) => {
      const { rolloutStatusCommand } = await import('./status.ts');
      process.exitCode = await rolloutStatusCommand({ config, ...flags });
    });

  rollout
    .command('promote')
    .description('start the manual wave that waits, or show what has halted a rollout, ask, and go past it')
    .argument('<config>', 'NAME or KIND/NAME')
    .option('-y, --yes', 'do not ask before going past a halt', false)
    .addOption(kubeconfig)
    .addOption(context)
    .addHelpText('after', examples(['Let the edit reach production', 'rollout promote quotas']))
    .action(async (config, flags) => {
      const { promoteCommand } = await import('./promote.ts');
      process.exitCode = await promoteCommand({ config, ...flags });
    });
}
