import { DATA_WARNING } from '../common/data-warning.ts';
import { printable } from '../common/terminal.ts';
import type { Group } from './groups.ts';
import { headingOf, memberLines, type Result, reasonFor, totalsOf } from './result.ts';

/** A longer list of objects is folded away. */
const MAX_OPEN = 10;

/**
 * For a pull request's comment. All text from the cluster or the files stands in code blocks, where it can make no
 * link, mention or markup. What needs attention comes first.
 */
export function asMarkdown(result: Result): string[] {
  const { changes, notes, errors } = result;
  const losing = changes.filter(({ losesData }) => losesData).flatMap(sectionOf);
  const others = changes.filter(({ losesData }) => !losesData).flatMap(sectionOf);
  return [
    `### ${totalsOf(result)}`,
    ...titled('Errors, which may leave this preview incomplete:', codeBlock('text', errors)),
    ...titled(DATA_WARNING, losing),
    ...titled('Changes:', others),
    ...titled('Notes:', codeBlock('text', notes)),
  ];
}

function titled(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', `**${title}**`, ...lines];
}

function sectionOf(group: Group): string[] {
  const { count, diff, losesData } = group;
  const heading = printable(`# ${headingOf(group)} (${reasonFor(group)})`);
  const members = count === 1 ? [] : memberLines(group).map(printable);
  if (count <= MAX_OPEN || losesData)
    return codeBlock('diff', [heading, ...members.map((each) => `#   ${each}`), ...diff]);
  const list = [`<details><summary>All ${count} objects</summary>`, ...codeBlock('text', members), '', '</details>'];
  return [...codeBlock('diff', [heading, ...diff]), '', ...list];
}

/** Its fence is longer than any run of backticks in it, so that no text can end it. */
function codeBlock(language: string, lines: readonly string[]): string[] {
  if (lines.length === 0) return [];
  const runs = lines.flatMap((line) => line.match(/`+/g) ?? []);
  const fence = '`'.repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return ['', fence + language, ...lines, fence];
}
