import { encodeRecord, managerFor, recordOf } from '../../enforce/record.ts';
import type { ConfigState } from '../state/config-state.ts';
import type { Entry } from '../state/entry.ts';
import type { Context } from './context.ts';
import { remember } from './requests.ts';

// Objects whose config is absent are left alone for good. So before a deleted config goes, each object that it leaves
// to another must name that other, even if the other is suspended or cannot write.

function heirsOf({ claims }: Entry): string[] {
  return [...new Set(claims.filter(({ policy }) => policy.mode !== 'Audit').map(({ pair }) => pair.config.key))].sort();
}

export function awaitsHandover(entry: Entry, config: ConfigState): boolean {
  const { live, ownership, claims } = entry;
  if (!live || live.terminating || claims.length === 0 || !ownership?.record.includes(JSON.stringify(config.key)))
    return false;
  const { config: holder, shared = [] } = recordOf(ownership);
  const heirs = heirsOf(entry);
  return heirs.length > 0 && !heirs.some((heir) => heir === holder || shared.includes(heir));
}

/** True if that took a write. */
export async function handOver(context: Context, entry: Entry): Promise<boolean> {
  const { live, ownership } = entry;
  const config = [...context.deleting].find((candidate) => awaitsHandover(entry, candidate));
  if (!config || !live || !ownership || entry.knowledge !== 'known') return false;
  const record = recordOf(ownership);
  const shared = [...new Set([...(record.shared ?? []), ...heirsOf(entry)])].sort();
  const job = { entry, config, ref: entry.ref, manager: managerFor(ownership.adopted) };
  await remember(context, job, live, { ...ownership, record: encodeRecord({ ...record, shared }) });
  return true;
}
