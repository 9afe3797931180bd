import type { Command } from 'commander';
import { context, examples, kubeconfig } from '../common/flags.ts';

const KINDS =
  'resourcequotas,limitranges,networkpolicies.networking.k8s.io,serviceaccounts,roles.rbac,rolebindings.rbac';

export function addInit(program: Command): void {
  program
    .command('init')
    .description('print a NamespaceConfig that would give other namespaces what this one has')
    .requiredOption('--from-namespace <name>', 'the namespace to take as the model')
    .option('--kinds <kinds>', 'the kinds to take, spelt as for kubectl and joined by commas', KINDS)
    .addOption(kubeconfig)
    .addOption(context)
    .addHelpText(
      'after',
      examples(
        ['Start a config from a namespace that is set up well', 'init --from-namespace shop > like-shop.yaml'],
        ['Take only its quotas and ConfigMaps', 'init --from-namespace shop --kinds quota,cm'],
      ),
    )
    .action(async (flags) => {
      const { initCommand } = await import('./init.ts');
      await initCommand(flags);
    });
}
