import type { ControlPlane } from '../../test/support/control-plane.ts';
import { cpuSeconds } from '../machine.ts';
import { isWrite } from '../request-log.ts';
import type { Session } from '../session.ts';
import { tally } from './objects.ts';
import { takeUntouched, tamper } from './tamper.ts';

/** The parts tell one garbage collection or list from steady work. */
const REST_PARTS = 12;
const EDITS_WHILE_DOWN = 5;
const RESTART_PATIENCE_MS = 180_000;

export async function rest(session: Session, seconds: number): Promise<void> {
  const newRequests = session.requests.follow();
  const before = cpuSeconds(session.pid);
  const usedMs: number[] = [];
  while (usedMs.length < REST_PARTS) {
    const last = cpuSeconds(session.pid);
    await session.pause((seconds * 1000) / REST_PARTS);
    usedMs.push(Math.round((cpuSeconds(session.pid) - last) * 1000));
  }
  session.record('restCpuPercent', ((cpuSeconds(session.pid) - before) / seconds) * 100);
  const requests = newRequests();
  session.record('restWrites', requests.filter(isWrite).length);
  session.progress.note(`ms of CPU, part by part: ${usedMs.join(' ')}; requests: ${tally(requests)}`);
}

/** Everyone's, the API server's own included. Read twice, in case one is being renewed. */
export async function openWatches({ admin }: ControlPlane): Promise<number> {
  const read = async (): Promise<number> => {
    const metrics = await admin.request<string>('GET', '/metrics');
    const gauges = metrics.matchAll(/^apiserver_longrunning_requests\{.*verb="WATCH".*\} (\d+)$/gm);
    return [...gauges].reduce((sum, [, count]) => sum + Number(count), 0);
  };
  return Math.max(await read(), await read());
}

/** Twice: with nothing changed to count writes, then with edits made while it was down, to time their repair. */
export async function restart(session: Session): Promise<void> {
  await session.stop();
  const newRequests = session.requests.follow();
  await session.start();
  await session.settle();
  session.record('restartWrites', newRequests().filter(isWrite).length);
  if (session.untouched.length === 0) return;

  await session.stop();
  const paths = takeUntouched(session, EDITS_WHILE_DOWN);
  const edits = await Promise.all(paths.map((path) => tamper(session, path, RESTART_PATIENCE_MS)));
  const start = performance.now();
  await session.start();
  await Promise.all(edits.map(({ repaired }) => repaired));
  session.signal.throwIfAborted();
  session.record('restartSeconds', (performance.now() - start) / 1000);
  await session.settle();
}
