import { randomUUID } from 'node:crypto';
import { stripVTControlCharacters, styleText } from 'node:util';
import { escapeControls } from '../../api/text.ts';

export type Paint = (colour: 'green' | 'red' | 'yellow' | 'cyan' | 'dim', text: string) => string;

const GAP = 3;
const ESCAPE = '\x1b';
/**
 * Stands for the escape character in our own colours until they are written, so that any other can be escaped. It is
 * random so that no tenant's text can hold it.
 */
const OUR_ESCAPE = randomUUID();

/** Colours only for a terminal, and heeds NO_COLOR and FORCE_COLOR. */
export const paint: Paint = (colour, text) =>
  styleText(colour, escapeControls(text), { stream: process.stdout }).replaceAll(ESCAPE, OUR_ESCAPE);

/** What is written for this text: `paint`'s colours are its only control sequences. */
export function forTerminal(text: string): string {
  return escapeControls(text).replaceAll(OUR_ESCAPE, ESCAPE);
}

/** A reason from the status: green when all is well, yellow when that may only be a matter of time. */
export function paintState(state: string): string {
  if (/^(InSync|MadeOnce|Overridden|Reconciled)$/.test(state)) return paint('green', state);
  return paint(
    /Pending|^(Progressing|Waiting|NotReady|Paused|Suspended|PruneHeld|TargetMissing|ConfigGone|Unknown)$/.test(state)
      ? 'yellow'
      : 'red',
    state,
  );
}

/** Names and messages can hold what a tenant wrote, which must not break their line. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ');
}

export function kindCell({ kind, patch }: { readonly kind: string; readonly patch?: true | undefined }): string {
  return patch ? `${kind} (patch)` : kind;
}

/** Replaces the line of progress, which only a terminal gets. The empty text removes it. */
export function showProgress(text: string): void {
  const { stderr } = process;
  if (!stderr.isTTY) return;
  stderr.cursorTo(0);
  stderr.write(printable(stderr.columns > 0 ? text.slice(0, stderr.columns - 1) : text));
  stderr.clearLine(1);
}

/** Aligns rows as kubectl does. Cells may be painted. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const widths = widthsOf(rows);
  return rows.map((row) => aligned(row, widths));
}

/** The widths that these rows need, and no less than the earlier ones. */
export function widthsOf(rows: readonly (readonly string[])[], earlier: readonly number[] = []): number[] {
  const widths = [...earlier];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, lengthOf(cell));
  return widths;
}

export function aligned(row: readonly string[], widths: readonly number[]): string {
  return row
    .map((cell, i) => cell + ' '.repeat((widths[i] ?? 0) - lengthOf(cell) + GAP))
    .join('')
    .trimEnd();
}

function lengthOf(cell: string): number {
  return stripVTControlCharacters(forTerminal(cell)).length;
}
