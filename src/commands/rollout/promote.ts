import { InputError } from '../../api/errors.ts';
import { encodePromotion, PROMOTION_ANNOTATION } from '../../api/rollout.ts';
import type { RolloutStatus } from '../../api/rollout-status.ts';
import type { Config } from '../../api/spec.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { annotate } from '../common/annotate.ts';
import { agrees } from '../common/ask.ts';
import { withCluster } from '../common/cluster.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { say } from '../common/print.ts';
import { resolveConfig } from '../common/targets.ts';
import { printable } from '../common/terminal.ts';
import { failedIn, failureTable } from './text.ts';

export interface PromoteOptions extends ClusterFlags {
  readonly config: string;
  readonly yes: boolean;
}

/** Gives the exit code: 1 when the answer was no. */
export function promoteCommand(options: PromoteOptions): Promise<number> {
  return withCluster(options, { command: 'rollout', writes: true }, async (cluster) => {
    const config = await resolveConfig(cluster, options.config);
    const status = promotable(config);
    const { id = '', wave = '', revision } = status;
    const failures = failedIn(status);
    const failed = `${failures} failed ${failures === 1 ? 'source' : 'sources'} in wave ${wave}`;
    if (failures > 0) await say(failureTable(status));
    if (failures > 0 && !options.yes && !(await agrees(`Go on with revision ${revision}, past ${failed}? [y/N] `))) {
      await say(['Nothing was promoted.']);
      return 1;
    }
    await annotate(cluster.client, config, {
      [PROMOTION_ANNOTATION]: encodePromotion({ rollout: id, wave, failures }),
    });
    await say([
      `${nameOfConfig(config)}: promoted revision ${revision} ${failures > 0 ? `past ${failed}` : `to wave ${wave}`}`,
    ]);
    return 0;
  });
}

function promotable(config: Config): RolloutStatus {
  const { metadata, spec, status } = config;
  const key = nameOfConfig(config);
  if (!spec?.rollout) throw new InputError(`${key} has no spec.rollout, so its edits reach every source at once`);
  if (spec.suspend) throw new InputError(`${key} is suspended, so its rollout stands still`);
  if (status?.conditions?.some(({ reason }) => reason === 'InvalidConfig'))
    throw new InputError(`${key} is invalid, so its rollout stands still`);
  if (!status?.rollout || status.observedGeneration !== metadata.generation)
    throw new InputError(`the operator has not seen the latest change to ${key}, so what waits is not known yet`);
  const { phase, message = 'every source has the latest revision' } = status.rollout;
  if (phase === 'Halted' || phase === 'AwaitingPromotion') return status.rollout;
  throw new InputError(`nothing of ${key} waits to be promoted: ${printable(message)}`);
}
