import { ApiError, hasCode, PostponedError } from '../../kube/errors.ts';
import { afterFailure } from '../decide/retry.ts';
import { type Decision, isRest, isWrite, type Rest, SETTLED, type Step, waitFor } from '../decide/step.ts';
import type { Findings } from '../decide/view.ts';
import { isFiled } from '../model/kinds.ts';
import { type Outcome, QUEUED, sameOutcome } from '../model/outcome.ts';
import type { Entry } from '../model/rows.ts';
import { changeModel } from './change-model.ts';
import { checkHealth } from './check-health.ts';
import { ask } from './read.ts';
import type { Tools } from './tools.ts';
import { write } from './write.ts';

export type ExecutionResult =
  /** `succeeded`: a write went through on the way. */
  | { readonly rest: Rest; readonly succeeded: boolean }
  | { readonly failure: Outcome; readonly retryAfterMs: number | undefined };

/** An object that takes more steps than this at a time counts as failed, so that it is reported and tried less often. */
const MAX_STEPS = 60;
const HASTY_RETRIES = 2;

/**
 * Decides, carries the step out, records the answer, and decides again, until the object is at rest or a step fails.
 * The result goes to a callback, so that a wait begins in the same turn as its decision and misses nothing.
 */
export async function execute(tools: Tools, entry: Entry, end: (result: ExecutionResult) => void): Promise<void> {
  let findings: Findings = {};
  let succeeded = false;
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    if (isOver(tools, entry)) return end({ rest: SETTLED, succeeded });
    let decision: Decision | undefined;
    let { revision } = entry;
    try {
      decision = decideNow(tools, entry, findings);
      const { step, outcomes } = decision;
      const isOutdated = endsOwnWait(decision);
      for (const [subject, outcome] of outcomes) tools.model.claims.setOutcome(subject, outcome);
      if (isRest(step)) {
        if (!isOutdated && comesToRest(tools, entry, revision)) return end({ rest: step, succeeded });
        findings = {};
        continue;
      }
      const throttledMs = throttleOn(tools, entry, step);
      if (throttledMs > 0) return end({ rest: waitFor(throttledMs), succeeded: false });

      revision = entry.revision;
      findings = await perform(tools, entry, step, Object.assign({}, findings, { confirmedAt: undefined }));
      succeeded ||= isWrite(step) && !findings.refusal;
    } catch (error) {
      const result = resultOfFailure(tools, entry, { decision, error, revision });
      if (result) return end(result);
      findings = {};
    }
  }
  const restless = new Error('it changes as fast as it is written, or a webhook undoes each write');
  end({ failure: recordFailure(tools, entry, undefined, restless) ?? QUEUED, retryAfterMs: undefined });
}

/** Once told to stop, only a replacement that is half done goes on. */
function isOver({ signal }: Tools, entry: Entry): boolean {
  return (signal.aborted && !entry.activity.recreate) || !isFiled(entry);
}

function decideNow(tools: Tools, entry: Entry, findings: Findings): Decision {
  const { model, clock } = tools;
  return tools.decide({ entry, model, findings, now: { wall: clock.now(), elapsed: clock.elapsed() } });
}

/** One claim can wait for another on the same object. That one's outcome is announced before the wait begins. */
function endsOwnWait({ step, outcomes }: Decision): boolean {
  if (step.do !== 'wait') return false;
  return outcomes.some(([subject, outcome]) => !sameOutcome(subject.outcome, outcome) && step.on.includes(subject));
}

/** False if an outcome has itself changed what was decided from, as when it lifts a block. */
function comesToRest({ writer }: Tools, entry: Entry, decidedAt: number): boolean {
  if (entry.revision !== decidedAt) return false;
  if (entry.live) writer.discardValues?.(entry);
  return true;
}

/** How long the server has asked this entry's writes to wait. */
function throttleOn({ clock }: Tools, entry: Entry, step: Step): number {
  return isWrite(step) ? (entry.activity.retry?.notBefore ?? 0) - clock.elapsed() : 0;
}

/** Gives undefined if the entry is to be decided again at once, as when it has changed since `revision`. */
function resultOfFailure(
  tools: Tools,
  entry: Entry,
  { decision, error, revision }: { decision: Decision | undefined; error: unknown; revision: number },
): ExecutionResult | undefined {
  const hasChanged = entry.revision !== revision;
  const failure = recordFailure(tools, entry, decision, error);
  // A write whose answer was lost is itself a change, so in an outage a change is no reason to hurry.
  const isOutage = failure?.transient && (entry.activity.retry?.failures ?? 0) > HASTY_RETRIES;
  if (!failure || (hasChanged && !isOutage)) return undefined;
  return { failure, retryAfterMs: error instanceof ApiError ? error.retryAfterMs : undefined };
}

/** Gives the findings that hold afterwards: none of the earlier ones if the object or its claims have changed. */
async function perform(tools: Tools, entry: Entry, step: Exclude<Step, Rest>, findings: Findings): Promise<Findings> {
  const { revision } = entry;
  const unlessChanged = (news: Findings): Findings =>
    entry.revision === revision ? Object.assign({}, findings, news) : {};
  if (step.do === 'giveUp') throw step.error;
  if (isWrite(step)) {
    const news = await write(tools, step, findings).catch((error): Findings => {
      if (error instanceof PostponedError) return {};
      throw error;
    });
    // These two describe the object as the write left it.
    return news.justWritten || news.tookOverFor ? news : unlessChanged(news);
  }
  switch (step.do) {
    case 'read': {
      const sentAt = tools.model.objects.tick;
      const { claims } = entry;
      tools.model.objects.read(entry, await tools.writer.read(step.job), sentAt);
      return entry.claims === claims ? { justRead: true } : {};
    }
    case 'readVersion':
    case 'dryRunUpdate':
    case 'dryRunCreate':
    case 'dryRunTwin':
    case 'checkCrds':
    case 'lookInside':
    case 'confirm':
      return unlessChanged(await ask(tools, entry, step, findings));
    case 'checkHealth':
      await checkHealth(tools, step);
      return unlessChanged({});
    case 'follow':
      await tools.followers.follow(entry);
      return {};
    default:
      changeModel(tools, entry, step);
      return unlessChanged({});
  }
}

/** Gives the outcome, unless the object is simply to be decided again. */
function recordFailure(
  { model }: Tools,
  entry: Entry,
  decision: Decision | undefined,
  error: unknown,
): Outcome | undefined {
  const { outcome, doubt } = afterFailure(entry, error, decision !== undefined && isWrite(decision.step));
  model.activities.failed(entry, error instanceof ApiError ? error.retryAfterMs : undefined, hasCode(error, 409));
  if (doubt) model.objects.doubt(entry);
  if (outcome?.reason === 'KindNotServed') model.events.emit('kindNotServed', entry.kind, entry.refAs().resource);
  const subjects = decision?.subjects ?? (entry.unwanted ? [entry.unwanted] : entry.claims);
  if (outcome) for (const subject of subjects) model.claims.setOutcome(subject, outcome);
  return outcome;
}
