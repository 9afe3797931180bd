import { NotServedError } from '../../kube/errors.ts';

/** Something to wait for: a row of the model, or a name from below. The model announces each change of one. */
export type Topic = object | string;

export const CONFIGS_TOPIC = 'configs';
export const namespaceTopic = (name: string): string => `namespace ${name}`;
/** The config came, went, or changed its spec or its life. */
export const configTopic = (key: string): string => `config ${key}`;
/** The source has come, gone or changed, during a rollout of this config. */
export const sourceTopic = (key: string, source: string): string => `source ${key} ${source}`;
export const renderingsTopic = (key: string): string => `renderings ${key}`;
export const backlogTopic = (key: string): string => `backlog ${key}`;
export const recordedTopic = (key: string): string => `recorded ${key}`;

export interface Known<T> {
  readonly known: true;
  readonly value: T;
}

/** Has no value, so the compiler makes each decision say what it does without one. */
export interface Unknown {
  readonly known: false;
  /** A clause for the status, such as "the configs cannot be watched". */
  readonly why: string;
  /**
   * `pending` ends by itself in a moment; `failing` lasts until something is mended; and
   * `rejected` until a tenant mends their source.
   */
  readonly cause: 'pending' | 'failing' | 'rejected';
  readonly until: readonly Topic[];
  /** A watch fails, which it may not for someone with other rights. */
  readonly isUnwatched?: true;
}

export type Maybe<T> = Known<T> | Unknown;

export function known<T>(value: T): Known<T> {
  return { known: true, value };
}

export function unknown(cause: Unknown['cause'], why: string, ...until: Topic[]): Unknown {
  return { known: false, cause, why, until };
}

/** How far a watch has come. */
export interface WatchState {
  /** A whole list has been seen, though it may be old by now. */
  readonly synced: boolean;
  /** Changes are arriving. */
  readonly healthy: boolean;
  readonly error: Error | undefined;
}

export const STARTING: WatchState = { synced: false, healthy: false, error: undefined };

export function isStarting({ synced, error }: WatchState): boolean {
  return !synced && !error;
}

/** Every object is known, if only because the kind does not exist. */
export function isComplete({ healthy, error }: WatchState): boolean {
  return healthy || error instanceof NotServedError;
}

/** For a watch that is not healthy. `what` is a plural, such as "the configs". */
export function unwatched({ error }: WatchState, what: string, topic: Topic): Unknown {
  return error
    ? { isUnwatched: true, ...unknown('failing', `${what} cannot be watched`, topic) }
    : unknown('pending', `${what} are being listed`, topic);
}
