import { edit } from './edit.ts';
import { backlogTopic } from './known.ts';
import type { Model } from './model.ts';
import type { Outcome } from './outcome.ts';
import { hasDelayBegun } from './recorded.ts';
import type { ConfigState, Entry, Unwanted } from './rows.ts';

/** Counts each config's unwanted objects against maxPending. */
export class Backlogs {
  readonly #model: Model;

  constructor(model: Model) {
    this.#model = model;
  }

  /** The object has become unwanted, or is so no longer. */
  count(unwanted: Unwanted, sign: 1 | -1): void {
    const before = unwanted.governors.map(backlogState);
    this.#tally(unwanted, sign);
    this.#changed(unwanted, before);
  }

  /** `config` answers for the object. */
  setOutcome(config: ConfigState, unwanted: Unwanted, outcome: Outcome): void {
    const before = unwanted.governors.map(backlogState);
    this.#tally(unwanted, -1);
    Object.assign(edit(unwanted), { outcome, isWaiting: isWaitingToBePruned(unwanted.entry, outcome) });
    this.#tally(unwanted, 1);
    this.#noteBlock(config, unwanted);
    this.#changed(unwanted, before);
  }

  #tally({ outcome, isWaiting, governors }: Unwanted, sign: 1 | -1): void {
    for (const { backlog } of governors) {
      if (isWaiting) edit(backlog).waiting += sign;
      if (outcome.state === 'queued') edit(backlog).undecided += sign;
    }
  }

  /** A block is that of the config whose limit is exceeded. The answerer's other objects have no part in a sharer's. */
  #noteBlock(answerer: ConfigState, { outcome: { state }, governors }: Unwanted): void {
    for (const config of governors) {
      const { plan, pruneBlock } = config;
      if (state === 'pruneBlocked' && backlogState(config) === 'over') edit(config).pruneBlock = { plan };
      if (state !== 'prunePending' || !pruneBlock || pruneBlock.liftedAt || backlogState(config) !== 'within') continue;
      edit(config).pruneBlock = { ...pruneBlock, liftedAt: this.#model.clock.now() };
      // Each must store its new start at once, since a restart learns of the block only while the status shows it.
      for (const entry of new Set([...config.unwanted, ...answerer.unwanted])) this.#model.entryChanged(entry, 'bulk');
    }
  }

  #changed({ governors }: Unwanted, before: readonly BacklogState[]): void {
    for (const [i, config] of governors.entries()) {
      this.#model.events.emit('config', config);
      if (backlogState(config) !== before[i]) this.#model.announce(backlogTopic(config.key));
    }
  }
}

type BacklogState = 'within' | 'uncertain' | 'over';

function backlogState({ backlog: { waiting, undecided }, plan: { maxPending } }: ConfigState): BacklogState {
  if (waiting > maxPending) return 'over';
  return waiting + undecided > maxPending ? 'uncertain' : 'within';
}

/** One that is held after its delay began still counts, or a crowd of them could go one by one when the hold ends. */
function isWaitingToBePruned(entry: Entry, { state }: Outcome): boolean {
  if (entry.record?.retained !== undefined) return false;
  if (state === 'held' || state === 'kept' || state === 'rejected') return hasDelayBegun(entry);
  // A paused one always counts, since pausing it must not let others go.
  return state === 'prunePending' || state === 'pruneBlocked' || state === 'failed' || state === 'paused';
}
