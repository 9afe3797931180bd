import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { ApiError, Client } from '../../support/client.ts';
import type { Manifest } from '../../support/manifests.ts';

/** Talks to the socket of `kubectl proxy`, and so works with every way of logging in that kubectl knows. */
export class ProxiedClient extends Client {
  constructor(readonly socketPath: string) {
    super({ server: '', ca: '', token: '' });
  }

  override async request<T = Manifest>(method: string, path: string, body?: unknown, type = 'application/json') {
    const { socketPath } = this;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ socketPath, method, path, headers: { 'content-type': type } }, resolve)
        .on('error', reject)
        .end(body === undefined ? undefined : JSON.stringify(body));
    });
    const [code, answer] = [response.statusCode ?? 0, await text(response)];
    if (code >= 300) throw new ApiError(code, `${method} ${path}: ${code} ${answer}`);
    return (response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer) as T;
  }
}
