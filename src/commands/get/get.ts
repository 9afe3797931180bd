import { InputError } from '../../api/errors.ts';
import { Report } from '../../manifests/report.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { withCluster } from '../common/cluster.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { keepHeapSmall } from '../common/heap.ts';
import { type ListingOptions, listManaged, type Reader } from '../common/listing.ts';
import { confirmOrphans, hiddenConfigs, isConfigGone } from '../common/orphans.ts';
import { print } from '../common/print.ts';
import type { Row } from '../common/rows.ts';
import { checkNamespace, resolveConfig } from '../common/targets.ts';
import { aligned, kindCell, paintState, printable, widthsOf } from '../common/terminal.ts';
import { storedConfigs } from '../dry-run/controller.ts';
import { listUnmarked, mayHideObjects } from './unmarked.ts';

export interface GetOptions extends ClusterFlags {
  readonly config: string | undefined;
  readonly orphans: boolean;
  readonly output: keyof typeof FORMATS;
}

type Pages = AsyncIterable<readonly Row[]>;

const FORMATS = { table: asTable, json: asJson, yaml: asYaml };
const HEADINGS = ['NAMESPACE', 'KIND', 'NAME', 'CONFIG', 'SOURCE', 'STATE'];
/** So many rows are aligned together. Later ones can only widen a column. */
const ROWS_AT_A_TIME = 1000;

/** Gives the exit code: 2 when objects may be missing. */
export async function getCommand({ config, orphans, output, ...flags }: GetOptions): Promise<number> {
  const { namespace } = flags;
  if (orphans && config !== undefined) throw new InputError('--orphans takes no config, since theirs is gone');
  if (namespace) checkNamespace(namespace);
  keepHeapSmall();
  const report = new Report(process.stderr);
  const gaps = new Set<string>();
  await withCluster(flags, { command: 'get', readsEveryKind: orphans }, async (cluster) => {
    const only = config === undefined ? undefined : await resolveConfig(cluster, config);
    const configs = (await storedConfigs(cluster.client)) ?? [];
    const reader = { ...cluster, onGap: (gap: string): unknown => gaps.add(gap) };
    const hidden = only || orphans ? undefined : await hiddenConfigs(cluster.client);
    if (hidden) gaps.add(hidden);
    await print(FORMATS[output](pagesOf({ configs, only, namespace, orphans }, reader)));
  });
  for (const gap of gaps) report.error(gap);
  return report.failed ? 2 : 0;
}

async function* pagesOf(query: ListingOptions, reader: Reader): Pages {
  const { configs, only, namespace, orphans } = query;
  for await (const page of listManaged(query, reader)) {
    const rows = await confirmOrphans(page, { ...reader, configs });
    yield orphans ? rows.filter(isConfigGone) : rows;
  }
  const hiding = orphans ? [] : (only ? [only] : configs).filter(mayHideObjects);
  for await (const rows of listUnmarked({ ...reader, configs, hiding }))
    yield rows.filter((row) => !namespace || row.namespace === namespace);
}

async function* asTable(pages: Pages): AsyncGenerator<string> {
  const waiting = [HEADINGS];
  let widths: number[] = [];
  const take = (): string => {
    widths = widthsOf(waiting, widths);
    return waiting
      .splice(0)
      .map((cells) => `${aligned(cells, widths)}\n`)
      .join('');
  };
  for await (const rows of pages) {
    for (const row of rows) {
      const { namespace = '-', name, config, source = '-', state } = row;
      waiting.push([...[namespace, kindCell(row), name, config, source].map(printable), paintState(state)]);
    }
    if (waiting.length >= ROWS_AT_A_TIME) yield take();
  }
  if (waiting.length === 1 && waiting[0] === HEADINGS) process.stderr.write('No objects found.\n');
  else yield take();
}

async function* asJson(pages: Pages): AsyncGenerator<string> {
  let before = '[';
  for await (const rows of pages) {
    if (rows.length === 0) continue;
    yield `${before}${rows.map((row) => `\n  ${JSON.stringify(row)}`).join(',')}`;
    before = ',';
  }
  yield before === '[' ? '[]\n' : '\n]\n';
}

async function* asYaml(pages: Pages): AsyncGenerator<string> {
  let isEmpty = true;
  for await (const rows of pages) {
    if (rows.length === 0) continue;
    yield writeYaml(JSON.parse(JSON.stringify(rows)), { blocks: false });
    isEmpty = false;
  }
  if (isEmpty) yield '[]\n';
}
