import { InputError } from '../../api/errors.ts';
import { formatTime } from '../../api/interventions.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { scopeFromEnvironment } from '../../select/scope.ts';
import { checkCluster } from '../common/check.ts';
import { withCluster } from '../common/cluster.ts';
import type { ObjectFinding } from '../common/findings.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { keepHeapSmall } from '../common/heap.ts';
import { hiddenConfigs } from '../common/orphans.ts';
import { print, printError } from '../common/print.ts';
import { type PruneFlags, readPruneDefaults } from '../common/prune-flags.ts';
import { resolveConfig } from '../common/targets.ts';
import { storedConfigs } from '../dry-run/controller.ts';
import { asJsonReport, asTable, type Tally, tallyOf } from './formats.ts';
import { type Section, sectionsOf } from './lines.ts';
import { asOpenReports } from './openreports.ts';
import { findingsOfPolicies } from './policies.ts';

export interface ReportOptions extends ClusterFlags, PruneFlags {
  readonly config: string | undefined;
  readonly output: keyof typeof FORMATS;
  readonly operatorNamespace?: string | undefined;
}

const FORMATS = { table: asTable, json: asJsonReport, openreports: asOpenReports };

/** Gives the exit code: 0 when all is in order, 1 when something is not, 2 when something could not be checked. */
export async function reportCommand({ config, output, ...flags }: ReportOptions): Promise<number> {
  const pruneDefaults = readPruneDefaults(flags);
  const scope = scopeFromEnvironment(process.env, flags.operatorNamespace);
  keepHeapSmall();
  const { model, isEstimated, shown, gap, policies } = await withCluster(
    flags,
    { command: 'report' },
    async (cluster) => {
      const { client } = cluster;
      const only = config === undefined ? undefined : nameOfConfig(await resolveConfig(cluster, config));
      const configs = await storedConfigs(client);
      if (!configs) throw new InputError('the cluster has no config CRDs, so it has no configs');
      const shown = configs.filter((each) => nameOfConfig(each) === (only ?? nameOfConfig(each)));
      const gap = only ? undefined : await hiddenConfigs(client);
      // The other configs take part, since they may share an object, or hold it.
      const check = await checkCluster(configs, { client, scope, pruneDefaults });
      const policies = new Map<string, ObjectFinding[]>();
      for (const each of check.model.configs.all)
        if (each.key === (only ?? each.key)) policies.set(each.key, await findingsOfPolicies(client, each));
      return { shown, gap, policies, ...check };
    },
  );

  const time = formatTime(Date.now());
  shown.sort((a, b) => (nameOfConfig(a) < nameOfConfig(b) ? -1 : 1));
  function* sections(): Generator<Section> {
    for (const stored of shown) yield* sectionsOf(model, stored, policies.get(nameOfConfig(stored)) ?? []);
  }
  const summary = tallyOf(sections());
  await print(FORMATS[output]({ sections, time, summary }));
  if (isEstimated) printError("note: you may not send dry runs, so a mutating webhook's change may count as drift\n");
  if (gap) printError(`error: ${gap}\n`);
  printError(`${shown.length === 0 ? 'No configs found' : describe(summary)}.\n`);
  return gap || summary.error > 0 ? 2 : Number(summary.fail + summary.warn > 0);
}

function describe({ pass, skip, fail, warn, error }: Tally): string {
  return `${pass + skip} in order, ${fail + warn} not in order${error > 0 ? `, ${error} could not be checked` : ''}`;
}
