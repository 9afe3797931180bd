import type { HttpRequest } from '../../../src/kube/transport.ts';
import type { Knowledge } from '../oracle/knowledge.ts';
import type { Host } from './host.ts';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

/** One request of the operator. */
export interface Call {
  readonly host: Host;
  readonly request: HttpRequest;
  readonly verb: Verb;
  /** The plural, or nothing for discovery. */
  readonly resource: string;
  readonly sentAt: number;
  readonly knowledge: Knowledge;
}

/** What the network does to a call. With nothing set, it passes in a few milliseconds. */
export interface Treatment {
  /** The server answers with this code and does nothing. */
  readonly refuse?: number;
  readonly requestDelayMs?: number;
  readonly answerDelayMs?: number;
  /** The request never arrives. */
  readonly swallow?: boolean;
  /** The request takes effect, and this comes back in place of the answer. */
  readonly lose?: 'reset' | 'timeout' | 'silence';
}

const PATH = /^\/(?:api\/v1|apis\/[^/?]+\/[^/?]+)\/(?:namespaces\/[^/?]+\/)?([^/?]+)(\/[^?]+)?/;
const WRITES: Readonly<Record<string, Verb>> = { POST: 'create', PUT: 'update', PATCH: 'patch', DELETE: 'delete' };

export function classify({ method, path }: HttpRequest): Pick<Call, 'verb' | 'resource'> {
  const [, resource = '', name] = PATH.exec(path) ?? [];
  const read = path.includes('watch=true') ? 'watch' : name || !resource ? 'get' : 'list';
  return { resource, verb: WRITES[method] ?? read };
}

/** The config whose patch the call writes, if it does. */
export function patcherOf({ request }: Call): string | undefined {
  const [, config] = /fieldManager=nco-patch(?::|%3A)([^&]+)/.exec(request.path) ?? [];
  return config && decodeURIComponent(config);
}

export function isWrite({ verb }: Call): boolean {
  return verb !== 'get' && verb !== 'list' && verb !== 'watch';
}

/** The account that the request is made as. Empty for the operator's own. */
export function userOf({ headers }: HttpRequest): string {
  return String(headers?.['Impersonate-User'] ?? '');
}
