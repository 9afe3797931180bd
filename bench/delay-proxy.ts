import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface DelayProxy {
  readonly server: string;
  readonly traffic: Readonly<{ peakConnections: number; bytesReceived: number }>;
  close(): void;
}

/** Holds back what a client sends, as a distant network does, and counts its traffic. TLS passes through, which is cheap. */
export async function startDelayProxy(target: string, delayMs: number): Promise<DelayProxy> {
  const { hostname: host, port } = new URL(target);
  const clients = new Set<Socket>();
  const traffic = { peakConnections: 0, bytesReceived: 0 };
  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ host, port: Number(port), noDelay: true });
    traffic.peakConnections = Math.max(traffic.peakConnections, clients.add(client).size);
    server.on('data', (chunk) => {
      traffic.bytesReceived += chunk.length;
    });
    client.on('data', (chunk) => setTimeout(() => server.write(chunk), delayMs));
    client.on('error', () => client.destroy());
    client.once('close', () => {
      clients.delete(client);
      setTimeout(() => server.destroy(), delayMs);
    });
    server.on('error', () => client.destroy()).pipe(client);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  return {
    server: `https://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    traffic,
    close: (): void => {
      listener.close();
      for (const client of clients) client.destroy();
    },
  };
}
