import { placeholders } from '../../generated-values/placeholders.ts';
import { scopeFromEnvironment } from '../../select/scope.ts';
import { createEngines } from '../../template/engines.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { withCluster } from '../common/cluster.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { print } from '../common/print.ts';
import { type PruneFlags, readPruneDefaults } from '../common/prune-flags.ts';
import { resolveTarget } from '../common/targets.ts';
import { paint, printable } from '../common/terminal.ts';
import { type Explanation, explain } from './explanation.ts';
import { explanationLines } from './text.ts';

export interface ExplainOptions extends ClusterFlags, PruneFlags {
  readonly target: string;
  readonly operatorNamespace?: string | undefined;
  readonly output: 'text' | 'json' | 'yaml';
}

const ASSUMPTION =
  'note: this assumes that the operator has the same prune flags, WATCH_NAMESPACE and ALLOW_SYSTEM_NAMESPACES as this command';

export async function explainCommand({ target, output, ...flags }: ExplainOptions): Promise<void> {
  const pruneDefaults = readPruneDefaults(flags);
  const scope = scopeFromEnvironment(process.env, flags.operatorNamespace);
  const engines = createEngines();
  try {
    const explanation = await withCluster(flags, { command: 'explain' }, async (cluster) =>
      explain(await resolveTarget(cluster, target), { ...cluster, engines, scope, pruneDefaults }),
    );
    await print([formatted(explanation, output)]);
  } finally {
    engines.close();
  }
}

function formatted(explanation: Explanation, output: ExplainOptions['output']): string {
  const json = JSON.stringify(explanation, (_key, value) => (typeof value === 'string' ? shown(value) : value), 2);
  if (output === 'json') return `${json}\n`;
  if (output === 'yaml') return writeYaml(JSON.parse(json), { blocks: true });
  return `${[...explanationLines(JSON.parse(json)), paint('dim', ASSUMPTION)].join('\n')}\n`;
}

function shown(text: string): string {
  return printable(placeholders.shown(text));
}
