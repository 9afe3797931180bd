import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';

// Each line lists the live children. The pipe closes however this process ends, kill -9 included.
const WATCHDOG = 'while read -r line; do pids=$line; done; [ -z "$pids" ] || { kill -9 $pids; sleep 1; }; rm -rf "$1"';

/** Starts processes that cannot outlive this one, and removes their directory after them. */
export class Supervisor {
  readonly #children = new Set<ChildProcess>();
  readonly #watchdog: ChildProcess;

  constructor(directory: string) {
    this.#watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'watchdog', directory], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
  }

  /** Detached, so that Ctrl-C reaches only this process. */
  spawn(command: string, args: readonly string[], options: SpawnOptions): ChildProcess {
    if (this.#watchdog.stdin?.writableEnded) throw new Error(`cannot start ${command}: already stopped`);
    const child = spawn(command, args, { ...options, detached: true });
    if (child.pid === undefined) return child;
    this.#children.add(child);
    this.#announce();
    return child.once('exit', () => {
      this.#children.delete(child);
      this.#announce();
    });
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#children].map((child) => endProcess(child, 'SIGKILL')));
    this.#watchdog.stdin?.end();
    if (isRunning(this.#watchdog)) await once(this.#watchdog, 'exit');
  }

  #announce(): void {
    this.#watchdog.stdin?.write(`${[...this.#children].map((child) => child.pid).join(' ')}\n`);
  }
}

export function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

export async function endProcess(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (isRunning(child) && child.kill(signal)) await once(child, 'exit');
}
