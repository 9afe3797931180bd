import type { CheckResult } from '../common/findings.ts';
import { aligned, kindCell, paintState, printable, widthsOf } from '../common/terminal.ts';
import type { Line, Section } from './lines.ts';

export type Tally = Record<CheckResult, number>;

export interface Evidence {
  /** Each call starts over. */
  sections(): Iterable<Section>;
  /** When the check ended, in RFC 3339. */
  readonly time: string;
  readonly summary: Tally;
}

const HEADINGS = ['CONFIG', 'SOURCE', 'KIND', 'NAMESPACE', 'NAME', 'TIME', 'STATE', 'MESSAGE'];

export function tallyOf(sections: Iterable<Section>): Tally {
  const tally = { pass: 0, fail: 0, warn: 0, error: 0, skip: 0 };
  for (const section of sections) for (const { result } of section) tally[result]++;
  return tally;
}

export function* asTable({ sections, time }: Evidence): Generator<string> {
  const cellsOf = (line: Line): string[] => {
    const { config, source = '-', namespace = '-', name, state } = line;
    return [...[config, source, kindCell(line), namespace, name].map(printable), time, paintState(state)];
  };
  let widths = widthsOf([HEADINGS]);
  for (const section of sections()) widths = widthsOf(section.map(cellsOf), widths);
  yield `${aligned(HEADINGS, widths)}\n`;
  // The message is last, so it need not be aligned.
  const textOf = (cells: readonly string[]): string => `${aligned(cells, widthsOf([cells], widths))}\n`;
  for (const section of sections())
    yield section.map((line) => textOf([...cellsOf(line), printable(line.message ?? '')])).join('');
}

export function* asJsonReport({ sections, time, summary }: Evidence): Generator<string> {
  yield `{"time":"${time}","summary":${JSON.stringify(summary)},"results":[`;
  let before = '';
  for (const section of sections()) {
    yield before + section.map((line) => `\n  ${JSON.stringify(line)}`).join(',');
    before = ',';
  }
  yield '\n]}\n';
}
