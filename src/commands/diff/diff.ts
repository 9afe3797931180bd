import { InputError } from '../../api/errors.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import { requireConfigs } from '../../manifests/configs.ts';
import { readManifests } from '../../manifests/manifests.ts';
import { Report } from '../../manifests/report.ts';
import { scopeFromEnvironment } from '../../select/scope.ts';
import { createEngines } from '../../template/engines.ts';
import { withCluster } from '../common/cluster.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { print } from '../common/print.ts';
import { type PruneFlags, readPruneDefaults } from '../common/prune-flags.ts';
import { paint, showProgress } from '../common/terminal.ts';
import { formatPreview } from './format.ts';
import { preview } from './preview.ts';

export interface DiffOptions extends ClusterFlags, PruneFlags {
  readonly files: readonly string[];
  readonly prune: boolean;
  readonly operatorNamespace?: string | undefined;
}

/** Gives the exit code: 0 for no change, 1 for changes, 2 when errors leave the picture incomplete. */
export async function diffCommand({ files, prune, ...flags }: DiffOptions): Promise<number> {
  if (prune && files.length === 0) throw new InputError('--prune needs -f, to tell which configs are to stay');
  const pruneDefaults = readPruneDefaults(flags);
  const scope = scopeFromEnvironment(process.env, flags.operatorNamespace);
  const report = new Report(process.stderr);
  const given = files.length > 0 ? requireConfigs(await readManifests(files, report), report) : [];
  if (report.failed) return 2;

  const engines = createEngines();
  try {
    const configs = given.map(({ config }) => config);
    const result = await withCluster(flags, { command: 'diff' }, ({ client, signal }) =>
      preview(configs, { client, engines, scope, pruneDefaults, signal, prune, onProgress: showProgress }),
    ).finally(() => showProgress(''));
    const { lines, errors, changes } = formatPreview(result, paint);
    await print(lines.map((line) => `${placeholders.shown(line)}\n`));
    for (const error of errors) report.error(error);
    return report.failed ? 2 : Number(changes);
  } finally {
    engines.close();
  }
}
