import { messageOf } from '../src/api/errors.ts';
import type { ControlPlane } from '../test/support/control-plane.ts';
import { FaultProxy } from '../test/support/fault-proxy.ts';
import { startDelayProxy } from './delay-proxy.ts';
import { describeMachine, othersCpuSeconds } from './machine.ts';
import { gate, protection } from './measures/admission.ts';
import { change, prune } from './measures/bulk.ts';
import { churn } from './measures/churn.ts';
import { commands } from './measures/commands.ts';
import { newNamespace, repair, unreadEdit } from './measures/latency.ts';
import { lookups, manyConfigs, patchTraffic } from './measures/load.ts';
import { offboard } from './measures/offboard.ts';
import { patch } from './measures/patch.ts';
import { openWatches, rest, restart } from './measures/rest.ts';
import { rollout } from './measures/rollout.ts';
import { sourceEdit } from './measures/source-edit.ts';
import { trouble } from './measures/trouble.ts';
import { waves } from './measures/waves.ts';
import type { Options } from './options.ts';
import type { Plan, Step } from './plan.ts';
import type { Progress } from './progress.ts';
import { FAILURE, type Trial } from './results.ts';
import { seed, withPlane } from './seed.ts';
import { Session, Stopped } from './session.ts';
import { subjectOf } from './subjects.ts';
import { workloadOf } from './workloads.ts';

const LOADS = { lookups, 'many-configs': manyConfigs, 'patch-traffic': patchTraffic, protection, gate, waves };

/** One rollout on a new control plane, and then the plan's other steps on what it left. */
export async function runTrial(plan: Plan, options: Options, progress: Progress): Promise<Trial> {
  const seeded = await seed(workloadOf(plan.workload, options.scale), progress);
  const [startedAt, othersBefore] = [Date.now(), othersCpuSeconds()];
  const finished = await withPlane(seeded, (plane) => runOn(plane, plan, options, progress));
  const seconds = (Date.now() - startedAt) / 1000;
  progress.note(`the trial took ${seconds.toFixed(0)} s`);
  return { ...finished, backgroundCores: Number(((othersCpuSeconds() - othersBefore) / seconds).toFixed(2)) };
}

async function runOn(plane: ControlPlane, plan: Plan, options: Options, progress: Progress): Promise<Trial> {
  const workload = workloadOf(plan.workload, options.scale);
  const subject = subjectOf(plan.subject, plan.workload, options);
  const { gitVersion } = await plane.admin.request<{ gitVersion: string }>('GET', '/version');
  const trial: Trial = {
    subject: plan.subject,
    label: { nco: 'nco', baseline: options.baselineName, floor: 'floor', peer: options.peerName, kyverno: 'Kyverno' }[
      plan.subject
    ],
    workload: plan.workload,
    scale: options.scale,
    machine: describeMachine(options.node, gitVersion),
    floorCreatesBy: plan.subject === 'floor' ? 'POST' : undefined,
    backgroundCores: 0,
    churnMinutes: plan.steps.includes('churn') ? options.churnMinutes : undefined,
    samples: {},
  };
  await subject.install?.(plane.admin);
  if (workload.original) await plane.admin.create(workload.original(false));
  const faults = await FaultProxy.start(plane);
  const delay = await startDelayProxy(plane.server, workload.delayMs ?? 0);
  const isProxied = workload.delayMs || workload.load === 'many-configs' || workload.load === 'patch-traffic';
  const { server } = isProxied ? delay : plan.steps.includes('trouble') ? faults : plane;
  const session = new Session(plane, subject, workload, trial, progress, server);
  const othersWatches = plan.steps.includes('watches') ? await openWatches(plane) : 0;
  await runSteps(session, plan, {
    rollout: async () => {
      if (workload.load) return LOADS[workload.load](session, delay);
      await session.start();
      await session.settle();
      if (workload.offboards) await offboard(session);
      else await (workload.patches ? patch(session, options.restSeconds) : rollout(session));
    },
    watches: async () => session.record('watches', (await openWatches(plane)) - othersWatches),
    commands: () => commands(session, options.command),
    repair: () => repair(session),
    'new-namespace': () => newNamespace(session),
    rest: () => rest(session, options.restSeconds),
    restart: () => restart(session),
    change: () => change(session),
    prune: () => prune(session),
    'unread-edit': () => unreadEdit(session),
    'source-edit': () => sourceEdit(session),
    trouble: () => trouble(session, faults),
    churn: () => churn(session, options.churnMinutes),
  });
  await session.stop();
  session.requests.close();
  faults.close();
  delay.close();
  return trial;
}

/** A step that fails ends its trial, and not the run. */
async function runSteps(session: Session, plan: Plan, steps: Record<Step, () => Promise<void>>): Promise<void> {
  const { progress, subject, trial } = session;
  for (const step of plan.steps) {
    const start = Date.now();
    try {
      await steps[step]();
      progress.note(`${step} done, with its waits in ${((Date.now() - start) / 1000).toFixed(0)} s`);
    } catch (error) {
      trial.stopped = { by: error instanceof Stopped ? error.message : FAILURE, during: step };
      progress.note(`${step} stopped: ${messageOf(error)}; see ${subject.logFile}`);
      return;
    }
  }
}
