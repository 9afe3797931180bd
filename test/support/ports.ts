import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

// Below the range from which the kernel hands out ports, so that no client socket takes one meanwhile.
const FIRST_PORT = 20_000;
const PORTS = 5_000;

export interface ReservedPort {
  readonly port: number;
  release(): void;
}

/** A free loopback port that stays ours while its server restarts: listening on its twin is the lock. */
export async function reservePort(): Promise<ReservedPort> {
  for (let tries = 0; tries < 100; tries++) {
    const port = FIRST_PORT + randomInt(PORTS);
    const lock = await listen(port + PORTS);
    const probe = lock && (await listen(port));
    if (lock && probe) {
      await new Promise((resolve) => probe.close(resolve));
      lock.unref();
      return { port, release: () => void lock.close() };
    }
    lock?.close();
  }
  throw new Error(`no free port on 127.0.0.1 from ${FIRST_PORT} to ${FIRST_PORT + 2 * PORTS}`);
}

function listen(port: number): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(undefined));
    server.listen(port, '127.0.0.1', () => resolve(server));
  });
}
