import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { pino } from 'pino';
import { version } from '../../../package.json';
import { escapeControls } from '../../api/text.ts';
import { Replica } from '../../controller/replica.ts';
import { Metrics } from '../../controller/report/metrics.ts';
import { MAX_TIMER_MS, systemClock } from '../../kube/clock.ts';
import { findClusterAccess } from '../../kube/kubeconfig.ts';
import { podIdentity } from '../../kube/lease.ts';
import { HttpTransport } from '../../kube/transport.ts';
import { Warnings } from '../../kube/warnings.ts';
import { DEFAULT_OPERATOR_NAMESPACE } from '../../select/scope.ts';
import { createEngines } from '../../template/engines.ts';
import { fitHeapToContainer, keepHeapSmall } from '../common/heap.ts';
import { listen, type Page } from './listen.ts';
import { type RunFlags, type RunSettings, readRunSettings } from './settings.ts';

export async function runCommand(flags: RunFlags, env: NodeJS.ProcessEnv): Promise<never> {
  fitHeapToContainer();
  keepHeapSmall();
  const settings = readRunSettings(flags, env);
  const access = findClusterAccess(flags.kubeconfig, env, flags.context);
  const log = pino({
    level: settings.logLevel,
    base: undefined,
    hooks: { streamWrite: escapeControls },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());

  // A context's namespace is wherever its user works, which is no place for the key.
  const namespace = flags.leaderElectionNamespace || (access.inPod && access.namespace) || DEFAULT_OPERATOR_NAMESPACE;
  const leaseNamespace = flags.leaderElectionNamespace || access.namespace || namespace;
  const metrics = new Metrics();
  const warnings = new Warnings((warning) => log.warn({ warning }, 'the API server warns'));
  const replica = new Replica({
    settings: { ...settings, namespace, scope: { ...settings.scope, operatorNamespace: namespace } },
    connect: () => new HttpTransport(access, warnings),
    clock: systemClock,
    userAgent: `nco/${version}`,
    stop: stop.signal,
    ...{ createEngines, log, metrics },
  });
  await serve(replica, metrics, settings);
  // Every timer of ours is unreferenced, so this keeps the process alive while the API server is away.
  setInterval(() => {}, MAX_TIMER_MS);
  log.info({ version, server: access.config.getCurrentCluster()?.server, ...settings.scope }, 'starting');
  await (settings.leaderElect
    ? replica.runElected(leaseNamespace, identityOf(env), settings.leaseTimes)
    : replica.runTerm());
  log.info('stopped');
  process.exit(0);
}

function identityOf({ POD_NAMESPACE, POD_NAME }: NodeJS.ProcessEnv): string {
  const uuid = randomUUID();
  return POD_NAMESPACE && POD_NAME ? podIdentity(POD_NAMESPACE, POD_NAME, uuid) : `${hostname()}_${uuid}`;
}

async function serve(replica: Replica, { registry }: Metrics, settings: RunSettings): Promise<void> {
  const { probeAddress, metricsAddress } = settings;
  const ready = (): Page => {
    const { problem } = replica;
    return { ok: problem === undefined, body: `${problem ?? 'ok'}\n` };
  };
  const probes = new Map([
    ['/healthz', (): Page => ({ ok: true, body: 'ok\n' })],
    ['/readyz', ready],
  ]);
  const scrape = async (): Promise<Page> => ({
    ok: true,
    body: await registry.metrics(),
    contentType: registry.contentType,
  });
  if (probeAddress) await listen(probeAddress, probes);
  if (metricsAddress) await listen(metricsAddress, new Map([['/metrics', scrape]]));
}
