import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import type { Client } from '../test/support/client.ts';
import type { Manifest } from '../test/support/manifests.ts';
import { repoPath } from '../test/support/repo.ts';
import { namespaceConfigs } from './configs.ts';
import { installKyverno, KYVERNO_ENV, kyvernoFlags, kyvernoPolicies } from './kyverno.ts';
import type { Options } from './options.ts';
import type { SubjectName } from './results.ts';
import type { Workload, WorkloadName } from './workloads.ts';

export interface Subject {
  /** Takes a free port. The kubeconfig is added to it. */
  command(port: number): readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** It neither repairs nor answers probes. */
  readonly onlyCreates?: boolean;
  install?(admin: Client): Promise<void>;
  /** Creating these starts the rollout. */
  configs(workload: Workload): Manifest[];
  /** The process runs in this file's folder, so profiles land there too. */
  readonly logFile: string;
  readonly capMinutes: number;
  readonly capGiB: number;
}

const NO_METRICS = '--metrics-bind-address=0';

export function subjectOf(name: SubjectName, workload: WorkloadName, options: Options): Subject {
  const folder = options.out.replace(/(\.json)?$/, '-logs');
  mkdirSync(folder, { recursive: true });
  const logFile = join(folder, `${name}-${workload}.log`);
  const ownCaps = { capMinutes: options.minutes, capGiB: 8 };
  const peerCaps = { capMinutes: options.peerMinutes, capGiB: options.peerGib };
  const probed = (...command: string[]): Pick<Subject, 'command' | 'configs' | 'logFile'> => ({
    command: (port) => [...command, `--health-probe-bind-address=127.0.0.1:${port}`],
    configs: namespaceConfigs,
    logFile,
  });
  switch (name) {
    case 'nco':
    case 'baseline': {
      const command = (name === 'baseline' && options.baseline) || options.command;
      const flags = [NO_METRICS, '--leader-elect', '--leader-election-namespace=default', ...options.ncoFlag];
      return { ...probed(options.node, ...options.nodeFlag, command, 'run', ...flags), ...ownCaps };
    }
    case 'floor': {
      // Bundled, so that no TypeScript loader counts towards its memory.
      const outfile = join(folder, 'floor.mjs');
      buildSync({ entryPoints: [repoPath('bench/floor.ts')], outfile, bundle: true, platform: 'node', format: 'esm' });
      return { ...probed(options.node, outfile, `--workload=${workload}`, `--scale=${options.scale}`), ...ownCaps };
    }
    case 'peer':
      // Without election: outside a pod, upstream cannot tell in which namespace to hold it.
      return { ...probed(options.peer ?? '', NO_METRICS), ...peerCaps };
    case 'kyverno':
      return {
        command: (port) => [options.kyverno ?? '', ...kyvernoFlags(port)],
        env: KYVERNO_ENV,
        onlyCreates: true,
        install: (admin) => installKyverno(admin, options.kyvernoCrds ?? ''),
        configs: kyvernoPolicies,
        logFile,
        ...peerCaps,
      };
  }
}
