import { InputError } from '../../api/errors.ts';
import { APPROVAL_ANNOTATION, encodeApproval, formatTime, readInterventions } from '../../api/interventions.ts';
import type { Config } from '../../api/spec.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { annotate } from '../common/annotate.ts';
import { agrees } from '../common/ask.ts';
import { withCluster } from '../common/cluster.ts';
import { DATA_WARNING, HOLDS_DATA } from '../common/data-warning.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { say } from '../common/print.ts';
import { resolveConfig } from '../common/targets.ts';
import { columns, kindCell, paint, printable } from '../common/terminal.ts';
import { storedConfigs } from '../dry-run/controller.ts';
import { listWaiting, roomForApprovals, type Waiting } from './waiting.ts';

export interface ApproveOptions extends ClusterFlags {
  readonly config: string;
  readonly source?: string | undefined;
  readonly yes: boolean;
}

/** Gives the exit code: 1 when the answer was no. */
export function approveCommand(options: ApproveOptions): Promise<number> {
  return withCluster(options, { command: 'approve', writes: true }, async (cluster) => {
    const { client } = cluster;
    const config = await resolveConfig(cluster, options.config);
    checkCanPrune(config);
    const waiting = await listWaiting(client, config, (await storedConfigs(client)) ?? []);
    const all = waiting.filter(({ source }) => source === (options.source ?? source));
    const whose = nameOfConfig(config) + (options.source === undefined ? '' : ` for ${printable(options.source)}`);
    const unpaused = all.filter(({ isPaused }) => !isPaused);
    const shown = unpaused.slice(0, roomForApprovals(config));
    if (unpaused.length > 0 && shown.length === 0)
      throw new InputError(`the annotations of ${nameOfConfig(config)} leave no room for an approval`);
    await say([
      ...(shown.length > 0 ? table(shown) : [`Nothing of ${whose} is retained, or waits for its delay or its limit.`]),
      ...leftOut(all.length - unpaused.length, 'paused'),
      ...leftOut(
        unpaused.length - shown.length,
        'more than one approval can name; run this again once these have gone',
      ),
    ]);
    if (shown.length === 0) return 0;

    if (!options.yes && !(await agrees(`Prune ${counted(shown)} now? [y/N] `))) {
      await say(['Nothing was approved.']);
      return 1;
    }
    // An approval for another source may not have been carried out yet.
    const { approved } = readInterventions(config.metadata.annotations);
    const earlier = waiting.filter((each) => approved.has(each.token) && !all.includes(each));
    const tokens = [...shown, ...earlier].slice(0, roomForApprovals(config)).map(({ token }) => token);
    await annotate(client, config, { [APPROVAL_ANNOTATION]: encodeApproval(tokens) });
    await say([`${nameOfConfig(config)}: approved the pruning of ${counted(shown)}`]);
    return 0;
  });
}

function checkCanPrune(config: Config): void {
  const { metadata, spec, status } = config;
  const key = nameOfConfig(config);
  if (metadata.deletionTimestamp) throw new InputError(`${key} is being deleted, and that needs no approval`);
  if (spec?.suspend) throw new InputError(`${key} is suspended, so it prunes nothing`);
  if (status?.observedGeneration !== metadata.generation)
    throw new InputError(`the operator has not seen the latest change to ${key}, so what waits is not known yet`);
  if (status?.conditions?.some(({ reason }) => reason === 'InvalidConfig'))
    throw new InputError(`${key} is invalid, so it prunes nothing`);
}

/** What holds data comes last, where it is seen. */
function table(waiting: readonly Waiting[]): string[] {
  const isGrave = ({ kind, patch, holds }: Waiting): boolean => holds !== undefined || (HOLDS_DATA.has(kind) && !patch);
  const isAnyRetained = waiting.some(({ holds }) => holds !== undefined);
  const grave = waiting.filter(isGrave);
  const rows = [...waiting.filter((each) => !isGrave(each)), ...grave].map((each) => {
    const { namespace = '-', name, source, since, holds = '-' } = each;
    return [
      namespace,
      kindCell(each),
      name,
      source,
      formatTime(Date.parse(since)),
      ...(isAnyRetained ? [holds] : []),
    ].map(printable);
  });
  const lines = columns([
    ['NAMESPACE', 'KIND', 'NAME', 'SOURCE', 'WAITING SINCE', ...(isAnyRetained ? ['HOLDS'] : [])],
    ...rows,
  ]);
  if (grave.length > 0) lines.splice(-grave.length, 0, paint('red', DATA_WARNING));
  return lines;
}

function leftOut(count: number, why: string): string[] {
  return count > 0 ? [`Left out: ${objects(count)} that ${count === 1 ? 'is' : 'are'} ${why}.`] : [];
}

/** Pruning a patch withdraws its fields, and leaves the object. */
function counted(waiting: readonly Waiting[]): string {
  const patches = waiting.filter(({ patch }) => patch).length;
  return [
    ...(patches < waiting.length ? [objects(waiting.length - patches)] : []),
    ...(patches > 0 ? [`${patches} ${patches === 1 ? 'patch' : 'patches'}`] : []),
  ].join(' and ');
}

function objects(count: number): string {
  return `${count} ${count === 1 ? 'object' : 'objects'}`;
}
