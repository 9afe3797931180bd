import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { Session } from '../session.ts';

/** Read from within, since the figure is gone once the process is. */
const PRINT_STATUS = `import { readFileSync, writeSync } from 'node:fs';
process.on('exit', () => writeSync(2, readFileSync('/proc/self/status')));`;

export interface Run {
  readonly seconds: number;
  readonly peakMiB: number;
}

/** Runs a command of nco to its end, which must be with this exit code. */
export async function timeCommand(
  { plane }: Session,
  args: readonly string[],
  expectedCode: number,
  onLine: (line: string) => void,
): Promise<Run> {
  const preload = `--import=data:text/javascript,${encodeURIComponent(PRINT_STATUS)}`;
  const start = performance.now();
  const child = plane.supervisor.spawn(process.execPath, [preload, ...args], {
    env: {},
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let errors = '';
  createInterface(child.stdout as Readable).on('line', onLine);
  child.stderr?.on('data', (text) => {
    errors += text;
  });
  const [code] = await once(child, 'close');
  const seconds = (performance.now() - start) / 1000;
  if (code !== expectedCode) throw new Error(`nco ${args[1]} exited with ${code}: ${errors.split('\n')[0]}`);
  return { seconds, peakMiB: Number(/^VmHWM:\s*(\d+)/m.exec(errors)?.[1]) / 1024 };
}
