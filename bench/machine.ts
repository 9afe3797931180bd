import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';

const TICKS_PER_SECOND = 100;

export function describeMachine(node: string, kubernetes: string): string {
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}, Node ${execFileSync(node, ['--version'], { encoding: 'utf8' }).trim()}, Kubernetes ${kubernetes}`;
}

/** The CPU time of everything but this process and its children, which count once they have ended. */
export function othersCpuSeconds(): number {
  const busyMs = cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  return busyMs / 1000 - cpuSeconds(process.pid, true);
}

/** Zero once the process has exited. */
export function memoryMiB(pid: number, field: 'VmHWM' | 'VmRSS'): number {
  const line = new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return Number(line?.[1] ?? 0) / 1024;
}

export function cpuSeconds(pid: number, withEndedChildren = false): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const ticks = fields.slice(11, withEndedChildren ? 15 : 13).reduce((sum, field) => sum + Number(field), 0);
  return ticks / TICKS_PER_SECOND;
}
