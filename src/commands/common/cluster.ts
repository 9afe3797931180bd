import { setMaxListeners } from 'node:events';
import { version } from '../../../package.json';
import { InputError, messageOf } from '../../api/errors.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import { Client } from '../../kube/client.ts';
import { systemClock } from '../../kube/clock.ts';
import { Discovery } from '../../kube/discovery.ts';
import { ApiError, hasCode } from '../../kube/errors.ts';
import { findClusterAccess } from '../../kube/kubeconfig.ts';
import { HttpTransport } from '../../kube/transport.ts';
import { Warnings } from '../../kube/warnings.ts';
import { refuseRealWrites } from '../dry-run/recording-writer.ts';
import type { ClusterFlags } from './flags.ts';
import { printError } from './print.ts';

export interface Cluster {
  readonly client: Client;
  readonly kinds: Discovery;
  /** Where a target is looked for: the flag's namespace, else the context's, else `default`. */
  readonly namespace: string;
  /** Aborted when the command is done. */
  readonly signal: AbortSignal;
}

export interface Purpose {
  /** Goes into the User-Agent, and so into the audit log. */
  readonly command: string;
  /** Without this, the client refuses every write but a dry run. */
  readonly writes?: boolean;
  /** The user chose no kind, so a warning that one is deprecated is not for them. */
  readonly readsEveryKind?: boolean;
}

/** Connects for as long as the action takes. A request that fails in it ends the command with one sentence. */
export async function withCluster<T>(
  flags: ClusterFlags,
  { command, writes, readsEveryKind }: Purpose,
  action: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const access = findClusterAccess(flags.kubeconfig, process.env, flags.context);
  const warnings = new Warnings((warning) => {
    if (readsEveryKind && warning.includes(' is deprecated')) return;
    printError(`warning: the API server warns: ${warning}\n`);
  });
  const transport = new HttpTransport(access, warnings);
  const stop = new AbortController();
  const { signal } = stop;
  setMaxListeners(0, signal);
  const userAgent = `nco-${command}/${version}`;
  const client = Client.over(transport, {
    ...{ userAgent, signal, clock: systemClock },
    ...(!writes && { checkWrite: refuseRealWrites }),
  });
  const namespace = flags.namespace || access.namespace || 'default';
  // The clock's timers are unreferenced, and may be all that the action waits for.
  const alive = setInterval(() => {}, 60_000);
  try {
    return await action({ client, kinds: new Discovery(client), namespace, signal });
  } catch (error) {
    throw plainly(error, access.config.getCurrentCluster()?.server);
  } finally {
    clearInterval(alive);
    stop.abort();
    transport.close();
  }
}

/** Turns a failed request into an error of one sentence. A programming error is passed on with its stack trace. */
function plainly(error: unknown, server: string | undefined): unknown {
  const options = { cause: error };
  if (hasCode(error, 401)) return new InputError(`the cluster at ${server} does not accept your credentials`, options);
  if (error instanceof ApiError) return new InputError(outcomeOfError(error).message, options);
  if (!(error instanceof Error) || error instanceof InputError) return error;
  const isDefect = error.constructor !== Error && !(error instanceof AggregateError);
  const cause = error instanceof AggregateError ? error.errors[0] : error;
  return isDefect ? error : new InputError(`cannot talk to the cluster at ${server}: ${messageOf(cause)}`, options);
}
