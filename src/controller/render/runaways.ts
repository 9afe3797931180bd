import type { RenderFailure } from '../../template/contract.ts';
import type { CompiledTemplate } from '../model/plan.ts';
import type { Pair } from '../model/rows.ts';

interface Runaway {
  readonly strikes: number;
  readonly failure: RenderFailure;
  readonly deferred: Set<Pair>;
}

/** Templates that have hit a limit. From the second time, other pairs try them only in the slow queue. */
export class Runaways {
  readonly #byTemplate = new WeakMap<CompiledTemplate, Runaway>();

  /**
   * Undefined if the pair may try the template now. Otherwise the pair waits for the slow queue, and this gives the
   * failure to report meanwhile.
   */
  defer(compiled: CompiledTemplate, pair: Pair): Omit<RenderFailure, 'cause'> | undefined {
    const runaway = this.#byTemplate.get(compiled);
    if (!runaway || runaway.strikes < 2) return undefined;
    runaway.deferred.add(pair);
    const { line, message } = runaway.failure;
    return { ...(line && { line }), message: `waits its turn, since for other sources: ${message}` };
  }

  strike(compiled: CompiledTemplate, failure: RenderFailure): void {
    const { strikes = 0, deferred = new Set<Pair>() } = this.#byTemplate.get(compiled) ?? {};
    this.#byTemplate.set(compiled, { strikes: strikes + 1, failure, deferred });
  }

  /** Once every waiting pair has had its turn, the template is trusted again. */
  hadTurn(compiled: CompiledTemplate, pair: Pair): void {
    const deferred = this.#byTemplate.get(compiled)?.deferred;
    if (deferred?.delete(pair) && deferred.size === 0) this.#byTemplate.delete(compiled);
  }
}
