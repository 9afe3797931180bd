import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { Agent, createServer, request, type Server } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import type { ControlPlane } from './control-plane.ts';

export type Fault =
  | { readonly code: number; readonly retryAfter?: number; readonly details?: object }
  /** Closes the connection; the API server never sees the request. */
  | 'drop'
  /** Closes the connection once the API server has acted on the request. */
  | 'lose answer'
  /** Neither forwards, answers nor closes. */
  | 'silence'
  /** Opens a watch and ends it with a 410 event, as the API server does when its history is too short. */
  | 'expire';

export interface Injection {
  /** When each affected request arrived, in milliseconds since the epoch. */
  readonly hits: readonly number[];
  /** What the requests that were refused had sent. */
  readonly bodies: readonly string[];
  lift(): void;
}

/** What has become of the matching requests since the meter was set up. */
export interface Traffic {
  requests: number;
  /** The most that were open at once. */
  peakRequests: number;
  /** How many carried any of them. */
  connections: number;
  /** Of their answers. */
  bytes: number;
}

interface Meter {
  readonly pattern: RegExp;
  readonly traffic: Traffic;
  readonly sockets: Set<Socket>;
  open: number;
}

interface Rule {
  readonly pattern: RegExp;
  readonly fault: Fault;
  readonly hits: number[];
  readonly bodies: string[];
  readonly times: number;
  readonly every: number;
  readonly when: () => boolean;
  spare: number;
}

export interface DiscoveredResource {
  readonly name: string;
  readonly kind: string;
  readonly verbs: readonly string[];
}

type DiscoveryEdit = (resources: DiscoveredResource[]) => DiscoveredResource[];

type Target = Pick<ControlPlane, 'server' | 'ca' | 'tls'>;

export function watchesOf(resource: string): RegExp {
  return new RegExp(`^GET [^?]*/${resource}\\?.*\\bwatch=`);
}

export function listsOf(resource: string): RegExp {
  return new RegExp(`^GET [^?]*/${resource}($|\\?(?!.*\\bwatch=))`);
}

/** Creates and updates, by any method, but not their dry runs. */
export function writesOf(resource: string): RegExp {
  return new RegExp(`^(POST|PUT|PATCH) [^?]*/${resource}\\b(?!.*\\bdryRun=)`);
}

/** Deletes, but not their dry runs. */
export function deletesOf(resource: string): RegExp {
  return new RegExp(`^DELETE [^?]*/${resource}\\b(?!.*\\bdryRun=)`);
}

/** Stands between an operator and the test's API server. Patterns match `METHOD /path?query`. */
export class FaultProxy {
  readonly #seen: { line: string; time: number }[] = [];
  readonly #meters: Meter[] = [];
  readonly #rules = new Set<Rule>();
  readonly #open = new Map<ServerResponse, { line: string; answer?: IncomingMessage; isMuted?: true }>();
  readonly #discoveryEdits = new Map<string, DiscoveryEdit>();
  readonly #rivals = new Map<RegExp, () => Promise<unknown>>();
  readonly #target: Target;
  readonly #agent: Agent;
  readonly #listener: Server;

