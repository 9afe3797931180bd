import type { Argument, Command, Option } from 'commander';

export interface Suggestion {
  readonly word: string;
  readonly description?: string;
}

export interface Completion {
  readonly candidates: readonly Suggestion[];
  /** The shell should offer file names. */
  readonly takesFiles: boolean;
}

/** How far the finished words have come. */
interface Position {
  readonly command: Command;
  /** How many arguments the command has been given. */
  readonly given: number;
  /** The option that the next word would be a value of. */
  readonly open?: Option | undefined;
}

/** How the name of a value says that it is a path, as in `--junit <file>`. */
const PATH = /<(path|file|folder|dir)\w*(\.\.\.)?>/;

/** What the last word can become. For `--flag=value`, the candidates are for the value alone. */
export function complete(program: Command, words: readonly string[]): Completion {
  const { command, given, open } = words.slice(0, -1).reduce(advance, { command: program, given: 0 });
  const word = words.at(-1) ?? '';
  const [, flag, value = ''] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
  if (flag) return valuesOf(optionOf(command, flag), value);
  if (word.startsWith('-')) return startingWith(word, flagsOf(command));
  if (open) return valuesOf(open, word);
  if (command.commands.length > 0) return startingWith(word, subcommandsOf(command));
  const argument = command.registeredArguments.find(
    ({ variadic }, index) => index === given || (variadic && index < given),
  );
  return argument ? valuesOf(argument, word) : startingWith(word, flagsOf(command));
}

function advance({ command, given, open }: Position, word: string): Position {
  if (/^-./.test(word)) {
    const option = optionOf(command, word);
    return { command, given, open: option?.required ? option : undefined };
  }
  if (open) return { command, given, open: open.variadic ? open : undefined };
  if (word === 'help' && command.commands.length > 0) return { command, given };
  const subcommand = command.commands.find((each) => each.name() === word);
  return subcommand ? { command: subcommand, given: 0 } : { command, given: given + 1 };
}

function optionOf(command: Command, flag: string): Option | undefined {
  return command.options.find(({ long, short }) => flag === long || flag === short);
}

function flagsOf(command: Command): Suggestion[] {
  const options = command.createHelp().visibleOptions(command);
  return options.flatMap(({ long, description }) => (long ? { word: long, description } : []));
}

function subcommandsOf(command: Command): Suggestion[] {
  const subcommands = command.createHelp().visibleCommands(command);
  return subcommands.map((each) => ({ word: each.name(), description: each.description() }));
}

function valuesOf(parameter: Option | Argument | undefined, word: string): Completion {
  const usage = parameter && ('flags' in parameter ? parameter.flags : `<${parameter.name()}>`);
  const choices = parameter?.argChoices?.map((choice) => ({ word: choice })) ?? [];
  return { ...startingWith(word, choices), takesFiles: PATH.test(usage ?? '') };
}

function startingWith(start: string, all: readonly Suggestion[]): Completion {
  return { candidates: all.filter(({ word }) => word.startsWith(start)), takesFiles: false };
}
