import type { Logger } from 'pino';
import { formatTime, type Pause } from '../../api/interventions.ts';
import { describePause } from '../decide/pauses.ts';
import type { ConfigState } from '../model/rows.ts';
import type { Events } from './events.ts';
import type { Summary } from './summary.ts';

/** Raises an Event when one of a config's pauses begins or ends, and for a malformed annotation. */
export class InterventionEvents {
  readonly #config: ConfigState;
  readonly #events: Events;
  readonly #log: Logger;
  /** When each pause ends, by target. It starts from the stored status, so that a restart repeats nothing. */
  #pauses: ReadonlyMap<string, string>;
  #malformed: readonly string[] = [];

  constructor(config: ConfigState, events: Events, log: Logger) {
    this.#config = config;
    this.#events = events;
    this.#log = log;
    this.#pauses = new Map(config.object.status?.pauses?.map(({ target, until }) => [target, until]));
  }

  /** True if a pause has begun or ended since the last call. */
  follow({ pauses, problems }: Summary): boolean {
    const malformed = problems.flatMap(({ reason, message }) => (reason === 'InvalidAnnotation' ? message : []));
    for (const message of malformed.filter((each) => !this.#malformed.includes(each)))
      this.#events.raise(this.#config.object, 'Warning', 'InvalidAnnotation', message);
    this.#malformed = malformed;

    const before = this.#pauses;
    this.#pauses = new Map(pauses.map(({ target, until }) => [target, formatTime(until)]));
    const begun = pauses.filter(({ target, until }: Pause) => before.get(target) !== formatTime(until));
    const ended = [...before.keys()].filter((target) => !this.#pauses.has(target));
    for (const pause of begun) this.#tell('Paused', pause.target, describePause(pause));
    for (const target of ended) this.#tell('Resumed', target, `${target.replace('//', '/')} is no longer paused`);
    return begun.length + ended.length > 0;
  }

  #tell(reason: string, target: string, message: string): void {
    this.#log.info({ config: this.#config.key, target }, reason.toLowerCase());
    this.#events.raise(this.#config.object, 'Normal', reason, message);
  }
}
