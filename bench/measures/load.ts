import { readFileSync } from 'node:fs';
import type { DelayProxy } from '../delay-proxy.ts';
import { memoryMiB } from '../machine.ts';
import { isCreation, isWrite, type Request } from '../request-log.ts';
import type { Session } from '../session.ts';
import { inParallel } from '../wire.ts';
import { objectCount } from '../workloads.ts';

/** Long enough for a start over all lookups to have ended before the first resync. */
const SYNC_PERIOD_SECONDS = 60;

/** Each source has a lookup of its own. All are read again at a resync, and again when the API server restarts. */
export async function lookups(session: Session): Promise<void> {
  const { plane, subject, workload } = session;
  await session.start();
  const made = awaitRequests(session, isCreated);
  await createConfigs(session);
  await made;
  await session.stop();
  await session.start({ SYNC_PERIOD_SECONDS: String(SYNC_PERIOD_SECONDS) });
  await session.settle();

  const atRest = memoryMiB(session.pid, 'VmRSS');
  let peak = atRest;
  const sample = (): void => {
    peak = Math.max(peak, memoryMiB(session.pid, 'VmRSS'));
  };
  const isLookup = ({ verb, resource }: Request): boolean => verb === 'get' && resource === 'limitranges';
  await awaitRequests(session, isLookup, sample);
  await Promise.all([awaitRequests(session, isLookup, sample), plane.restartApiServer()]);
  session.record('memoryAgainstRest', peak / atRest);
  session.record('leasesLost', readFileSync(subject.logFile, 'utf8').split('lost the Lease').length - 1);
  session.progress.note(`${workload.namespaces} lookups: ${atRest.toFixed(0)} MiB at rest, ${peak.toFixed(0)} at most`);
}

/** Starts over configs that no operator has seen yet. */
export async function manyConfigs(session: Session, proxy: DelayProxy): Promise<void> {
  await createConfigs(session);
  await Promise.all([awaitRequests(session, isCreated), session.start()]);
  await session.settle();
  session.record('peakConnections', proxy.traffic.peakConnections);
}

/** Every config patches the same few Namespaces. */
export async function patchTraffic(session: Session, proxy: DelayProxy): Promise<void> {
  await session.start();
  await session.settle();
  const before = proxy.traffic.bytesReceived;
  const isPatch = (request: Request): boolean =>
    isWrite(request) && request.resource === 'namespaces' && request.verb === 'patch' && request.code < 300;
  await Promise.all([awaitRequests(session, isPatch), createConfigs(session)]);
  await session.settle();
  session.record('receivedMB', (proxy.traffic.bytesReceived - before) / 1e6);
}

function isCreated(request: Request): boolean {
  return isCreation(request) && request.resource === 'configmaps';
}

function createConfigs({ plane, subject, workload }: Session): Promise<void> {
  return inParallel(subject.configs(workload).values(), (config) => plane.admin.create(config));
}

/** Waits for one such request for each of the workload's objects. */
async function awaitRequests(
  session: Session,
  counts: (request: Request) => boolean,
  meanwhile?: () => void,
): Promise<void> {
  const total = objectCount(session.workload);
  const newRequests = session.requests.follow();
  for (let seen = 0; seen < total; ) {
    await session.pause(100);
    meanwhile?.();
    seen += newRequests().filter(counts).length;
    session.progress.show(`${seen} of ${total} requests`);
  }
}
