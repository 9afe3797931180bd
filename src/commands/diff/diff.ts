import { InputError } from '../../api/errors.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import { configsIn } from '../../manifests/configs.ts';
import { readManifests, type SyntaxTrees } from '../../manifests/manifests.ts';
import { Report } from '../../manifests/report.ts';
import { scopeFromEnvironment } from '../../select/scope.ts';
import { createEngines } from '../../template/engines.ts';
import { withCluster } from '../common/cluster.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { limitHeapGrowth } from '../common/heap.ts';
import { print, printError } from '../common/print.ts';
import { type PruneFlags, readPruneDefaults } from '../common/prune-flags.ts';
import { printable, showProgress } from '../common/terminal.ts';
import { Catalog } from '../render/catalog.ts';
import { checkSources } from '../render/inventory.ts';
import { warnOfMistyped } from '../render/mistyped.ts';
import { againstBase } from './against-base.ts';
import { againstCluster } from './against-cluster.ts';
import { asMarkdown } from './markdown.ts';
import { checkApart } from './nesting.ts';
import type { FileTree, Preview, PreviewSettings } from './preview.ts';
import { type Result, resultOf } from './result.ts';
import { asText, shortened } from './text.ts';

export interface DiffOptions extends ClusterFlags, PruneFlags {
  readonly files: readonly string[];
  /** The files as they were. With these, no cluster is asked. */
  readonly base?: readonly string[] | undefined;
  readonly prune: boolean;
  readonly output: keyof typeof FORMATS;
  readonly operatorNamespace?: string | undefined;
}

const FORMATS = {
  text: asText,
  markdown: asMarkdown,
  json: (result: Result): string[] => [JSON.stringify(result, null, 2)],
};

/** Gives the exit code: 0 for no change, 1 for changes, 2 when errors leave the picture incomplete. */
export async function diffCommand(options: DiffOptions): Promise<number> {
  const { files, base, prune, output } = options;
  if (files.length === 0 && base) throw new InputError('--base needs -f, to name the files as they are to be');
  if (files.length === 0 && prune) throw new InputError('--prune needs -f, to tell which configs are to stay');
  const pruneDefaults = readPruneDefaults(options);
  const scope = scopeFromEnvironment(process.env, options.operatorNamespace);
  const report = new Report(process.stderr);
  limitHeapGrowth();
  const engines = createEngines();
  try {
    const settings = { engines, scope, pruneDefaults, onProgress: showProgress };
    const preview = await previewOf(options, settings, report).finally(() => showProgress(''));
    if (!preview) return 2;
    const result = resultOf(preview);
    await print([placeholders.shown(`${FORMATS[output](result).join('\n')}\n`)]);
    for (const error of shortened(result.errors)) report.error(printable(error));
    return report.failed ? 2 : Number(result.changes.length > 0);
  } catch (error) {
    if (error instanceof InputError) throw error;
    // Node would exit with 1, which a pipeline takes for a preview that has found changes.
    console.error(error);
    return 2;
  } finally {
    engines.close();
  }
}

/** Undefined if a config in the files is invalid. */
async function previewOf(
  options: DiffOptions,
  settings: PreviewSettings,
  report: Report,
): Promise<Preview | undefined> {
  const { files, base, prune } = options;
  if (base) await checkApart(base, files);
  const parsed: SyntaxTrees = new Map();
  const tree = files.length > 0 ? await readTree(files, report, parsed) : undefined;
  if (report.failed) return undefined;
  if (tree && base) {
    // A change must be able to mend an invalid config in the base.
    const inBase = new Report({ write: (text) => printError(text.replace(/^\w+: /, 'warning: in the base: ')) });
    const old = await readTree(base, inBase, parsed);
    parsed.clear();
    if (old.objects.length + tree.objects.length === 0) throw new InputError('the input holds no Kubernetes object');
    return againstBase(old, tree, settings);
  }
  // A wrong path must not read as a repository whose configs have all been deleted.
  if (prune && tree?.configs.length === 0) throw new InputError('--prune needs files that hold a config');
  if (tree?.objects.length === 0) throw new InputError('the input holds no Kubernetes object');
  return withCluster(options, { command: 'diff' }, (cluster) => againstCluster(tree, cluster, { ...settings, prune }));
}

async function readTree(paths: readonly string[], report: Report, parsed: SyntaxTrees): Promise<FileTree> {
  const manifests = await readManifests(paths, report, undefined, parsed);
  checkSources(manifests);
  warnOfMistyped(manifests, new Catalog(manifests.map(({ object }) => object)), report);
  // Only the objects are kept, since a manifest holds on to the syntax tree of its file.
  return {
    objects: manifests.map(({ object }) => object),
    configs: configsIn(manifests, report).map(({ config }) => config),
  };
}
