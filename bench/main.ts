import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../src/api/errors.ts';
import { drawChart } from './chart.ts';
import { writeDocs } from './docs.ts';
import { type Options, parseOptions } from './options.ts';
import { planTrials } from './plan.ts';
import { Progress } from './progress.ts';
import { report } from './report.ts';
import { FAILURE, Results, type Trial, withPeersFrom } from './results.ts';
import { seed } from './seed.ts';
import { runTrial } from './trial.ts';
import { workloadOf } from './workloads.ts';

async function measure(options: Options): Promise<Trial[]> {
  if (process.platform !== 'linux') throw new Error('the benchmark reads /proc, so it needs Linux');
  mkdirSync(dirname(options.out), { recursive: true });
  const plans = planTrials(options);
  if (plans.length === 0) throw new Error('these workloads, measures and subjects have no trial in common');
  const trials: Trial[] = [];
  for (const [index, plan] of plans.entries()) {
    const progress = new Progress(`[${index + 1}/${plans.length}] ${plan.subject} on ${plan.workload}`);
    trials.push(await runTrial(plan, options, progress));
    // After each trial, so that an interrupted run keeps what it has.
    writeFileSync(options.out, JSON.stringify(trials));
  }
  writeFileSync(options.out.replace(/(\.json)?$/, '.svg'), drawChart(new Results(trials)));
  console.error(`Saved in ${options.out}, with the chart and the logs beside it.\n`);
  return trials;
}

function load(file: string): Trial[] {
  return JSON.parse(readFileSync(file, 'utf8'));
}

async function main(options: Options): Promise<void> {
  if (options.seedOnly) {
    for (const { workload } of planTrials(options)) {
      await seed(workloadOf(workload, options.scale), new Progress(workload));
    }
    return;
  }
  const trials = options.report?.flatMap(load) ?? (await measure(options));
  const results = new Results(withPeersFrom(trials, options.peersFrom ? load(options.peersFrom) : []));
  console.log(report(results));
  if (trials.some(({ stopped }) => stopped?.by === FAILURE)) throw new Error('a trial ended with an error');
  if (options.writeDocs) writeDocs(results);
}

// Exiting runs the clean-up that a signal would skip.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(130));

await parseOptions(process.argv)
  .then(main)
  .catch((error: unknown) => {
    console.error(`bench: ${messageOf(error)}`);
    process.exit(1);
  });
