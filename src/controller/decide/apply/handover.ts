import { sameJson } from '../../../api/object.ts';
import {
  decodeRecord,
  encodeRecord,
  fitsRecord,
  managerFor,
  namesConfig,
  recordOf,
} from '../../../enforce/records/record.ts';
import { type ConfigState, type Entry, writes } from '../../model/rows.ts';
import type { Step } from '../step.ts';
import type { View } from '../view.ts';
import type { Holding } from './holder.ts';
import { otherSourcesOf, otherTemplatesOf } from './target.ts';

// Objects whose config is absent are left alone for good. So before a deleted config goes, each object that it leaves
// to another must name that other, even if the other is suspended or cannot write.

export function awaitsHandover(entry: Entry, { key }: ConfigState): boolean {
  const { live, ownership, claims } = entry;
  if (!live || live.terminating || claims.length === 0 || !ownership || !namesConfig(ownership, key)) return false;
  const stored = decodeRecord(live.record, entry.identity);
  const successors = successorsOf(entry);
  const isNamed = successors.some((successor) => successor === stored?.config || stored?.shared?.includes(successor));
  return successors.length > 0 && !isNamed && fitsRecord(live, withSuccessors(entry, ownership.record));
}

export function handOver({ entry, model }: View): Step | undefined {
  const { live, ownership } = entry;
  const config = model.configs.all.find((each) => each.life === 'pruning' && awaitsHandover(entry, each));
  if (!config || !live || !ownership) return undefined;
  const job = { entry, config, resource: entry.refAs().resource, manager: managerFor(ownership.adopted) };
  if (entry.knowledge !== 'known') return { do: 'read', job };
  return { do: 'mark', job, live, ownership: { ...ownership, record: withSuccessors(entry, ownership.record) } };
}

function successorsOf({ claims }: Entry): string[] {
  return claims.filter(writes).map(({ pair }) => pair.config.key);
}

function withSuccessors(entry: Entry, text: string): string {
  const record = recordOf({ record: text });
  const shared = [...new Set([...(record.shared ?? []), ...successorsOf(entry)])].sort();
  return encodeRecord({
    ...record,
    shared,
    otherSources: otherSourcesOf(entry, record.source, record),
    otherTemplates: otherTemplatesOf(entry, record.text, record),
  });
}

/** A config's delay and limit outlast its claim on a shared object, so the record notes when that claim ended. */
export function noteLeavers({ entry, model, now }: View, { holder, record, shared }: Holding): Step | undefined {
  const holderKey = holder.pair.config.key;
  if (!record || !entry.ownership || (record.config === holderKey && !record.shared && !record.left)) return undefined;
  const hasLeft = (key: string): boolean => key !== holderKey && !shared.includes(key);
  const leavers = [record.config, ...(record.shared ?? [])].filter((key) => model.configs.get(key)?.plan.delayMs);
  const all = { ...Object.fromEntries(leavers.map((key) => [key, new Date(now.wall).toISOString()])), ...record.left };
  const left = Object.fromEntries(Object.entries(all).filter(([key]) => hasLeft(key)));
  if (sameJson(left, record.left ?? {})) return undefined;
  return {
    do: 'setRecord',
    record: encodeRecord({ ...record, left: Object.keys(left).length > 0 ? left : undefined }),
  };
}
