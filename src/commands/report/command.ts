import { Option } from 'commander';
import { DECISION_OPTIONS, examples, type NcoCommand } from '../common/flags.ts';

export function addReport(program: NcoCommand): void {
  program
    .command('report')
    .description('check the cluster afresh, and list every source and object with its state')
    .argument('[config]', 'only those of this config: NAME or KIND/NAME')
    .addOption(new Option('-o, --output <format>').choices(['table', 'json', 'openreports']).default('table'))
    .addOptions(DECISION_OPTIONS)
    .addHelpText(
      'after',
      examples(
        ['Does every namespace have its quota?', 'report quotas'],
        ['Keep the evidence for an auditor', 'report -o json > evidence.json'],
        ['Publish the results in the cluster', 'report -o openreports | kubectl apply --server-side -f -'],
      ),
    )
    .action(async (config, flags) => {
      const { reportCommand } = await import('./report.ts');
      process.exitCode = await reportCommand({ config, ...flags });
    });
}
