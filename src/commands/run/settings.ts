import type { Level } from 'pino';
import { parseBoolean } from '../../api/boolean.ts';
import { InputError } from '../../api/errors.ts';
import type { PruneDefaults } from '../../enforce/policy.ts';
import { MAX_TIMER_MS } from '../../kube/clock.ts';
import type { LeaseTimes } from '../../kube/lease.ts';
import { type Scope, scopeFromEnvironment } from '../../select/scope.ts';
import { type PruneFlags, readPruneDefaults } from '../common/prune-flags.ts';
import { type LeaseFlags, readLeaseTimes } from './lease-times.ts';

export interface RunFlags extends PruneFlags, LeaseFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly metricsBindAddress: string;
  readonly healthProbeBindAddress: string;
  readonly leaderElect: boolean | string;
  readonly leaderElectionNamespace?: string;
  readonly zapLogLevel: string;
  readonly concurrency: string;
}

export interface Address {
  readonly host: string | undefined;
  readonly port: number;
}

export interface RunSettings {
  readonly metricsAddress: Address | undefined;
  readonly probeAddress: Address | undefined;
  readonly leaderElect: boolean;
  readonly leaseTimes: LeaseTimes;
  readonly logLevel: Level;
  readonly concurrency: number;
  readonly syncPeriodMs: number;
  readonly scope: Scope;
  readonly pruneDefaults: PruneDefaults;
}

const DEFAULT_SYNC_PERIOD_SECONDS = '36000';

export function readRunSettings(flags: RunFlags, env: NodeJS.ProcessEnv): RunSettings {
  const syncPeriod = positiveInteger(
    'SYNC_PERIOD_SECONDS',
    env.SYNC_PERIOD_SECONDS?.trim() || DEFAULT_SYNC_PERIOD_SECONDS,
  );
  return {
    metricsAddress: address('--metrics-bind-address', flags.metricsBindAddress),
    probeAddress: address('--health-probe-bind-address', flags.healthProbeBindAddress),
    leaderElect: parseBoolean('--leader-elect', String(flags.leaderElect)),
    leaseTimes: readLeaseTimes(flags),
    logLevel: level(flags.zapLogLevel),
    concurrency: positiveInteger('--concurrency', flags.concurrency),
    syncPeriodMs: Math.min(syncPeriod * 1000, MAX_TIMER_MS),
    scope: scopeFromEnvironment(env),
    pruneDefaults: readPruneDefaults(flags),
  };
}

function address(flag: string, text: string): Address | undefined {
  if (text === '0' || text === '') return undefined;
  const [, bracketed, host, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new InputError(`${flag} must be like :8080 or 127.0.0.1:8080, or 0; not "${text}"`);
  return { host: bracketed ?? (host || undefined), port: Number(port) };
}

function level(text: string): Level {
  const name = text.toLowerCase();
  if (name === 'debug' || name === 'info' || name === 'warn' || name === 'error') return name;
  if (name === 'panic') return 'fatal';
  if (/^\d+$/.test(name)) return Number(name) > 0 ? 'debug' : 'info';
  throw new InputError(`--zap-log-level must be debug, info, warn, error or a number, not "${text}"`);
}

function positiveInteger(name: string, text: string): number {
  if (!/^0*[1-9]\d*$/.test(text)) throw new InputError(`${name} must be a whole number above 0, not "${text}"`);
  return Number(text);
}
