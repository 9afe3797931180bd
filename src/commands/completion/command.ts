import { Argument, type Command } from 'commander';
import { examples } from '../common/flags.ts';
import { print } from '../common/print.ts';
import { complete } from './complete.ts';
import { ASK, SCRIPTS } from './scripts.ts';

/** kubectl runs a program of this name to complete what follows `kubectl nco`. */
const KUBECTL_LINK = 'kubectl_complete-nco';
/** The last line of an answer, in the protocol of kubectl's completion. */
const [WITH_FILES, WITHOUT_FILES] = [':0', ':4'];

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description('print the script that lets a shell complete commands and flags')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .addHelpText('after', examples(['Turn it on in fish', 'completion fish | source']))
    .action((shell: keyof typeof SCRIPTS) => print([SCRIPTS[shell]]));
}

/** A request for completions bypasses the parser, which would act on the unfinished line's flags. */
export async function parseOrComplete(program: Command, link: string, args: readonly string[]): Promise<void> {
  if (link !== KUBECTL_LINK && args[0] !== ASK) return void (await program.parseAsync(args, { from: 'user' }));
  const { candidates, takesFiles } = complete(program, link === KUBECTL_LINK ? args : args.slice(1));
  const lines = candidates.map(({ word, description }) => (description ? `${word}\t${description}` : word));
  await print([`${[...lines, takesFiles ? WITH_FILES : WITHOUT_FILES].join('\n')}\n`]);
}
