import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { parse } from 'yaml';

/** In the chart's words. */
export interface Image {
  readonly repository: string;
  readonly tag?: string;
  readonly digest?: string;
}

export interface Options {
  readonly kubeconfig: string;
  readonly context: string;
  readonly image: Image;
  readonly previous?: { readonly image: Image; readonly chart: string };
  readonly only?: string;
}

/** The tests are destructive, so the cluster never comes from KUBECONFIG, the home folder or `current-context`. */
export function readOptions(args: string[], command = new Command('npm run test:cluster --')): Options {
  const { kubeconfig, context, image, previousImage, previousChart, only } = command
    .description('Installs, breaks and removes the operator in a cluster that you can throw away.')
    .requiredOption('--kubeconfig <file>', "an administrator's kubeconfig", existingPath)
    .option('--context <name>', 'needed if the kubeconfig has more than one')
    .requiredOption('--image <name>', 'an image of this checkout that the cluster can run', parseImage)
    .option('--previous-image <name>', 'an image of the release to upgrade from', parseImage)
    .option('--previous-chart <path>', "that release's chart", existingPath)
    .option('--only <pattern>', 'run only the tests whose names match')
    .parse(args, { from: 'user' })
    .opts();
  if (!previousImage !== !previousChart) command.error('error: --previous-image and --previous-chart go together');

  const contexts = parse(readFileSync(kubeconfig, 'utf8'))?.contexts ?? [];
  const names: string[] = contexts.map(({ name }: { name: string }) => name);
  if (names.length === 0) command.error(`error: ${kubeconfig} has no context`);
  const chosen = context ?? (names.length === 1 ? names[0] : undefined);
  if (!names.includes(chosen)) command.error(`error: name one of these with --context: ${names.join(', ')}`);

  const previous = previousImage && { image: previousImage, chart: previousChart };
  return { kubeconfig, context: chosen, image, previous, only };
}

function existingPath(path: string): string {
  // npm runs a script in the package's folder, and says here where it was called.
  const absolute = resolve(process.env.INIT_CWD ?? '.', path);
  if (!path || !existsSync(absolute)) throw new InvalidArgumentError('There is no such file.');
  return absolute;
}

function parseImage(name: string): Image {
  const [, repository, tag, digest] = /^([^@\s]+?)(?::([\w.-]+))?(?:@(sha256:[0-9a-f]{64}))?$/.exec(name) ?? [];
  if (!repository || !(tag || digest)) throw new InvalidArgumentError('Write it as NAME:TAG or NAME@sha256:DIGEST.');
  return digest ? { repository, digest } : { repository, tag };
}
