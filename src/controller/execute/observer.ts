import type { ObjectRef } from '../../kube/resource.ts';
import type { Action } from '../decide/step.ts';
import type { ConfigState, Pair } from '../model/rows.ts';

export interface ObjectChange {
  readonly config: ConfigState;
  readonly ref: ObjectRef;
  readonly action: Action;
  /** The config holds only some fields of the object. */
  readonly isPatch: boolean;
  /** Of the object as it now is. */
  readonly uid: string;
  /** For a repair: how long after the drift was seen. */
  readonly seconds?: number | undefined;
}

/** What the controller tells whoever runs it, besides what the model shows. */
export interface Observer {
  acted(change: ObjectChange): void;
  /** A template has failed for the pair's source, or has rejected it. */
  renderFailed(pair: Pair): void;
  noticed(level: 'info' | 'warn' | 'error', message: string, fields: object): void;
}
