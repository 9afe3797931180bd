import type { Clock, Timer } from '../../kube/clock.ts';
import type { Wait } from '../decide/step.ts';
import type { Urgency } from '../model/events.ts';
import type { Topic } from '../model/known.ts';
import type { Model } from '../model/model.ts';

interface Waiting {
  readonly on: readonly Topic[];
  readonly timer: Timer | undefined;
  readonly urgency: Urgency;
}

/** Wakes each waiter when the model announces what it waits for, or when its time is up. */
export class Waits<K> {
  readonly #waiting = new Map<K, Waiting>();
  readonly #byTopic = new Map<Topic, Set<K>>();
  readonly #clock: Clock;
  readonly #wake: (key: K, urgency: Urgency) => void;

  constructor(model: Model, clock: Clock, wake: (key: K, urgency: Urgency) => void) {
    this.#clock = clock;
    this.#wake = wake;
    model.events.on('topic', (topic) => {
      for (const key of this.#byTopic.get(topic) ?? []) this.#end(key);
    });
  }

  begin(key: K, { on, afterMs }: Wait, urgency: Urgency): void {
    this.cancel(key);
    // Rounded up, since a timer that fires early only finds that it has to wait again.
    const timer = afterMs === undefined ? undefined : this.#clock.after(Math.ceil(afterMs) + 1, () => this.#end(key));
    this.#waiting.set(key, { on, timer, urgency });
    for (const topic of on) this.#byTopic.set(topic, (this.#byTopic.get(topic) ?? new Set<K>()).add(key));
  }

  cancel(key: K): void {
    const waiting = this.#waiting.get(key);
    if (!waiting) return;
    this.#waiting.delete(key);
    waiting.timer?.cancel();
    for (const topic of waiting.on) {
      const keys = this.#byTopic.get(topic);
      if (keys?.delete(key) && keys.size === 0) this.#byTopic.delete(topic);
    }
  }

  #end(key: K): void {
    const waiting = this.#waiting.get(key);
    this.cancel(key);
    if (waiting) this.#wake(key, waiting.urgency);
  }
}
