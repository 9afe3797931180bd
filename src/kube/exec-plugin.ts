import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { messageOf } from '../api/errors.ts';
import { checkPluginPolicy, pathOfPlugin } from './kuberc.ts';

/** A kubeconfig's `exec`. */
export interface ExecConfig {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
  readonly interactiveMode?: string;
}

export interface ExecCredential {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

/** Long enough to log in with a browser. */
const PATIENCE_MS = 5 * 60_000;

/** A program that prints credentials. KubeConfig's own support hides its prompts, and never forgets a refused token. */
export class ExecPlugin {
  readonly #config: ExecConfig;
  readonly #clusterInfo: () => object;
  readonly #env: NodeJS.ProcessEnv;
  #known: ExecCredential | undefined;
  #running: Promise<ExecCredential> | undefined;

  constructor(config: ExecConfig, clusterInfo: () => object, env: NodeJS.ProcessEnv) {
    checkPluginPolicy(config.command, env);
    this.#config = config;
    this.#clusterInfo = clusterInfo;
    this.#env = env;
  }

  /** Runs it only when the last credential has expired or was refused, and once for all who wait. */
  async credential(): Promise<ExecCredential> {
    const hasExpired = Date.parse(this.#known?.expirationTimestamp ?? '') <= Date.now();
    if (this.#known && !hasExpired) return this.#known;
    this.#running ??= this.#refresh().finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  }

  /** Drops the credential that the server refused, unless a newer one has replaced it already. */
  forget(refused: ExecCredential | undefined): void {
    if (this.#known === refused) this.#known = undefined;
  }

  async #refresh(): Promise<ExecCredential> {
    const { command, installHint } = this.#config;
    try {
      this.#known = credentialIn(await this.#run());
      return this.#known;
    } catch (error) {
      throw new Error(`the credential plugin ${command} failed: ${problemOf(error, installHint)}`, { cause: error });
    }
  }

  async #run(): Promise<string> {
    const { apiVersion, command, args, env, interactiveMode, provideClusterInfo } = this.#config;
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal on standard input');
    const spec = { interactive, ...(provideClusterInfo && { cluster: this.#clusterInfo() }) };
    // The plugin is found on the user's PATH. A PATH that the kubeconfig sets must not swap the plugin that the policy
    // allowed.
    const child = spawn(pathOfPlugin(command, this.#env), args ?? [], {
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      env: {
        ...this.#env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
      },
      ...(!interactive && { signal: AbortSignal.timeout(PATIENCE_MS) }),
    });
    const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    if (code !== 0) throw new Error(signal ? `it was ended by ${signal}` : `it exited with ${code}`);
    return output;
  }
}

function problemOf(error: unknown, installHint = ''): string {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT' && syscall?.startsWith('spawn')) return `it is not installed. ${installHint}`.trim();
  return code === 'ABORT_ERR' ? `it gave no answer in ${PATIENCE_MS / 60_000} minutes` : messageOf(error);
}

function credentialIn(output: string): ExecCredential {
  let status: ExecCredential | undefined;
  try {
    status = JSON.parse(output).status;
  } catch {
    // The parser's message would quote a token.
    throw new Error('what it printed is not JSON');
  }
  if (!status?.token && !(status?.clientCertificateData && status.clientKeyData)) {
    throw new Error('it printed neither a token nor a certificate with its key');
  }
  return status;
}
