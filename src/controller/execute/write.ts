import { ADOPTING_FIELD_MANAGER } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import { type Baseline, baselineFromCreate, baselineFromUpdate } from '../../enforce/compare/baseline.ts';
import { differences, isVisible } from '../../enforce/compare/compare.ts';
import { recordOf } from '../../enforce/records/record.ts';
import type { Live } from '../../enforce/snapshot.ts';
import type { Target } from '../../enforce/target.ts';
import { ApiError } from '../../kube/errors.ts';
import { isImmutable } from '../decide/apply/recreate.ts';
import { mayFeedItself } from '../decide/loops.ts';
import type { Action, Job, Write, WriteOf } from '../decide/step.ts';
import type { Findings } from '../decide/view.ts';
import { makesOnce, memoriesOf } from '../model/once.ts';
import { sendPatch } from './patch.ts';
import { sendAsPending, sendRelease } from './pending-write.ts';
import { forgetOld, restoreOld, storeOld } from './recreate.ts';
import { report } from './report.ts';
import type { Tools } from './tools.ts';

/** Sends one write, and records its answer in the model. Gives what is known about the object as it then is. */
export async function write(tools: Tools, step: Write, findings: Findings): Promise<Findings> {
  const { model, writer } = tools;
  const { objects } = model;
  const { job } = step;
  const { entry } = job;
  const sentAt = objects.tick;
  switch (step.do) {
    case 'create':
      return converge(
        tools,
        step,
        () => writer.create(job, step.content, step.carriesOthers),
        (live) => {
          const found = differences(step.target, live);
          // A replacement holds more than its template, so it has yet to be applied to make the template's fields ours.
          return baselineFromCreate(step.action.kind === 'recreated' ? found.filter(isVisible) : found);
        },
      );
    case 'apply':
      return converge(
        tools,
        { ...step, action: findings.tookOverFor ?? step.action },
        () => writer.apply(job, step),
        (live) => baselineFromUpdate(step.target, step.all, live, step.baseline),
      ).catch(asRefusal);
    case 'takeOver':
      return writer.takeOver(job, step).then((answer) => {
        objects.written(entry, answer, sentAt);
        return { tookOverFor: findings.tookOverFor ?? step.action };
      }, asRefusal);
    case 'mark': {
      const sealed = model.seals.seal(entry.identity, step.ownership.record);
      objects.setRecord(entry, step.ownership.record);
      objects.written(entry, await writer.mark(job, step.live, sealed), sentAt, step.ownership);
      if (step.action) report(tools, job, step.action, step.live);
      return {};
    }
    case 'patch':
      // After one refusal, the patch has already left out all that could be in its way.
      return sendPatch(tools, step).then(() => ({}), findings.refusal ? undefined : asRefusal);
    case 'revoke':
      objects.written(entry, await writer.revoke(job, step.live, step.operations), sentAt);
      return {};
    case 'storeOld':
      await storeOld(tools, step);
      return {};
    case 'restoreOld':
      await restoreOld(tools, step);
      return {};
    case 'forgetOld':
      await forgetOld(tools, step);
      return {};
    case 'delete':
    case 'release':
      await dispose(tools, step);
      return {};
  }
}

/** An answer that the decisions can do something about, such as replace the object. */
function asRefusal(error: unknown): Findings {
  if (error instanceof ApiError && (error.code === 422 || isImmutable(error))) return { refusal: error };
  throw error;
}

async function converge(
  tools: Tools,
  { job, target, action }: { job: Job; target: Target; action: Action },
  send: () => Promise<KubeObject>,
  baselineAfter: (live: Live) => Baseline,
): Promise<Findings> {
  const { model, clock } = tools;
  const { objects } = model;
  const { entry } = job;
  const { claims, activity } = entry;
  const sentAt = objects.tick;
  const made = memoriesOf(claims.filter(makesOnce));
  const answer = await sendAsPending(tools, job, send);
  // Now, since the object may be gone again before the next decision. One that is being deleted does not count as made.
  if (!answer.metadata.deletionTimestamp) model.once.add(made);
  const live = objects.written(entry, answer, sentAt, {
    adopted: target.manager === ADOPTING_FIELD_MANAGER,
    record: target.record,
  });
  if (live.uid === entry.live?.uid) objects.setBaseline(entry, baselineAfter(live));

  const now = clock.elapsed();
  const { driftAt } = activity;
  if (action.kind === 'repaired') model.fights.wrote(entry, driftAt ?? now, now, action.summary);
  if (action.kind === 'recreated' || (action.kind === 'updated' && claims.some(mayFeedItself)))
    model.loops.wrote(entry, job.config, action.kind, now);
  const isCurrent = live === entry.live;
  if (isCurrent) model.activities.driftDealtWith(entry);
  else model.activities.drifted(entry);
  report(tools, job, action, live, driftAt === undefined ? undefined : (now - driftAt) / 1000);
  // What a shared object's record should say depends on other configs, which may have moved on meanwhile.
  const isAtTarget = isCurrent && entry.baseline !== undefined && entry.claims === claims && !recordOf(target).shared;
  return isAtTarget && action.kind !== 'recreated' ? { justWritten: true } : {};
}

async function dispose(
  tools: Tools,
  { do: verb, job, live, action, orphanMark }: WriteOf<'delete' | 'release'>,
): Promise<void> {
  const { objects } = tools.model;
  const { entry } = job;
  const isPrune = verb === 'delete' && action?.kind === 'pruned';
  const forgetting = isPrune ? tools.memory.once.forgetPruned(entry, live.uid) : undefined;
  if (forgetting) {
    // Stored first, so that a crash cannot leave the object both gone and remembered. It is then decided about again.
    await forgetting;
    return;
  }
  const sentAt = objects.tick;
  if (verb === 'release') {
    objects.released(entry, await sendRelease(tools, job, live, orphanMark), sentAt);
  } else {
    const held = await tools.writer.delete(job, live);
    if (held) objects.written(entry, held, sentAt);
    else objects.deleted(entry, live, sentAt);
  }
  if (action?.kind === 'pruned' || action?.kind === 'released')
    tools.model.loops.wrote(entry, job.config, 'pruned', tools.clock.elapsed());
  if (action) report(tools, job, action, live);
}
