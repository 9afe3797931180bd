import { DATA_WARNING } from '../common/data-warning.ts';
import { paintDiff } from '../common/diff-lines.ts';
import { paint, printable } from '../common/terminal.ts';
import type { Group } from './groups.ts';
import { headingOf, memberLines, type Result, reasonFor, totalsOf } from './result.ts';

const STYLES = {
  create: ['green', '+'],
  update: ['yellow', '~'],
  recreate: ['red', '±'],
  delete: ['red', '-'],
  release: ['cyan', '='],
  retain: ['cyan', '='],
  'prune later': ['red', '-'],
} as const;

const MAX_MEMBERS = 10;
const MAX_REMARKS = 50;

/** Actions that lose data go at the end, under a warning, and name every object. */
export function asText(result: Result): string[] {
  const { changes, notes } = result;
  const losing = changes.filter(({ losesData }) => losesData).flatMap(linesOf);
  return [
    ...changes.filter(({ losesData }) => !losesData).flatMap(linesOf),
    ...shortened(notes).map((note) => paint('dim', `note: ${printable(note)}`)),
    ...(losing.length > 0 ? ['', paint('red', DATA_WARNING), ...losing] : []),
    totalsOf(result),
  ];
}

export function shortened(lines: readonly string[], max: number = MAX_REMARKS): readonly string[] {
  return lines.length <= max ? lines : [...lines.slice(0, max), `and ${lines.length - max} more; -o json lists all`];
}

function linesOf(group: Group): string[] {
  const { action, count, diff, losesData } = group;
  const [colour, sign] = STYLES[action];
  const members = count === 1 ? [] : shortened(memberLines(group), losesData ? count : MAX_MEMBERS);
  return [
    `${paint(colour, `${sign} ${printable(headingOf(group))}`)} ${paint('dim', `(${printable(reasonFor(group))})`)}`,
    ...members.map((member) => `  * ${printable(member)}`),
    ...(diff.length > 0 ? [...paintDiff(diff, paint), ''] : []),
  ];
}
