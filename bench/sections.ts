import type { Figure } from './results.ts';
import { against, againstFloor, type Row, ratio, row } from './rows.ts';

export interface Section {
  readonly title: string;
  readonly rows: readonly Row[];
}

export const MAIN = ['A', 'B', 'C'] as const;

function onMain(label: string, figure: Figure, unit: string, limits?: number | (number | undefined)[]): Row[] {
  return MAIN.map((workload, index) =>
    row(`${label}, ${workload}`, workload, figure, unit, Array.isArray(limits) ? limits[index] : limits),
  );
}

/** `growth` is how much more work the full size is. */
function atBothSizes(
  label: string,
  workload: 'D' | 'E',
  figure: Figure,
  unit: string,
  limits: { full?: number; growth?: number } = {},
): Row[] {
  const tenth = `${workload}-tenth` as const;
  const grown = row(`${label}, ${workload} against its tenth`, workload, figure, '×', limits.growth);
  return [
    row(`${label}, ${workload}`, workload, figure, unit, limits.full),
    row(`${label}, a tenth of ${workload}`, tenth, figure, unit),
    ...(limits.growth ? [against(tenth, ratio, grown)] : []),
  ];
}

export const SECTIONS: readonly Section[] = [
  {
    title: 'The first rollout',
    rows: [
      ...onMain('First rollout', 'rolloutSeconds', ' s'),
      ...MAIN.map((name) => againstFloor(`Rollout against the floor, ${name}`, name, 'rolloutSeconds', 1.25)),
      ...onMain('CPU time of the rollout', 'rolloutCpuSeconds', ' s'),
      ...MAIN.map((name) => againstFloor(`CPU time against the floor, ${name}`, name, 'rolloutCpuSeconds', 2)),
      ...onMain('Requests per object', 'requestsPerObject', '', 1.05),
      row('Markers per object, A', 'A', 'markerBytes', ' B'),
    ],
  },
  {
    title: 'A distant API server',
    rows: [
      row('First rollout with 20 ms added, A', 'A-delayed', 'rolloutSeconds', ' s'),
      againstFloor('That rollout against the floor', 'A-delayed', 'rolloutSeconds', 1.3),
    ],
  },
  {
    title: 'Changing and pruning',
    rows: [
      row('Changing every object, A', 'A', 'changeSeconds', ' s'),
      againstFloor('The change against the floor', 'A', 'changeSeconds', 1.3),
      row('CPU time of the change', 'A', 'changeCpuSeconds', ' s'),
      row('Requests per changed object', 'A', 'changeRequestsPerObject', '', 1.05),
      row('Pruning every object, A', 'A', 'pruneSeconds', ' s'),
      row('CPU time of the pruning', 'A', 'pruneCpuSeconds', ' s'),
      row('Requests per pruned object', 'A', 'pruneRequestsPerObject', '', 1.2),
    ],
  },
  {
    title: 'Offboarding 1,000 Namespaces',
    rows: [
      row('Ending all access', 'teams', 'revokeSeconds', ' s'),
      row('Deleting or retaining every Namespace', 'teams', 'offboardSeconds', ' s'),
      row('CPU time of the offboarding', 'teams', 'offboardCpuSeconds', ' s'),
      row('Requests per offboarded Namespace', 'teams', 'offboardRequests', ''),
      row('Peak memory while offboarding', 'teams', 'peakMiB', ' MiB', 150),
    ],
  },
  {
    title: 'Patching Namespaces from two configs',
    rows: [
      row('Patching every Namespace of C twice', 'C-patched', 'rolloutSeconds', ' s'),
      row('Requests per patch', 'C-patched', 'requestsPerObject', '', 1.05),
      row('Requests for patches at rest', 'C-patched', 'restRequests', '', 0),
      row('Requests for patches on restart', 'C-patched', 'restartRequests', '', 0),
      row('Peak memory with those patches', 'C-patched', 'peakMiB', ' MiB'),
    ],
  },
  {
    title: 'Protection and gates',
    rows: [
      row('First rollout with every object protected, A', 'A-protected', 'rolloutSeconds', ' s'),
      against('A', ratio, row('That rollout against the unprotected one', 'A-protected', 'rolloutSeconds', '×', 1.1)),
      row('Requests for other objects, against before', 'A-protected', 'otherRequestsSlowdown', '×', 1.05),
      row('Policies that protect 7,000 objects', 'A-protected', 'admissionPolicies', '', 1),
      row('Policies that gate 10,000 namespaces', 'C-gated', 'admissionPolicies', '', 2),
      row("A new namespace's first Pod among those, p99", 'C-gated', 'gateOpensMs', ' ms', 500),
    ],
  },
  {
    title: 'Waves',
    rows: [
      row('Changing every object in three waves, C', 'C-in-waves', 'changeSeconds', ' s'),
      against('C-at-once', ratio, row('That against changing them at once', 'C-in-waves', 'changeSeconds', '×', 1.15)),
      against('C-at-once', ratio, row('Peak memory against the same', 'C-in-waves', 'peakMiB', '×', 1.3)),
    ],
  },
  {
    title: 'Under load',
    rows: [
      row('Memory against rest, as 10,000 lookups are read again', 'C-lookups', 'memoryAgainstRest', '×', 1.3),
      row('Leases lost meanwhile', 'C-lookups', 'leasesLost', '', 0),
      row('Connections at a start over 1,000 configs', 'many-configs', 'peakConnections', '', 100),
      row('Received by 3 configs that patch 20 Namespaces', 'patched-by-3', 'receivedMB', ' MB'),
      row('Received by 30', 'patched-by-30', 'receivedMB', ' MB'),
      against('patched-by-3', ratio, row('30 against 3', 'patched-by-30', 'receivedMB', '×', 60)),
    ],
  },
  {
    title: 'Memory',
    rows: [
      ...onMain('Peak memory', 'peakMiB', ' MiB', [100, 100, 200]),
      row('Memory growth under churn, A', 'A-churn', 'churnMiB', '%', 5),
      row('Peak memory under churn, A', 'A-churn', 'peakMiB', ' MiB', 150),
      row('Peak memory, one Secret rendered', 'secret-alone', 'peakMiB', ' MiB'),
      against(
        'secret-alone',
        (crowded, alone) => (crowded / alone - 1) * 100,
        row('Added by 50,000 unrelated Secrets', 'secret-crowded', 'peakMiB', '%', 10),
      ),
      row('Peak memory, 10,000 of 50,000 Secrets as sources', 'secret-sources', 'peakMiB', ' MiB', 150),
      row('Requests after 100 unread edits of those', 'secret-sources', 'sourceEditRequests', '', 0),
    ],
  },
  {
    title: 'Response times',
    rows: [
      ...onMain('Repair at rest, p99', 'repairMs', ' ms', 25),
      ...onMain('Repair during the rollout, p99', 'rolloutRepairMs', ' ms', 1000),
      ...onMain('New namespace, p99', 'newNamespaceMs', ' ms', 250),
      ...onMain('Its requests about other namespaces', 'strayRequests', '', 0),
    ],
  },
  {
    title: 'Restarts and rest',
    rows: [
      ...onMain('Repairing again after a restart', 'restartSeconds', ' s', [undefined, 10, undefined]),
      againstFloor('That restart against the floor, C', 'C', 'restartSeconds', 3),
      ...onMain('Writes on restart', 'restartWrites', '', 0),
      ...onMain('Share of a core at rest', 'restCpuPercent', '%', 0.5),
      ...onMain('Writes at rest', 'restWrites', '', 0),
    ],
  },
  {
    title: 'Large objects',
    rows: [
      ...atBothSizes('Peak memory', 'D', 'peakMiB', ' MiB', { full: 200, growth: 10 }),
      ...atBothSizes('First rollout', 'D', 'rolloutSeconds', ' s'),
      ...atBothSizes('CPU time of the rollout', 'D', 'rolloutCpuSeconds', ' s', { growth: 10 }),
      ...atBothSizes('Rotation', 'D', 'changeSeconds', ' s'),
      ...atBothSizes('CPU time of the rotation', 'D', 'changeCpuSeconds', ' s', { growth: 10 }),
      row('Writes on restart, D', 'D', 'restartWrites', '', 0),
    ],
  },
  {
    title: 'A template that reads every Namespace',
    rows: [
      ...atBothSizes('CPU time of an unread edit', 'E', 'unreadEditCpuSeconds', ' s', { full: 0.1 }),
      ...atBothSizes('First rollout', 'E', 'rolloutSeconds', ' s'),
      // Ten times the renderings, each over ten times the namespaces.
      ...atBothSizes('CPU time of the rollout', 'E', 'rolloutCpuSeconds', ' s', { growth: 100 }),
      ...atBothSizes('Peak memory', 'E', 'peakMiB', ' MiB', { growth: 10 }),
    ],
  },
  {
    title: 'Beside configs in trouble',
    rows: [
      row('Repair, p99, F', 'F', 'repairMs', ' ms', 1000),
      row('Pruning a namespace, p99, F', 'F', 'pruneMs', ' ms', 1000),
      row('Peak memory, F', 'F', 'peakMiB', ' MiB'),
    ],
  },
  {
    title: 'Explaining and listing',
    rows: [
      row('nco explain for one namespace, C', 'C', 'explainSeconds', ' s', 2),
      row('Its requests', 'C', 'explainRequests', ''),
      against(
        'C-hundredth',
        (full, hundredth) => full - hundredth,
        row('More than among a hundredth of the namespaces', 'C', 'explainRequests', '', 0),
      ),
      row('nco get for all objects, C', 'C', 'getSeconds', ' s'),
      row('Its peak memory', 'C', 'getMiB', ' MiB', 150),
      row('nco report for all objects, C', 'C', 'reportSeconds', ' s'),
      row('For a hundredth of them', 'C-hundredth', 'reportSeconds', ' s'),
      row('Peak memory of nco report, C', 'C', 'reportMiB', ' MiB', 300),
      row('nco diff --base with one template edited, C', 'C', 'previewSeconds', ' s', 30),
      row('For a hundredth of the namespaces', 'C-hundredth', 'previewSeconds', ' s'),
      row('Peak memory of that preview, C', 'C', 'previewMiB', ' MiB', 500),
      row('nco diff --base with all ten templates edited, C', 'C', 'previewAllSeconds', ' s', 30),
      row('Peak memory with all ten, C', 'C', 'previewAllMiB', ' MiB', 500),
    ],
  },
  {
    title: 'Watches, probes and the Lease',
    rows: [
      row('Watches for one config', 'B-one-config', 'watches', ''),
      against('B-one-config', (sixty, one) => sixty - one, row('More watches for 60 configs', 'B', 'watches', '', 0)),
      // The kubelet's default timeout, and the time after which a leader stands down.
      ...onMain('Slowest probe', 'probeMs', ' ms', 1000),
      ...onMain('Longest gap between Lease renewals', 'leaseGapSeconds', ' s', 10),
    ],
  },
];

export const ROWS: readonly Row[] = SECTIONS.flatMap(({ rows }) => rows);
