import type { Clock, Timer } from '../../kube/clock.ts';
import { INTERVENTIONS_TOPIC } from '../model/interventions.ts';
import type { Model } from '../model/model.ts';

/** Pauses end by the wall clock, which can be set while a timer runs. */
const MAX_SLEEP_MS = 60_000;

/** Tells the model when a pause begins or ends. */
export function timePauses({ interventions, events }: Model, clock: Clock, signal: AbortSignal): void {
  let timer: Timer | undefined;
  const arm = (): void => {
    timer?.cancel();
    const afterMs = interventions.nextChange - clock.now();
    if (afterMs === Number.POSITIVE_INFINITY || signal.aborted) return;
    timer = clock.after(Math.min(Math.max(afterMs, 0) + 1, MAX_SLEEP_MS), () => {
      interventions.timePassed();
      arm();
    });
  };
  events.on('topic', (topic) => topic === INTERVENTIONS_TOPIC && arm());
  signal.addEventListener('abort', arm);
}
