import { Argument, Command, Option } from 'commander';

export interface ClusterFlags {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
  readonly namespace?: string | undefined;
}

export const kubeconfig = new Option('--kubeconfig <file>', 'else KUBECONFIG, else in-cluster, else ~/.kube/config');
export const context = new Option('--context <name>', "the kubeconfig's context to use, in place of its current one");
export const operatorNamespace = new Option(
  '--operator-namespace <name>',
  'where the operator runs, if not in namespace-configuration-operator',
);
export const PRUNE_OPTIONS: readonly Option[] = [
  new Option('--prune-delay-seconds <seconds>', 'prune.delaySeconds, for configs that do not set it'),
  new Option('--prune-max-pending <count>', 'prune.maxPending, for configs that do not set it'),
  new Option('--keep-on-delete [boolean]', 'prune.keepOnDelete, for configs that do not set it'),
  new Option('--delete-data [boolean]', 'prune objects that hold data too, without an approval'),
];
/** For a command that runs the operator's own decisions, and so must be told how the operator was started. */
export const DECISION_OPTIONS: readonly Option[] = [kubeconfig, context, ...PRUNE_OPTIONS, operatorNamespace];
export const targetNamespace = new Option('-n, --namespace <name>', "the target's namespace (default: the context's)");
export const targetName = new Argument('[name]', 'the name, if the target is written as KIND NAME');

/** A command whose subcommands can take a list of options at once. */
export class NcoCommand extends Command {
  override createCommand(name?: string): NcoCommand {
    return new NcoCommand(name);
  }

  addOptions(options: readonly Option[]): this {
    for (const option of options) this.addOption(option);
    return this;
  }
}

/** kubectl takes `KIND NAME` as well as `KIND/NAME`. */
export function joinTarget(target: string, name: string | undefined): string {
  return name === undefined ? target : `${target}/${name}`;
}

/** For `addHelpText('after', ...)`. Each example is what it does, and what follows the program's name. */
export function examples(...list: readonly (readonly [string, string])[]): (help: { command: Command }) => string {
  return ({ command }) => {
    const program = (command.parent?.parent ?? command.parent ?? command).name();
    return `\nExamples:\n${list.map(([what, words]) => `  # ${what}\n  ${program} ${words}`).join('\n\n')}`;
  };
}
