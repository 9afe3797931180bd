import { InputError } from '../api/errors.ts';
import { placeholders } from '../generated/placeholders.ts';
import { requireConfigs } from '../input/configs.ts';
import { readManifests } from '../input/manifests.ts';
import { Report } from '../input/report.ts';
import { formatPreview } from '../preview/format.ts';
import { preview } from '../preview/preview.ts';
import { scopeFromEnvironment } from '../select/scope.ts';
import { createEngines } from '../template/engines.ts';
import { withCluster } from './cluster.ts';
import type { ClusterFlags } from './flags.ts';
import { print } from './print.ts';
import { type PruneFlags, readPruneDefaults } from './prune-flags.ts';
import { paint, showProgress } from './terminal.ts';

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
