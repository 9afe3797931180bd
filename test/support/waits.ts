import type { Client } from './client.ts';
import { eventually, type WaitOptions } from './eventually.ts';
import type { Manifest } from './manifests.ts';

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly observedGeneration?: number;
}

export interface Status {
  readonly observedGeneration?: number;
  readonly conditions?: Condition[];
  readonly lockedResourceStatuses?: Record<string, Condition[]>;
  readonly [field: string]: unknown;
}

/** The cluster as a test waits on it. Each wait fails with what it last saw. */
export interface Waits {
  /** The config's status, once it describes the current generation. */
  statusOf(config: Manifest): Promise<Status>;
  /** Waits for Ready at the current generation. */
  ready(config: Manifest, options?: WaitOptions): Promise<Status>;
  /** Waits for Ready, at the current generation, to have this reason; gives the condition. */
  reports(config: Manifest, reason: string, options?: WaitOptions): Promise<Condition>;
  /** Waits for the object's Ready condition on the config to have this reason; gives the condition. */
  objectReports(config: Manifest, object: Manifest, reason: string, options?: WaitOptions): Promise<Condition>;
  /** Waits for the object to exist and gives it. */
  present(object: Manifest, options?: WaitOptions): Promise<Manifest>;
  gone(object: Manifest, options?: WaitOptions): Promise<void>;
  /** The Events on a config so far. */
  eventsOf(config: Manifest, reason?: string): Promise<Manifest[]>;
}

export function conditionOf(conditions: Condition[] | undefined, type = 'Ready'): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** The object's key in `lockedResourceStatuses`. */
export function statusKey({ apiVersion, kind, metadata }: Manifest): string {
  return [apiVersion, kind, metadata.namespace ?? '', metadata.name].join('/');
}

export function waitsOn(client: Client): Waits {
  const awaitStatus = <T>(
    config: Manifest,
    wanted: string,
    pick: (status: Status) => T | undefined,
    options?: WaitOptions,
  ): Promise<T> =>
    eventually(async () => {
      const { metadata, status = {} } = (await client.get(config)) as Manifest & { status?: Status };
      const found = status.observedGeneration === metadata.generation ? pick(status) : undefined;
      if (found !== undefined) return found;
      const seen = JSON.stringify(status).slice(0, 4000);
      throw new Error(`${config.kind} ${metadata.name}, generation ${metadata.generation}: no ${wanted} in ${seen}`);
    }, options);
  const withReason = (conditions: Condition[] | undefined, reason: string): Condition | undefined =>
    conditions?.find((condition) => condition.type === 'Ready' && condition.reason === reason);

  return {
    statusOf: (config) => awaitStatus(config, 'status', (status) => status),
    ready: (config, options) =>
      awaitStatus(config, 'Ready', (s) => (conditionOf(s.conditions)?.status === 'True' ? s : undefined), options),
    reports: (config, reason, options) =>
      awaitStatus(config, reason, (status) => withReason(status.conditions, reason), options),
    objectReports: (config, object, reason, options) => {
      const key = statusKey(object);
      const pick = (status: Status): Condition | undefined => withReason(status.lockedResourceStatuses?.[key], reason);
      return awaitStatus(config, `${reason} for ${key}`, pick, options);
    },
    present: (object, options) => eventually(() => client.get(object), options),
    gone: (object, options) =>
      eventually(async () => {
        const live = await client.find(object);
        if (live) throw new Error(`${statusKey(object)} is still there: ${JSON.stringify(live.metadata)}`);
      }, options),
    eventsOf: ({ kind, metadata }, reason) => {
      const fieldSelector = `involvedObject.kind=${kind},involvedObject.name=${metadata.name}`;
      return client.list('v1', 'Event', { fieldSelector: fieldSelector + (reason ? `,reason=${reason}` : '') });
    },
  };
}
