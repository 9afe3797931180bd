import type { WorkloadName } from './workloads.ts';

export const SUBJECTS = ['nco', 'baseline', 'floor', 'peer', 'kyverno'] as const;
export type SubjectName = (typeof SUBJECTS)[number];

/** Stands for a step that threw, as opposed to a subject that reached a cap. */
export const FAILURE = 'an error';

export type Figure =
  | 'objectsMade'
  | 'rolloutSeconds'
  | 'rolloutCpuSeconds'
  | 'requestsPerObject'
  | `${'change' | 'prune'}${'Seconds' | 'CpuSeconds' | 'RequestsPerObject'}`
  | `offboard${'Seconds' | 'CpuSeconds' | 'Requests'}`
  | 'revokeSeconds'
  | 'unreadEditCpuSeconds'
  | 'sourceEditRequests'
  | 'explainSeconds'
  | 'explainRequests'
  | 'getSeconds'
  | 'getMiB'
  | 'previewSeconds'
  | 'previewMiB'
  | 'previewAllSeconds'
  | 'previewAllMiB'
  | 'reportSeconds'
  | 'reportMiB'
  | 'pruneMs'
  | 'markerBytes'
  | 'peakMiB'
  | 'churnMiB'
  | 'repairMs'
  | 'rolloutRepairMs'
  | 'newNamespaceMs'
  | 'strayRequests'
  | 'restartWrites'
  | 'restartRequests'
  | 'restartSeconds'
  | 'restRequests'
  | 'restWrites'
  | 'restCpuPercent'
  | 'memoryAgainstRest'
  | 'leasesLost'
  | 'peakConnections'
  | 'receivedMB'
  | 'admissionPolicies'
  | 'otherRequestsSlowdown'
  | 'gateOpensMs'
  | 'watches'
  | 'probeMs'
  | 'leaseGapSeconds';

/** One subject on one workload, on a control plane of its own. */
export interface Trial {
  readonly subject: SubjectName;
  /** What the report calls the subject. */
  readonly label: string;
  readonly workload: WorkloadName;
  readonly scale: number;
  readonly machine: string;
  readonly floorCreatesBy?: 'POST' | 'apply';
  /** Cores that other programs used meanwhile, on average. */
  readonly backgroundCores: number;
  readonly samples: Partial<Record<Figure, number[]>>;
  churnMinutes?: number;
  /** What ended it early, such as `4 min cap`, and in which step. */
  stopped?: { readonly by: string; readonly during: string };
}

/** The nearest rank, so always a value that was measured. */
export function percentile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * fraction) - 1] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

/** The last quarter of a series against the second, in per cent. The first is the warm-up. */
function growth(series: readonly number[]): number {
  const quarter = Math.ceil(series.length / 4);
  return (median(series.slice(-quarter)) / median(series.slice(quarter, 2 * quarter)) - 1) * 100;
}

const p99 = (values: readonly number[]): number => percentile(values, 0.99);
const worst = (values: readonly number[]): number => percentile(values, 1);

const SUMMARIES: Partial<Record<Figure, (values: readonly number[]) => number>> = {
  rolloutSeconds: median,
  rolloutCpuSeconds: median,
  changeSeconds: median,
  changeCpuSeconds: median,
  pruneSeconds: median,
  pruneCpuSeconds: median,
  unreadEditCpuSeconds: median,
  explainSeconds: median,
  pruneMs: p99,
  repairMs: p99,
  rolloutRepairMs: p99,
  newNamespaceMs: p99,
  gateOpensMs: p99,
  otherRequestsSlowdown: median,
};

/** The peers are slow and do not change, so their earlier trials can stand in for those that a run lacks. */
export function withPeersFrom(trials: readonly Trial[], earlier: readonly Trial[]): Trial[] {
  const isLacking = ({ subject, workload }: Trial): boolean =>
    !trials.some((trial) => trial.subject === subject && trial.workload === workload);
  const peers = earlier.filter(({ subject }) => subject === 'peer' || subject === 'kyverno');
  // They do not run on Node, so its version says nothing about them.
  const withoutNode = (machine = ''): string => machine.replace(/Node \S+/, '');
  const own = trials[0]?.machine;
  const onThisMachine = (peer: Trial): Trial =>
    own && withoutNode(own) === withoutNode(peer.machine) ? { ...peer, machine: own } : peer;
  return [...trials, ...peers.filter(isLacking).map(onThisMachine)];
}

/** Trials from any number of invocations, pooled. A figure with no summary of its own gives its worst sample. */
export class Results {
  constructor(readonly trials: readonly Trial[]) {
    for (const field of ['scale', 'machine', 'floorCreatesBy'] as const) {
      const distinct = new Set(trials.flatMap((trial) => trial[field] ?? []));
      if (distinct.size > 1) throw new Error(`the results differ in ${field}: ${[...distinct].join(' and ')}`);
    }
  }

  get subjects(): SubjectName[] {
    return SUBJECTS.filter((subject) => this.trials.some((trial) => trial.subject === subject));
  }

  label(subject: SubjectName): string {
    return this.trials.find((trial) => trial.subject === subject)?.label ?? subject;
  }

  of(subject: SubjectName, workload: WorkloadName): Trial[] {
    return this.trials.filter((trial) => trial.subject === subject && trial.workload === workload);
  }

  value(subject: SubjectName, workload: WorkloadName, figure: Figure): number | undefined {
    const series = this.of(subject, workload).map(({ samples }) => samples[figure] ?? []);
    const values = figure === 'churnMiB' ? series.filter((each) => each.length > 3).map(growth) : series.flat();
    return values.length === 0 ? undefined : (SUMMARIES[figure] ?? worst)(values);
  }

  stoppedBy(subject: SubjectName, workload: WorkloadName): string | undefined {
    return this.of(subject, workload).find(({ stopped }) => stopped)?.stopped?.by;
  }
}
