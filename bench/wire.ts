import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject, TypeName } from '../src/api/object.ts';
import type { Credentials } from '../test/support/client.ts';

export interface WatchEvent {
  readonly type: string;
  readonly object: KubeObject;
}

export function pluralOf(kind: string): string {
  return `${kind.toLowerCase().replace(/y$/, 'ie')}s`;
}

export function collectionPath({ apiVersion, kind }: TypeName, namespace?: string): string {
  const scope = namespace === undefined ? '' : `/namespaces/${namespace}`;
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${scope}/${pluralOf(kind)}`;
}

function objectPath(object: KubeObject): string {
  return `${collectionPath(object, object.metadata.namespace)}/${object.metadata.name}`;
}

/** The least that a client can do: kept-alive connections, no discovery, unread answers, and retries only after a 429. */
export class Wire {
  readonly #credentials: Credentials;
  readonly #agent: Agent;

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
    this.#agent = new Agent({ ca: credentials.ca, keepAlive: true });
  }

  create(object: KubeObject, fieldManager: string): Promise<void> {
    const path = collectionPath(object, object.metadata.namespace);
    return this.#write('POST', `${path}?fieldValidation=Strict&fieldManager=${fieldManager}`, object);
  }

  apply(object: KubeObject, fieldManager: string): Promise<void> {
    return this.#write('PATCH', `${objectPath(object)}?force=true&fieldManager=${fieldManager}`, object);
  }

  delete(object: KubeObject): Promise<void> {
    return this.#write('DELETE', objectPath(object));
  }

  async read(path: string): Promise<unknown> {
    return json(await this.#send('GET', path));
  }

  /** Resolves once the watch is open, with the function that ends it. */
  async watch(path: string, query: Record<string, string>, onEvent: (event: WatchEvent) => void): Promise<() => void> {
    const search = new URLSearchParams({ watch: 'true', resourceVersion: '0', ...query });
    const response = await this.#send('GET', `${path}?${search}`);
    createInterface({ input: response })
      .on('line', (line) => onEvent(JSON.parse(line)))
      // A watch that is cut shows as a measure that times out.
      .on('error', () => response.destroy());
    return () => response.destroy();
  }

  async #write(method: string, path: string, object?: KubeObject): Promise<void> {
    const response = await this.#send(method, path, object && JSON.stringify(object));
    await new Promise((resolve) => response.once('end', resolve).resume());
  }

  #send(method: string, path: string, body?: string): Promise<IncomingMessage> {
    const { server, token } = this.#credentials;
    const type = method === 'PATCH' ? 'application/apply-patch+yaml' : 'application/json';
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    return new Promise((resolve, reject) => {
      request(server + path, { method, headers, agent: this.#agent }, (response) => {
        if ((response.statusCode ?? 0) < 300) resolve(response);
        else if (response.resume().statusCode === 429) resolve(sleep(1000).then(() => this.#send(method, path, body)));
        else reject(new Error(`${method} ${path}: ${response.statusCode}`));
      })
        .on('error', reject)
        .end(body);
    });
  }
}

export async function inParallel<T>(
  items: IterableIterator<T>,
  work: (item: T) => Promise<unknown>,
  width = 32,
): Promise<void> {
  const worker = async (): Promise<void> => {
    for (const item of items) await work(item);
  };
  await Promise.all(Array.from({ length: width }, worker));
}
