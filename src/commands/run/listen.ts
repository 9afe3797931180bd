import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { InputError, messageOf } from '../../api/errors.ts';
import type { Address } from './settings.ts';

export interface Page {
  readonly ok: boolean;
  readonly body: string;
  readonly contentType?: string;
}

export async function listen(
  address: Address,
  pages: ReadonlyMap<string, () => Page | Promise<Page>>,
): Promise<Server> {
  const server = createServer(async (request, response) => {
    const page = await pages.get(request.url?.split('?')[0] ?? '')?.();
    response.writeHead(page ? (page.ok ? 200 : 503) : 404, { 'Content-Type': page?.contentType ?? 'text/plain' });
    response.end(page?.body ?? 'not found\n');
  });
  try {
    await once(server.listen(address.port, address.host), 'listening');
  } catch (error) {
    throw new InputError(`cannot listen on ${address.host ?? ''}:${address.port}: ${messageOf(error)}`, {
      cause: error,
    });
  }
  return server.unref();
}
