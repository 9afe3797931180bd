import { PassThrough, Readable } from 'node:stream';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { crdFor } from '../../../src/api/crd.ts';
import { CONFIG_KIND_NAMES } from '../../../src/api/kinds.ts';
import { Replica } from '../../../src/controller/replica.ts';
import { Metrics } from '../../../src/controller/report/metrics.ts';
import { createEngines } from '../../../src/template/engines.ts';
import { ModelServer } from '../../simulation/server/model-server.ts';
import { FakeClock } from './clock.ts';

const SETTINGS = {
  concurrency: 4,
  syncPeriodMs: 3_600_000,
  scope: { allowSystemNamespaces: false, namespaces: [] },
  pruneDefaults: {},
  namespace: 'nco',
};

const answer = (code, body) => ({ code, headers: {}, body: Readable.from([JSON.stringify(body)]) });
export const refusal = (code) => answer(code, { message: `refused with ${code}` });
export const noAnswer = ({ signal }) =>
  new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));

function collectionOf({ apiVersion, kind, metadata: { namespace } }) {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return `${root}${namespace ? `/namespaces/${namespace}` : ''}/${kind.toLowerCase()}s`;
}

/** The whole operator on a fake clock and the model server, for what depends on long waits or on one exact moment. */
export class Running {
  readonly clock = new FakeClock();
  readonly server = new ModelServer(this.clock);
  readonly warnings = [];
  readonly requests = [];
  /** How many operators have been started. */
  terms = 0;
  /** Gives an answer in the server's place, or nothing to let the request through. */
  intercept = (_request) => undefined;
  readonly #watches = new Set();
  #stop = new AbortController();

  constructor(...objects) {
    this.create(...CONFIG_KIND_NAMES.map((kind) => crdFor(kind))).create(...objects);
    onTestFinished(() => this.#stop.abort());
  }

  create(...objects) {
    for (const object of objects) this.#write('POST', collectionOf(object), object);
    for (const chore of this.server.pendingChores()) chore();
    return this;
  }

  get = ({ apiVersion, kind, metadata }) => this.server.get(apiVersion, kind, metadata.namespace, metadata.name);
  replace = (object) => this.#write('PUT', `${collectionOf(object)}/${object.metadata.name}`, object);
  delete = (object) => this.#write('DELETE', `${collectionOf(object)}/${object.metadata.name}`, {});

  /** Starts a process, and gives it time to come to rest. */
  async start() {
    this.#stop = new AbortController();
    const log = pino({ level: 'warn' }, { write: (line) => this.warnings.push(JSON.parse(line)) });
    const connect = () => this.#connect();
    const outside = { connect, createEngines, clock: this.clock, log, metrics: new Metrics(), userAgent: 'nco/test' };
    void new Replica({ settings: SETTINGS, stop: this.#stop.signal, ...outside }).runTerm();
    await this.clock.advance(5000);
    return this;
  }

  /** As with SIGTERM. */
  async stop() {
    this.#stop.abort();
    await this.clock.advance(5000);
  }

  /** As when the API server restarts. */
  cutWatches() {
    for (const end of this.#watches) end();
  }

  #write(method, path, object) {
    const { code, body } = this.server.handle({ method, path, body: JSON.stringify(object) });
    if (code >= 300) throw new Error(body);
  }

  #connect() {
    this.terms++;
    let isClosed = false;
    const send = async (request) => {
      if (isClosed) throw new Error('the connection was closed');
      this.requests.push(`${request.method} ${request.path}`);
      return this.intercept(request) ?? this.#answer(request);
    };
    const close = () => {
      isClosed = true;
      this.cutWatches();
    };
    return { send, close, forgetCredentials() {} };
  }

  #answer(request) {
    if (request.path.endsWith('/selfsubjectaccessreviews')) return answer(201, { status: { allowed: false } });
    const query = new URLSearchParams(request.path.split('?')[1]);
    const { code, body, stream } = query.has('watch') ? this.#watch(request, query) : this.server.handle(request);
    return { code, headers: {}, body: body === undefined ? stream : Readable.from([body]) };
  }

  #watch(request, query) {
    const stream = new PassThrough({ objectMode: true });
    const { code, body, close } = this.server.watch(request, (line) => stream.write(line));
    const end = () => {
      if (!this.#watches.delete(end)) return;
      close();
      stream.end();
    };
    this.#watches.add(end);
    this.clock.after(Number(query.get('timeoutSeconds')) * 1000, end);
    return { code, body, stream };
  }
}
