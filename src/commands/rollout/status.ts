import { parseBoolean } from '../../api/boolean.ts';
import { InputError } from '../../api/errors.ts';
import type { Config } from '../../api/spec.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { sleep } from '../../kube/clock.ts';
import { configResource } from '../../kube/resource.ts';
import { withCluster } from '../common/cluster.ts';
import { milliseconds } from '../common/duration.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { say } from '../common/print.ts';
import { resolveConfig } from '../common/targets.ts';
import { printable, showProgress } from '../common/terminal.ts';
import { failureTable, progressBar, waveTable } from './text.ts';

export interface RolloutStatusOptions extends ClusterFlags {
  readonly config: string;
  readonly watch: boolean | string;
  readonly timeout?: string | undefined;
}

/** What one reading of the config comes to. With an exit code, there is nothing more to wait for. */
interface Sighting {
  readonly line: string;
  readonly code?: 0 | 1;
}

/** The operator writes a status once a second at most. */
const POLL_MS = 500;

/** Gives the exit code: 1 for a halt, an invalid config, or the timeout. */
export function rolloutStatusCommand(options: RolloutStatusOptions): Promise<number> {
  const follows = parseBoolean('--watch', String(options.watch));
  const timeoutMs =
    options.timeout === undefined ? Number.POSITIVE_INFINITY : milliseconds('--timeout', options.timeout);
  return withCluster(options, { command: 'rollout' }, async (cluster) => {
    const { client, signal } = cluster;
    const deadline = client.clock.elapsed() + timeoutMs;
    let config = await resolveConfig(cluster, options.config);
    const key = nameOfConfig(config);
    for (let shown = ''; ; ) {
      const { line, code } = sight(config);
      const isLate = client.clock.elapsed() >= deadline;
      if (code !== undefined || isLate || !follows) {
        const last = code === undefined && isLate ? `timed out; ${line}` : line;
        showProgress('');
        await say([...detailsOf(config), `${key}: ${printable(last)}`]);
        return code ?? Number(isLate);
      }
      if (process.stderr.isTTY && config.status?.rollout) showProgress(`${progressBar(config.status.rollout)} ${line}`);
      else if (line !== shown) await say([`${key}: ${printable(line)}`]);
      shown = line;
      await sleep(client.clock, POLL_MS, signal);
      const next = await client.get({ resource: configResource(config.kind), name: config.metadata.name });
      if (!next) throw new InputError(`${key} has been deleted`);
      config = next as Config;
    }
  });
}

function sight(config: Config): Sighting {
  const { metadata, spec, status } = config;
  if (!spec?.rollout)
    throw new InputError(`${nameOfConfig(config)} has no spec.rollout, so its edits reach every source at once`);
  const holds = (type: string): boolean =>
    !!status?.conditions?.some((each) => each.type === type && each.status === 'True');
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  if (!ready || status?.observedGeneration !== metadata.generation)
    return { line: 'waiting for the operator to see the latest change' };
  if (ready.reason === 'InvalidConfig') return { line: `the config is invalid: ${ready.message}`, code: 1 };
  const { phase, revision, message = '' } = status?.rollout ?? {};
  if (phase === 'Halted') return { line: message, code: 1 };
  if (phase !== 'Complete') return { line: ready.reason === 'Progressing' ? message : ready.message };
  // A first revision, and a revert, are complete at once, but their objects take a while.
  if (holds('Reconciling')) return { line: ready.message };
  const trouble = holds('Ready') ? '' : `, but the config is not Ready: ${ready.message}`;
  return { line: `every source has revision ${revision}${trouble}`, code: 0 };
}

function detailsOf({ status }: Config): string[] {
  const tables = status?.rollout ? [waveTable(status.rollout), failureTable(status.rollout)] : [];
  return tables.flatMap((lines) => (lines.length > 0 ? [...lines, ''] : []));
}
