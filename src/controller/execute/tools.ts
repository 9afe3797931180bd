import type { Clock } from '../../kube/clock.ts';
import type { Decision } from '../decide/step.ts';
import type { View } from '../decide/view.ts';
import type { Model } from '../model/model.ts';
import type { Confirmer } from '../observe/confirmer.ts';
import type { CrdGuard } from '../observe/crd-guard.ts';
import type { Followers } from '../observe/followers.ts';
import type { Inspector } from '../observe/inspector.ts';
import type { CarriedStore } from '../store/carried-store.ts';
import type { OnceStore } from '../store/once-store.ts';
import type { Observer } from './observer.ts';
import type { Writer } from './writer.ts';

/** What the executor carries steps out with. */
export interface Tools {
  readonly model: Model;
  readonly decide: (view: View) => Decision;
  readonly writer: Writer;
  readonly confirmer: Pick<Confirmer, 'confirm'>;
  readonly inspector: Pick<Inspector, 'look'>;
  readonly guard: CrdGuard;
  readonly followers: Followers;
  readonly memory: {
    readonly once: Pick<OnceStore, 'forgetPruned'>;
    readonly carried: Pick<CarriedStore, 'store' | 'discard'>;
  };
  readonly observer: Observer;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}
