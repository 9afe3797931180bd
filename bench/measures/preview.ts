import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { namespaceConfigs } from '../configs.ts';
import type { Manifest } from '../objects.ts';
import type { Session } from '../session.ts';
import { namespaceOf, tenantOf, type Workload } from '../workloads.ts';
import { type Run, timeCommand } from './command.ts';

/** `nco diff --base` over the workload as files, with one of its templates edited and with all of them. */
export async function previews(session: Session, command: string): Promise<void> {
  const templates = session.workload.configs.flat().length;
  const one = await preview(session, command, 1);
  session.record('previewSeconds', one.seconds);
  session.record('previewMiB', one.peakMiB);
  const all = await preview(session, command, templates);
  session.record('previewAllSeconds', all.seconds);
  session.record('previewAllMiB', all.peakMiB);
}

async function preview(session: Session, command: string, edited: number): Promise<Run> {
  const { workload, plane } = session;
  const namespaces = Array.from({ length: workload.namespaces }, (_, index) => namespaceOf(tenantOf(index)));
  const folderOf = (name: string, version: Workload): string => {
    const folder = join(plane.directory, name);
    mkdirSync(folder, { recursive: true });
    for (const [file, objects] of Object.entries({ namespaces, configs: namespaceConfigs(version) }))
      writeFileSync(
        join(folder, `${file}.yaml`),
        objects.map((each) => stringify(each, { version: '1.1' })).join('---\n'),
      );
    return folder;
  };
  const edit =
    (manifest: Manifest, index: number): Manifest =>
    (tenant) =>
      manifest(tenant, index < edited);
  const changed = { ...workload, configs: workload.configs.map((manifests) => manifests.map(edit)) };
  const args = [command, 'diff', '--base', folderOf('base', workload), '-f', folderOf('changed', changed)];

  let totals = '';
  const run = await timeCommand(session, args, 1, (line) => {
    totals = line;
  });
  if (totals !== `${edited * workload.namespaces} to update.`) throw new Error(`nco diff --base said: ${totals}`);
  return run;
}
