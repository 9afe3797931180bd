import type { ObjectRef } from '../../kube/resource.ts';
import type { ConfigState } from '../state/config-state.ts';

export type Action =
  | { readonly kind: 'created' | 'updated' | 'adopted' | 'marked' | 'recreated' | 'pruned' | 'released' }
  | { readonly kind: 'repaired'; readonly summary: string; readonly seconds: number | undefined };

/** What the engine tells, and asks of, whoever runs it: the operator, or `nco diff`. */
export interface Observer {
  /** The config's status may have changed. Called very often. */
  changed(config: ConfigState): void;
  acted(config: ConfigState, ref: ObjectRef, action: Action): void;
  renderFailed(config: ConfigState, errors: number): void;
  /**
   * Undefined if the config may write this kind now; otherwise a promise of when to ask again. The finalizer and the
   * kind must be on the config first, or an object could be made that nothing would ever prune.
   */
  clearance(config: ConfigState, kind: string): Promise<void> | undefined;
  /** Asked last before an object is deleted or released: whether no watch is behind. See LagCheck. */
  isUpToDate(config: ConfigState, source: string, since: number): Promise<boolean>;
}
