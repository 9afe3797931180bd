import { readFileSync } from 'node:fs';
import http, { type ClientRequest, type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { Readable } from 'node:stream';
import { checkServerIdentity, createSecureContext, type PeerCertificate } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import type { ExecCredential } from './exec-plugin.ts';
import type { ClusterAccess } from './kubeconfig.ts';
import type { Warnings } from './warnings.ts';

/** Hides the secret values that a text may quote. */
export type Mask = (text: string) => string;

export interface HttpRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string | undefined;
  /** The longest silence to put up with, before or within the response. */
  readonly silenceMs: number;
  readonly signal?: AbortSignal | undefined;
  /** For the server's warnings. */
  readonly mask?: Mask | undefined;
}

export interface HttpResponse {
  readonly code: number;
  readonly headers: IncomingHttpHeaders;
  /** Throws if the connection breaks or falls silent. */
  readonly body: AsyncIterable<string>;
}

/** The way to the API server. It sends each request at most once. */
export interface Transport {
  send(request: HttpRequest): Promise<HttpResponse>;
  /** After a 401. */
  forgetCredentials(): void;
  /** Ends every request under way, and refuses new ones. */
  close(): void;
}

/** What all requests share, until credentials are read again. */
interface Shared {
  readonly options: RequestOptions;
  readonly credential: ExecCredential | undefined;
}

const CREDENTIALS_MAX_AGE_MS = 1000;

/** Pooled HTTP to the API server, with KubeConfig's credentials. KubeConfig's own agent never reuses a connection. */
export class HttpTransport implements Transport {
  readonly #access: ClusterAccess;
  readonly #warnings: Warnings;
  readonly #server: URL;
  readonly #open = new Set<ClientRequest>();
  #pool: { agent: http.Agent; tlsIdentity: string } | undefined;
  #shared: Promise<Shared> | undefined;
  #sharedReadAt = 0;
  #closed = false;

  constructor(access: ClusterAccess, warnings: Warnings) {
    this.#warnings = warnings;
    this.#access = access;
    this.#server = new URL(access.config.getCurrentCluster()?.server ?? '');
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    const { options: base, credential } = await unlessAborted(this.#currentShared(), request.signal);
    if (this.#closed) throw new Error('the connection to the API server was closed');
    // A request for another user must not get the groups of the kubeconfig's.
    const impersonation = request.headers['Impersonate-User'] === undefined && this.#access.impersonation;
    const options: RequestOptions = {
      method: request.method,
      timeout: request.silenceMs,
      signal: request.signal,
      ...base,
      path: base.path + request.path,
      headers: Object.assign({}, base.headers, impersonation, request.headers),
    };
    return new Promise((resolve, reject) => {
      const outgoing = (this.#server.protocol === 'http:' ? http : https).request(options, (response) => {
        if (response.statusCode === 401) this.#access.plugin?.forget(credential);
        if (response.headers.warning) this.#warnings.note(request, response.headers.warning);
        resolve({ code: response.statusCode ?? 0, headers: response.headers, body: response.setEncoding('utf8') });
      });
      this.#open.add(outgoing);
      outgoing.on('close', () => this.#open.delete(outgoing));
      outgoing.on('error', reject);
      outgoing.on('timeout', () => {
        // Whatever made this connection fall silent has probably broken the idle ones too.
        this.#dropIdleConnections();
        outgoing.destroy(new Error(`the API server was silent for ${request.silenceMs / 1000} s`));
      });
      // With a string, Node would encode the headers as UTF-8 too.
      outgoing.end(request.body && Buffer.from(request.body));
    });
  }

  forgetCredentials(): void {
    this.#shared = undefined;
  }

  close(): void {
    this.#closed = true;
    for (const outgoing of this.#open) outgoing.destroy();
    this.#pool?.agent.destroy();
  }

  #dropIdleConnections(): void {
    for (const socket of Object.values(this.#pool?.agent.freeSockets ?? {}).flat()) socket?.destroy();
  }

  #currentShared(): Promise<Shared> {
    if (!this.#shared || performance.now() - this.#sharedReadAt > CREDENTIALS_MAX_AGE_MS) {
      this.#sharedReadAt = performance.now();
      this.#shared = this.#readShared();
    }
    return this.#shared;
  }

  async #readShared(): Promise<Shared> {
    const { config, tokenFile, plugin } = this.#access;
    const credential = await plugin?.credential();
    const headers: OutgoingHttpHeaders = credential?.token ? { Authorization: `Bearer ${credential.token}` } : {};
    const given: RequestOptions = { headers, cert: credential?.clientCertificateData, key: credential?.clientKeyData };
    await config.applyToHTTPSOptions(given);
    // Read synchronously, since in Node's thread pool the Lease's renewal would wait behind whatever else runs there.
    if (tokenFile) headers.Authorization = `Bearer ${readFileSync(tokenFile, 'utf8').trim()}`;

    const tlsIdentity = `${given.ca}${given.cert}`;
    if (this.#pool?.tlsIdentity !== tlsIdentity) {
      this.#dropIdleConnections();
      this.#pool = { agent: this.#pooledAgent(given), tlsIdentity };
    }
    const { hostname: bare, port } = urlToHttpOptions(this.#server);
    // An HTTP proxy is asked for `hostname:port` as it stands, so an IPv6 address keeps its brackets.
    const hostname = config.getCurrentCluster()?.proxyUrl?.startsWith('http') ? this.#server.hostname : bare;
    const path = this.#server.pathname.replace(/\/$/, '');
    return { options: { hostname, port, path, headers, auth: given.auth, agent: this.#pool.agent }, credential };
  }

  #pooledAgent({ agent, ca, cert, key, rejectUnauthorized = true, servername }: RequestOptions): http.Agent {
    if (this.#server.protocol === 'http:' || this.#access.config.getCurrentCluster()?.proxyUrl) {
      // Through a SOCKS proxy, a server that has only an address would be checked against the name localhost.
      const name = servername || (urlToHttpOptions(this.#server).hostname ?? '');
      const check = (_: string, certificate: PeerCertificate): Error | undefined =>
        checkServerIdentity(name, certificate);
      const options = { ...(agent as https.Agent).options, checkServerIdentity: check };
      return Object.assign(agent as http.Agent, { keepAlive: true, options });
    }
    const secureContext = createSecureContext({ ca, cert, key });
    return new https.Agent({ keepAlive: true, secureContext, rejectUnauthorized, ...(servername && { servername }) });
  }
}

export async function readText({ body }: HttpResponse): Promise<string> {
  let text = '';
  // Iterating over a stream costs about a tenth more of a small request's CPU time than listening to it.
  if (body instanceof Readable && !body.destroyed) {
    await new Promise((resolve, reject) => {
      body.on('data', (chunk: string) => {
        text += chunk;
      });
      body.on('end', resolve).on('error', reject);
    });
  } else for await (const chunk of body) text += chunk;
  return text;
}

/** Stops waiting when the signal aborts. A credential plugin may take minutes. */
function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
