import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const MIB = 2 ** 20;
/** The rest is for Node itself, its buffers and its threads. */
const HEAP_SHARE = 0.8;
const OWN_CEILING = /--max[-_](old[-_]space|heap)[-_]size/;

/** The heap's ceiling in MiB that suits the container's limit, if it is higher than the one that Node chose. */
export function higherCeiling(limitBytes: number, ceilingBytes: number, flags: string): number | undefined {
  // Without a limit, Node reports zero or the largest 64-bit number.
  const isLimited = limitBytes > 0 && limitBytes <= Number.MAX_SAFE_INTEGER;
  const suitable = limitBytes * HEAP_SHARE;
  return isLimited && suitable > ceilingBytes && !OWN_CEILING.test(flags) ? Math.floor(suitable / MIB) : undefined;
}

/**
 * Node gives the heap only half of a container's limit, and that cannot change once it runs. So the process replaces
 * itself with one that has a higher ceiling, and keeps its PID. Node can do that from 22.15 on.
 */
export function fitHeapToContainer(): void {
  const { execPath, execArgv, argv, env } = process;
  const { execve } = process as { execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never };
  const flags = [...execArgv, env.NODE_OPTIONS].join(' ');
  const ceiling = higherCeiling(process.constrainedMemory() ?? 0, getHeapStatistics().heap_size_limit, flags);
  if (ceiling) execve?.(execPath, [execPath, `--max-old-space-size=${ceiling}`, ...execArgv, ...argv.slice(1)], env);
}

/** For a command that holds a whole cluster for a short time. It costs less time than `keepHeapSmall`. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--heap-growing-percent=40');
}

/**
 * Left alone, V8 sizes the heap for the machine, and lets it grow to four times what is live. These are read
 * each time that they matter, so they work from within the process, however it was started.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=30');
  // The optimising compiler's threads keep the memory of their largest job.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=200');
}
