import type { Config } from '../../api/spec.ts';
import { recordedConfigs } from '../../controller/model/recorded.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { summarise } from '../../controller/report/summary.ts';
import type { Client } from '../../kube/client.ts';
import { scopeFromEnvironment } from '../../select/scope.ts';
import { checkCluster } from '../common/check.ts';
import { findingOf, findingsOfUnplaced, type ObjectFinding, verdictOn } from '../common/findings.ts';
import { readPruneDefaults } from '../common/prune-flags.ts';
import { keyOfObject, Reported } from '../common/reported.ts';
import type { Row } from '../common/rows.ts';
import { errorsAsSeenByCaller } from '../dry-run/rights.ts';

// An object that is only audited, or could not be made, has no markers to be listed by, and the status names only 50.

/** Whether the config may have objects that neither a list nor its status shows. */
export function mayHideObjects(config: Config): boolean {
  const { objects: named, isCurrent, ready } = new Reported(config);
  const { objects = 0, inSync = 0 } = config.status ?? {};
  const modes = config.spec?.templates?.map(({ mode }) => mode) ?? [];
  if (!isCurrent) return modes.includes('Audit');
  if (named.length >= objects) return false;
  const isAtRest = ready?.reason !== 'Progressing' && !config.spec?.suspend;
  const troubled = named.filter(({ state }) => state !== 'InSync').length;
  return modes.includes('Audit') || modes.includes('Once') || (isAtRest && inSync + troubled < objects);
}

export interface UnmarkedQuery {
  /** All that the cluster has. */
  readonly configs: readonly Config[];
  /** Those whose objects to give. */
  readonly hiding: readonly Config[];
  readonly client: Client;
  readonly onGap: (message: string) => void;
}

/** Finds those objects by rendering the configs. It leaves out what the status names, which has been listed. */
export async function* listUnmarked({ configs, hiding, client, onGap }: UnmarkedQuery): AsyncGenerator<Row[]> {
  if (hiding.length === 0) return;
  const { model } = await checkCluster(configs, {
    client,
    scope: scopeFromEnvironment(process.env),
    pruneDefaults: readPruneDefaults({}),
  });
  for (const stored of hiding) {
    const key = nameOfConfig(stored);
    const config = model.configs.all.find((each) => each.key === key);
    if (!config) continue;
    const reported = new Reported(stored);
    const listed = new Set(reported.objects.map(keyOfObject));
    const blind = [
      ...summarise(model, config)
        .problems.map((problem) => verdictOn(problem, config))
        .filter(({ result }) => result === 'error'),
      ...[...config.failing].flatMap(errorsAsSeenByCaller).filter(({ unchecked }) => unchecked),
    ];
    if (blind[0]) onGap(`objects of ${key} that have no markers may be missing, since ${blind[0].message}`);
    for (const pair of config.pairs.values()) {
      const unmarked = pair.claims.filter(({ entry }) => !recordedConfigs(entry).includes(key));
      const isNew = (object: ObjectFinding): boolean => listed.size < listed.add(keyOfObject(object)).size;
      yield [...unmarked.map((claim) => findingOf(model, claim, reported)), ...findingsOfUnplaced(pair)]
        .filter(isNew)
        .map(({ result: _, ...object }) => ({ ...object, config: key, source: pair.source }));
    }
  }
}
