import { isWork } from '../request-log.ts';
import type { Session } from '../session.ts';
import { objectCount, tenantOf } from '../workloads.ts';
import { type Run, timeCommand } from './command.ts';
import { previews } from './preview.ts';

const EXPLAINED = 5;

/** `nco explain`, `nco get`, `nco report` and `nco diff --base`, beside the operator at rest. */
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
  await previews(session, command);
}

async function run(session: Session, args: readonly string[], objects: number): Promise<Run> {
  const kubeconfig = `--kubeconfig=${session.plane.kubeconfig({ user: 'operator' })}`;
  let inSync = 0;
  const measured = await timeCommand(session, [...args, kubeconfig], 0, (line) => {
    if (line.endsWith(' InSync')) inSync++;
  });
  if (inSync < objects) throw new Error(`nco ${args[1]} showed ${inSync} of ${objects} objects in sync`);
  return measured;
}