  static async start(target: Target): Promise<FaultProxy> {
    const proxy = new FaultProxy(target);
    await once(proxy.#listener.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  private constructor(target: Target) {
    this.#target = target;
    this.#agent = new Agent({ ca: target.ca, keepAlive: true });
    // Without timeouts of its own, only the operator can end a silent connection.
    const options = { ...target.tls, requestTimeout: 0, keepAliveTimeout: 0 };
    this.#listener = createServer(options, (incoming, response) => this.#serve(incoming, response));
  }

  get server(): string {
    return `https://127.0.0.1:${(this.#listener.address() as AddressInfo).port}`;
  }

  /**
   * Lets `after` matching requests pass, then affects one in `every`, `times` times. Requests match only while `when`
   * holds. The oldest injection wins.
   */
  inject(
    pattern: RegExp,
    fault: Fault,
    { after = 0, every = 1, times = Number.POSITIVE_INFINITY, when = (): boolean => true } = {},
  ): Injection {
    const rule = { pattern, fault, hits: [], bodies: [], times, every, when, spare: after };
    this.#rules.add(rule);
    return { hits: rule.hits, bodies: rule.bodies, lift: () => void this.#rules.delete(rule) };
  }

  /** Holds each matching request back until the action is done, so that the action wins every race with it. */
  precede(pattern: RegExp, action: () => Promise<unknown>): void {
    this.#rivals.set(pattern, action);
  }

  meter(pattern: RegExp): Readonly<Traffic> {
    const traffic = { requests: 0, peakRequests: 0, connections: 0, bytes: 0 };
    this.#meters.push({ pattern, traffic, sockets: new Set(), open: 0 });
    return traffic;
  }

  /** Changes the resources that discovery lists for one version of an API group. */
  editDiscovery(apiVersion: string, edit: DiscoveryEdit): void {
    this.#discoveryEdits.set(`/apis/${apiVersion}`, edit);
  }

  /** When each matching request arrived. */
  arrivals(pattern: RegExp): number[] {
    return this.#seen.filter(({ line }) => pattern.test(line)).map(({ time }) => time);
  }

  /** How many matching answers are being passed on. */
  streaming(pattern: RegExp): number {
    return [...this.#open.values()].filter(({ line, answer }) => answer && pattern.test(line)).length;
  }

  /** How many matching requests are open and have no answer yet. */
  unanswered(pattern: RegExp): number {
    return [...this.#open.values()].filter(({ line, answer }) => !answer && pattern.test(line)).length;
  }

  /** Open requests stay open, but nothing more of their answers arrives, even if that has yet to begin. */
  mute(pattern: RegExp): void {
    for (const [response, exchange] of this.#open) {
      if (!pattern.test(exchange.line)) continue;
      exchange.isMuted = true;
      exchange.answer?.unpipe(response);
    }
  }

  /** Silences the open watches of a resource, and those that replace them. Gives the function that ends this. */
  silenceWatches(resource: string): () => void {
    const watches = watchesOf(resource);
    const blackout = this.inject(watches, 'silence');
    this.mute(watches);
    return () => {
      blackout.lift();
      this.cut(watches);
    };
  }

  cut(pattern: RegExp): void {
    for (const [response, { line }] of this.#open) if (pattern.test(line)) response.destroy();
  }

  close(): void {
    this.#listener.close().closeAllConnections();
    this.#agent.destroy();
  }

  #serve(incoming: IncomingMessage, response: ServerResponse): void {
    const line = `${incoming.method} ${incoming.url}`;
    this.#seen.push({ line, time: Date.now() });
    this.#open.set(response, { line });
    response.once('close', () => this.#open.delete(response));

    for (const meter of this.#meters) if (meter.pattern.test(line)) measure(meter, incoming.socket, response);

    const { fault, bodies } = this.#ruleFor(line) ?? {};
    if (typeof fault === 'object')
      text(incoming).then(
        (body) => bodies?.push(body),
        () => {},
      );
    const [, rival] = [...this.#rivals].find(([pattern]) => pattern.test(line)) ?? [];
    const forward = (): void => this.#forward(incoming, response, fault === undefined);
    if (fault === undefined && rival) rival().then(forward, forward);
    else if (fault === undefined || fault === 'lose answer') forward();
    else if (fault === 'drop') response.destroy();
    else if (fault === 'silence') incoming.resume();
    else if (fault === 'expire') reply(response, 200, { type: 'ERROR', object: failure(410, 'Expired') });
    else reply(response, fault.code, { ...failure(fault.code), details: fault.details }, fault.retryAfter);
  }

  #ruleFor(line: string): Rule | undefined {
    for (const rule of this.#rules) {
      // Every operator holds a Lease, so a broad pattern would spend its faults on the renewals.
      if (line.includes('/leases') && !rule.pattern.source.includes('leases')) continue;
      if (!rule.pattern.test(line) || !rule.when() || rule.hits.length >= rule.times || rule.spare-- > 0) continue;
      rule.hits.push(Date.now());
      rule.spare = rule.every - 1;
      return rule;
    }
    return undefined;
  }

  #forward(incoming: IncomingMessage, response: ServerResponse, passAnswer: boolean): void {
    const { method, headers, url: path } = incoming;
    const abort = (): void => void response.destroy();
    const outgoing = request(this.#target.server, { method, path, headers, agent: this.#agent }, (answer) => {
      const exchange = this.#open.get(response);
      if (!passAnswer || !exchange) return abort();
      exchange.answer = answer;
      const edit = this.#discoveryEdits.get(path?.split('?')[0] ?? '');
      if (edit && answer.statusCode === 200) return void replyEdited(response, answer, edit).catch(abort);
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      answer.on('error', abort);
      if (!exchange.isMuted) answer.pipe(response);
    });
    outgoing.on('error', abort);
    response.once('close', () => response.writableFinished || outgoing.destroy());
    pipeline(incoming, outgoing, (error) => error && abort());
  }
}

function measure(meter: Meter, socket: Socket, response: ServerResponse): void {
  const { traffic, sockets } = meter;
  traffic.requests++;
  traffic.peakRequests = Math.max(traffic.peakRequests, ++meter.open);
  traffic.connections = sockets.add(socket).size;
  response.once('pipe', (answer) =>
    answer.on('data', (chunk: Buffer) => {
      traffic.bytes += chunk.length;
    }),
  );
  response.once('close', () => meter.open--);
}

async function replyEdited(response: ServerResponse, answer: IncomingMessage, edit: DiscoveryEdit): Promise<void> {
  const list = (await json(answer)) as { resources: DiscoveredResource[] };
  reply(response, 200, { ...list, resources: edit(list.resources) });
}

function failure(code: number, reason = STATUS_CODES[code]?.replaceAll(' ', '')): object {
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message: `injected ${code}` };
}

function reply(response: ServerResponse, code: number, body: object, retryAfter?: number): void {
  response.writeHead(code, {
    'content-type': 'application/json',
    ...(retryAfter && { 'retry-after': `${retryAfter}` }),
  });
  response.end(`${JSON.stringify(body)}\n`);
}
