import type { Logger } from 'pino';
import { describeRef } from '../../kube/resource.ts';
import type { ObjectChange, Observer } from '../execute/observer.ts';
import { faultsOf } from '../model/pairs.ts';
import type { Pair } from '../model/rows.ts';
import type { Events } from './events.ts';
import type { Metrics } from './metrics.ts';
import type { PruneTally } from './prune-tally.ts';
import type { SourceEvents } from './source-events.ts';

const EVENT_REASONS = {
  pruned: 'Pruned',
  released: 'Released',
  recreated: 'Recreated',
  withdrawn: 'Withdrawn',
} as const;

export interface JournalDependencies {
  readonly log: Logger;
  readonly metrics: Metrics;
  readonly events: Events;
  readonly prunes: PruneTally;
  readonly sourceEvents: SourceEvents;
}

/** Turns what the controller does into log lines, metrics and Events. */
export class Journal implements Observer {
  readonly #log: Logger;
  readonly #metrics: Metrics;
  readonly #events: Events;
  readonly #prunes: PruneTally;
  readonly #sourceEvents: SourceEvents;

  constructor({ log, metrics, events, prunes, sourceEvents }: JournalDependencies) {
    this.#sourceEvents = sourceEvents;
    this.#log = log;
    this.#metrics = metrics;
    this.#events = events;
    this.#prunes = prunes;
  }

  acted({ config, ref, action, isPatch, uid, seconds }: ObjectChange): void {
    const fields = { config: config.key, object: describeRef(ref) };
    if (action.kind === 'repaired') {
      this.#log.info({ ...fields, drift: action.summary }, 'repaired');
      this.#metrics.repaired(config, seconds);
      this.#events.raise(config.object, 'Warning', 'Repaired', `Repaired ${fields.object}: ${action.summary}`);
      const { resource, name, namespace } = ref;
      const object = {
        apiVersion: resource.apiVersion,
        kind: resource.kind,
        metadata: { name, uid, ...(namespace && { namespace }) },
      };
      this.#events.raise(
        object,
        'Warning',
        'Repaired',
        `${config.key} ${isPatch ? 'patches' : 'manages'} this object, and repaired it: ${action.summary}`,
      );
    } else if (action.kind === 'pruned' || action.kind === 'released' || action.kind === 'recreated') {
      this.#log.info(fields, action.kind);
      if (action.kind === 'pruned') {
        this.#metrics.pruned(config);
        this.#prunes.deleted(config);
      }
      const reason = EVENT_REASONS[action.kind];
      this.#events.raise(config.object, 'Normal', reason, `${reason} ${fields.object}`);
    } else if (action.kind === 'retained') {
      this.#log.info({ ...fields, holds: action.summary }, 'retained');
      this.#events.raise(config.object, 'Normal', 'Retained', `Retained ${fields.object}: it holds ${action.summary}`);
    } else if (action.kind === 'withdrawn') {
      this.#log.info(fields, 'withdrew a patch');
      this.#events.raise(config.object, 'Normal', EVENT_REASONS.withdrawn, `Withdrew the patch on ${fields.object}`);
    } else {
      this.#log.debug(fields, action.kind);
    }
  }

  renderFailed(pair: Pair): void {
    this.#metrics.renderFailed(pair.config, faultsOf(pair).length);
    this.#sourceEvents.tell(pair);
  }

  noticed(level: 'info' | 'warn' | 'error', message: string, fields: object): void {
    this.#log[level](fields, message);
  }
}
