import { setMaxListeners } from 'node:events';
import type { Config } from '../../api/spec.ts';
import { Model } from '../../controller/model/model.ts';
import type { PlanSettings } from '../../controller/model/plan.ts';
import type { Client } from '../../kube/client.ts';
import { sleep } from '../../kube/clock.ts';
import { createEngines } from '../../template/engines.ts';
import { CheckingWriter } from '../dry-run/checking-writer.ts';
import { pretendingController, unsuspended } from '../dry-run/controller.ts';
import { recall, recallRevisions } from '../dry-run/memory.ts';
import { decideWithoutWrites } from '../dry-run/without-writes.ts';
import { showProgress } from './terminal.ts';

export interface CheckOptions extends Omit<PlanSettings, 'engines'> {
  /** It must refuse any write but a dry run. */
  readonly client: Client;
}

export interface Check {
  /** Each claim and each unwanted object has its outcome. It no longer follows the cluster. */
  readonly model: Model;
  /** A dry run was forbidden, so what the server makes of a template had to be estimated. */
  readonly isEstimated: boolean;
}

const POLL_MS = 50;

/**
 * Runs the operator's own controller over the cluster as it is, and stops each object at its first write. Nothing is
 * pretended, so it needs no more memory than the operator, however much is out of order.
 */
export async function checkCluster(configs: readonly Config[], options: CheckOptions): Promise<Check> {
  const client = options.client.for({ persists: true });
  const engines = createEngines();
  const stop = new AbortController();
  const { signal } = stop;
  setMaxListeners(0, signal);
  try {
    const model = new Model({ ...options, engines }, client.clock);
    await Promise.all([recall(model, client, configs), recallRevisions(model, client, configs)]);
    const writer = new CheckingWriter(client);
    // The objects of a suspended config are the likeliest to have drifted, and the operator does not look at them.
    const controller = pretendingController(configs.map(unsuspended), {
      model,
      client,
      writer,
      signal,
      decide: decideWithoutWrites,
    });
    do {
      const { render = 0, enforce = 0 } = controller.queueDepths;
      showProgress(`Checking: ${render} sources left to render, ${enforce} objects to compare`);
      await sleep(client.clock, POLL_MS, signal);
    } while (!controller.idle);
    return { model, isEstimated: writer.isEstimating };
  } finally {
    showProgress('');
    stop.abort();
    engines.close();
  }
}
