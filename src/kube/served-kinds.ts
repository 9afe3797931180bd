import type { Client } from './client.ts';
import { Discovery, type ServedKinds } from './discovery.ts';

export type { ServedKinds };

/** Every kind that the cluster serves, read afresh. */
export function servedKinds(client: Client): Promise<ServedKinds> {
  return new Discovery(client).all();
}
