import type { Options } from './options.ts';
import type { SubjectName } from './results.ts';
import type { WorkloadName } from './workloads.ts';

/** In the order in which they run. */
const STEPS = [
  'rollout',
  'rest',
  'watches',
  'commands',
  'change',
  'repair',
  'new-namespace',
  'restart',
  'prune',
  'unread-edit',
  'source-edit',
  'trouble',
  'churn',
] as const;
export type Step = (typeof STEPS)[number];

/** Those after the steps are rollouts of workloads of their own. */
export const MEASURES = [
  ...STEPS,
  'delay',
  'secrets',
  'patch',
  'offboard',
  'lookups',
  'many-configs',
  'patch-traffic',
  'prevention',
  'waves',
] as const;
export type Measure = (typeof MEASURES)[number];

/** Left out of a run unless they are asked for. */
export const EXTRA_MEASURES: readonly Measure[] = ['watches', 'secrets', 'source-edit', 'patch', 'churn'];

export const FAMILIES = ['A', 'B', 'C', 'D', 'E', 'F'] as const;
export type Family = (typeof FAMILIES)[number];

export interface Plan {
  readonly subject: SubjectName;
  readonly workload: WorkloadName;
  readonly steps: readonly Step[];
}

type Offer = readonly [Family, WorkloadName, readonly Measure[]];

/** In the order in which they run: the longest last, so that a run that is cut short has the most. */
const OFFERS: readonly Offer[] = [
  ['A', 'A', ['rollout', 'change', 'repair', 'new-namespace', 'rest', 'restart', 'prune']],
  ['A', 'A-protected', ['prevention']],
  ['A', 'A-delayed', ['delay']],
  ['A', 'teams', ['offboard']],
  ['B', 'B', ['rollout', 'watches', 'repair', 'rest', 'restart']],
  ['B', 'B-one-config', ['watches']],
  ['B', 'many-configs', ['many-configs']],
  ['B', 'patched-by-3', ['patch-traffic']],
  ['B', 'patched-by-30', ['patch-traffic']],
  ['F', 'F', ['trouble']],
  ['D', 'D-tenth', ['rollout', 'change', 'restart']],
  ['D', 'D', ['rollout', 'change', 'restart']],
  ['E', 'E-tenth', ['rollout', 'unread-edit']],
  ['E', 'E', ['rollout', 'unread-edit']],
  ['C', 'C-hundredth', ['commands']],
  ['C', 'C', ['rollout', 'commands', 'repair', 'new-namespace', 'rest', 'restart']],
  ['C', 'C-gated', ['prevention']],
  ['C', 'C-at-once', ['waves']],
  ['C', 'C-in-waves', ['waves']],
  ['C', 'C-lookups', ['lookups']],
  ['C', 'C-patched', ['patch']],
  ['A', 'secret-alone', ['secrets']],
  ['A', 'secret-crowded', ['secrets']],
  ['A', 'secret-sources', ['source-edit']],
  ['A', 'A-churn', ['churn']],
];

/** A workload that is timed against the one before it. */
const COMPARED: WorkloadName = 'A-protected';

type Choices = Pick<Options, 'workloads' | 'peerWorkloads' | 'measures' | 'subjects' | 'runs'>;

/** What is compared takes turns, so that a machine that slows down over time affects all alike. Peers come last. */
export function planTrials(choices: Choices): Plan[] {
  const offers = OFFERS.filter(([family]) => choices.workloads.includes(family));
  const runs = Array.from({ length: Math.ceil(choices.runs) }, (_, run) => run);
  const plans = offers.flatMap((offer, index) => {
    if (offer[1] === COMPARED) return [];
    const next = offers[index + 1];
    const turns = next?.[1] === COMPARED ? [offer, next] : [offer];
    return runs.flatMap((run) => turns.flatMap((each) => planRun(each, run, choices)));
  });
  return [...plans.filter(({ subject }) => !isPeer(subject)), ...plans.filter(({ subject }) => isPeer(subject))];
}

/** A run after the first only repeats the rollout, and only where that is timed. */
function planRun([family, workload, offered]: Offer, run: number, choices: Choices): Plan[] {
  const wanted = offered.filter((measure) => choices.measures.includes(measure));
  if (run > 0 && !wanted.includes('rollout') && !wanted.includes('delay') && workload !== COMPARED) return [];
  return choices.subjects.flatMap((subject): Plan[] => {
    const taken = wanted.filter((measure) => takes(subject, workload, measure));
    if (taken.length === 0 || (isPeer(subject) && (run > 0 || !choices.peerWorkloads.includes(family)))) return [];
    const later = run === 0 ? STEPS.filter((step) => step !== 'rollout' && taken.includes(step)) : [];
    return [{ subject, workload, steps: ['rollout', ...later] }];
  });
}

function isPeer(subject: SubjectName): boolean {
  return subject === 'peer' || subject === 'kyverno';
}

function takes(subject: SubjectName, workload: WorkloadName, measure: Measure): boolean {
  if (['source-edit', 'patch', 'commands', 'offboard', 'prevention', 'waves'].includes(measure))
    return subject === 'nco';
  if (['lookups', 'many-configs', 'patch-traffic'].includes(measure))
    return subject === 'nco' || subject === 'baseline';
  if (subject === 'baseline')
    return ['A', 'B', 'C'].includes(workload) && ['rollout', 'rest', 'restart'].includes(measure);
  if (subject === 'kyverno') return measure === 'rollout';
  if (subject === 'peer') return !['change', 'prune', 'delay'].includes(measure);
  // At rest the floor only answers probes, whatever the workload.
  if (subject === 'floor') return measure !== 'churn' && (measure !== 'rest' || workload === 'A');
  return true;
}
