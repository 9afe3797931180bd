import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { isWork } from '../request-log.ts';
import type { Session } from '../session.ts';
import { objectCount, tenantOf } from '../workloads.ts';

const EXPLAINED = 5;
/** Read from within, since the figure is gone once the process is. */
const PRINT_STATUS = `import { readFileSync, writeSync } from 'node:fs';
process.on('exit', () => writeSync(2, readFileSync('/proc/self/status')));`;

interface Run {
  readonly seconds: number;
  readonly peakMiB: number;
}

/** `nco explain`, `nco get` and `nco report`, beside the operator at rest. */
export async function commands(session: Session, command: string): Promise<void> {
  const { workload } = session;
  await session.settle();
  for (let i = 0; i < EXPLAINED; i++) {
    const { namespace } = tenantOf(Math.floor((i * workload.namespaces) / EXPLAINED));
    const newRequests = session.requests.follow();
    const { seconds } = await run(session, [command, 'explain', `ns/${namespace}`], workload.configs.flat().length);
    // The server logs a request after its answer.
    await session.pause(250);
    session.record('explainSeconds', seconds);
    session.record('explainRequests', newRequests().filter(isWork).length);
  }
  const { seconds, peakMiB } = await run(session, [command, 'get'], objectCount(workload));
  session.record('getSeconds', seconds);
  session.record('getMiB', peakMiB);
  // Each source has a line too.
  const report = await run(session, [command, 'report'], objectCount(workload) + workload.namespaces);
  session.record('reportSeconds', report.seconds);
  session.record('reportMiB', report.peakMiB);
}

async function run({ plane }: Session, args: readonly string[], objects: number): Promise<Run> {
  const preload = `--import=data:text/javascript,${encodeURIComponent(PRINT_STATUS)}`;
  const kubeconfig = `--kubeconfig=${plane.kubeconfig({ user: 'operator' })}`;
  const start = performance.now();
  const child = plane.supervisor.spawn(process.execPath, [preload, ...args, kubeconfig], {
    env: {},
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let [inSync, errors] = [0, ''];
  createInterface(child.stdout as Readable).on('line', (line) => {
    if (line.endsWith(' InSync')) inSync++;
  });
  child.stderr?.on('data', (text) => {
    errors += text;
  });
  const [code] = await once(child, 'close');
  const seconds = (performance.now() - start) / 1000;
  if (code !== 0) throw new Error(`nco ${args[1]} exited with ${code}: ${errors.split('\n')[0]}`);
  if (inSync < objects) throw new Error(`nco ${args[1]} showed ${inSync} of ${objects} objects in sync`);
  return { seconds, peakMiB: Number(/^VmHWM:\s*(\d+)/m.exec(errors)?.[1]) / 1024 };
}
