import { accessSync, constants } from 'node:fs';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { repoPath } from '../test/support/repo.ts';
import { toolPath } from '../test/support/tools.ts';
import { EXTRA_MEASURES, FAMILIES, type Family, MEASURES, type Measure } from './plan.ts';
import { SUBJECTS, type SubjectName } from './results.ts';

export interface Options {
  readonly workloads: readonly Family[];
  readonly peerWorkloads: readonly Family[];
  readonly measures: readonly Measure[];
  readonly subjects: readonly SubjectName[];
  readonly runs: number;
  readonly scale: number;
  readonly churnMinutes: number;
  readonly restSeconds: number;
  readonly minutes: number;
  readonly kyverno?: string;
  readonly kyvernoCrds?: string;
  readonly peersFrom?: string;
  readonly peer?: string;
  readonly peerName: string;
  readonly peerMinutes: number;
  readonly peerGib: number;
  readonly command: string;
  readonly baseline?: string;
  readonly baselineName: string;
  readonly node: string;
  readonly nodeFlag: readonly string[];
  readonly ncoFlag: readonly string[];
  readonly out: string;
  readonly seedOnly?: boolean;
  readonly report?: readonly string[];
  readonly writeDocs?: boolean;
}

const USUAL_MEASURES = MEASURES.filter((measure) => !EXTRA_MEASURES.includes(measure));

function listOf(choices: readonly string[]): (text: string) => string[] {
  return (text) => {
    const items = text.split(',');
    if (items.every((item) => choices.includes(item))) return items;
    throw new InvalidArgumentError(`Choose from ${choices.join(', ')}.`);
  };
}

function positive(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number above 0.');
}

function fileWith(mode: number): (path: string) => string {
  return (path) => {
    try {
      accessSync(path, mode);
      return resolve(path);
    } catch (error) {
      throw new InvalidArgumentError(String(error));
    }
  };
}

export async function parseOptions(argv: readonly string[]): Promise<Options> {
  const append = (value: string, earlier: string[]): string[] => [...earlier, value];
  const readable = fileWith(constants.R_OK);
  const stamp = new Date().toISOString().replace(/\D/g, '').slice(0, 14);
  const command = new Command('npm run bench --')
    .description('Measures nco, a bare client and peers on a real control plane. Needs Linux.')
    .option('--workloads <list>', 'comma-separated', listOf(FAMILIES), [...FAMILIES])
    .option('--measures <list>', `comma-separated; also ${EXTRA_MEASURES.join(', ')}`, listOf(MEASURES), USUAL_MEASURES)
    .option('--subjects <list>', `${SUBJECTS.join(', ')} (default: all that are there)`, listOf(SUBJECTS))
    .option('--runs <count>', 'rollouts of each workload; a peer gets one', positive, 1)
    .option('--scale <factor>', 'multiplies the namespaces and Secrets, for quick trials', positive, 1)
    .option('--churn-minutes <minutes>', 'how long the churn lasts', positive, 20)
    .option('--rest-seconds <seconds>', 'how long the rest lasts', positive, 60)
    .option('--minutes <minutes>', 'the cap on each trial of nco and the floor', positive, 8)
    .option('--peer <binary>', "another operator that takes upstream's flags", fileWith(constants.X_OK))
    .option('--peer-name <name>', 'what the report calls it', 'peer')
    .option('--kyverno <binary>', "Kyverno's background controller", fileWith(constants.X_OK))
    .option('--kyverno-crds <folder>', "Kyverno's config/crds", readable)
    .option('--peer-workloads <list>', 'which of the workloads the peers run', listOf(['A', 'B', 'C']), ['A'])
    .option('--peers-from <file>', 'saved results, for the peers that this run lacks', readable)
    .option('--peer-minutes <minutes>', "the cap on each of a peer's trials", positive, 4)
    .option('--peer-gib <gib>', "the cap on a peer's resident memory", positive, 6)
    .option('--command <file>', 'the build of nco to measure', readable, repoPath('dist/nco.js'))
    .option('--baseline <file>', 'another build of nco, to measure beside it', readable)
    .option('--baseline-name <name>', 'what the report calls it', 'baseline')
    .option('--node <binary>', "for nco and the floor (default: the image's release of Node)", fileWith(constants.X_OK))
    .option('--node-flag <flag>', "for nco's Node, such as --node-flag=--cpu-prof; repeatable", append, [])
    .option('--nco-flag <flag>', 'for `nco run`, such as --nco-flag=--concurrency=16; repeatable', append, [])
    .option(
      '--out <file>',
      'where to save the results',
      (path) => resolve(path),
      repoPath(`.cache/bench/${stamp}.json`),
    )
    .option('--seed-only', 'prepare the etcd data for these workloads and measures, and stop')
    .option('--report <files...>', 'run nothing; merge saved results into one report')
    .option('--write-docs', 'put the figures in the README and in docs/development/performance.md')
    .parse(argv);
  const options = command.opts<Options>();
  const isThere = (subject: SubjectName): boolean =>
    subject === 'nco' || subject === 'floor' || options[subject] !== undefined;
  const subjects = options.subjects ?? SUBJECTS.filter(isThere);
  const absent = subjects.find((subject) => !isThere(subject));
  if (absent) command.error(`error: the subject ${absent} needs --${absent}`);
  if (options.kyverno && !options.kyvernoCrds) command.error('error: --kyverno needs --kyverno-crds <folder>');
  return { ...options, subjects, node: options.node ?? (await toolPath('node')) };
}
