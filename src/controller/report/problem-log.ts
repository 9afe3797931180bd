import type { Logger } from 'pino';
import type { Summary } from './summary.ts';
import { type ConfigVerdict, describeRenderError } from './verdict.ts';

/** Logs each of a config's problems once for as long as it lasts, however many objects and retries it affects. */
export class ProblemLog {
  readonly #log: Logger;
  readonly #standing = new Set<string>();
  #ready = false;

  constructor(log: Logger) {
    this.#log = log;
  }

  once(what: string, problem: string): void {
    this.#warn(`${what} ${problem}`, { problem }, what);
  }

  follow({ problems, renderErrors, listed, warnings, objects }: Summary, { phase }: ConfigVerdict): void {
    if (phase === 'ready' && !this.#ready) this.#log.info({ objects }, 'ready');
    if (phase === 'ready' && !this.#ready) this.#standing.clear();
    if (phase !== 'progressing') this.#ready = phase === 'ready';

    for (const { reason, message } of problems)
      this.#warn(message, { reason, problem: message }, 'the config is held up');
    for (const warning of warnings) this.once('the config has a warning', warning);
    for (const error of renderErrors) {
      this.#warn(`template ${error.template} ${error.line}`, { problem: describeRenderError(error) }, 'cannot render');
    }
    for (const { key, outcome } of listed) {
      if (outcome.state !== 'failed' && outcome.state !== 'contested' && outcome.state !== 'pruneBlocked') continue;
      const type = key.split('/').slice(0, -2).join('/');
      this.#warn(
        `${type} ${outcome.reason}`,
        { object: key, reason: outcome.reason, problem: outcome.message },
        'an object is in trouble',
      );
    }
  }

  #warn(identity: string, fields: object, message: string): void {
    if (this.#standing.has(identity)) return;
    // Messages that vary, such as those with a port in them, must not pile up.
    if (this.#standing.size > 1000) this.#standing.clear();
    this.#standing.add(identity);
    this.#log.warn(fields, message);
  }
}
