import { contentLine, type Gap, isMapEntry } from '../gaps.ts';
import type { ManifestPath } from './manifest-error.ts';
import { countBefore, type Slot } from './slots.ts';

/** A colon, an opening bracket or a block's header, then blanks and comments. */
const OPENING = /\s*:?\s*(?:[[{"']|[|>][-+\d]*)?(?:\s|#.*)*/y;

/** The path of the value that this gap leaves wanting, if any. */
export function pathOfGap(gap: Gap, text: string, slots: readonly Slot[]): ManifestPath | undefined {
  if (gap.path) return placeInEncoded(gap, gap.path, slots);
  if (gap.lead === undefined) {
    const slot = slots[countBefore(slots, gap.start + 1) - 1];
    return slot && holds(slot, gap.start) ? slot.path : undefined;
  }
  const slot = slots[countBefore(slots, gap.start) - 1];
  return slot && isVacant(slot) && wouldFill(slot, text, gap.start, gap.lead) ? slot.path : undefined;
}

function holds({ node }: Slot, offset: number): boolean {
  return node.type === 'scalar' ? node.start <= offset && offset < node.end : node.start === offset;
}

function isVacant({ node }: Slot): boolean {
  if (node.type === 'scalar') return node.text.trim() === '';
  return (node.type === 'map' ? node.entries : node.items).length === 0;
}

/** Text that was left out may have been meant for this slot, or have been a sibling, or another object. */
function wouldFill(slot: Slot, text: string, offset: number, lead: string): boolean {
  OPENING.lastIndex = slot.keyEnd;
  if (offset > slot.keyEnd + (OPENING.exec(text)?.[0].length ?? 0)) return false;
  if (slot.node.type !== 'scalar') return true;
  const lineStart = text.lastIndexOf('\n', offset - 1) + 1;
  const onKeyLine = lineStart <= slot.keyEnd;
  if (onKeyLine && /^[ \t]*[^\s#]/.test(lead)) return true;
  const line = contentLine((onKeyLine ? '' : text.slice(lineStart, offset)) + lead) ?? '';
  const deeper = line.search(/\S/) - (slot.start - text.lastIndexOf('\n', slot.start) - 1);
  // A list may stand in its key's column.
  return deeper > 0 || (deeper === 0 && !isMapEntry(line) && !line.startsWith('---'));
}

/** The first slot inside an encoded map or list shows where all of it went. Without one, it is part of a string. */
function placeInEncoded({ start, end }: Gap, path: ManifestPath, slots: readonly Slot[]): ManifestPath | undefined {
  let index = countBefore(slots, start);
  while (slots[index]?.keyEnd === start) index++;
  const first = slots[index];
  if (first === undefined || first.start >= end) {
    const whole = slots[index - 1];
    if (whole === undefined || !holds(whole, start)) return undefined;
    return whole.node.type === 'scalar' ? whole.path : [...whole.path, ...path];
  }
  const [head = '', ...rest] = path;
  const before = first.path.at(-1);
  return [
    ...first.path.slice(0, -1),
    typeof head === 'number' && typeof before === 'number' ? before + head : head,
    ...rest,
  ];
}
