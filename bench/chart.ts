import { cell } from './report.ts';
import type { Results, SubjectName } from './results.ts';
import type { Row } from './rows.ts';
import { MAIN, ROWS } from './sections.ts';

const PANELS = ['First rollout', 'Peak memory', 'Repair at rest, p99'];
const WORKLOADS = { A: '7,000 objects', B: '10,800 objects', C: '100,000 objects' };
const COLOURS: Record<SubjectName, string> = {
  nco: '#0b6bcb',
  baseline: '#8fbbe8',
  floor: '#9aa4af',
  peer: '#d9730d',
  kyverno: '#7d4fc4',
};

const CAPTION =
  'Shorter is better. Each group of bars has its own scale. The floor is a bare client that only writes and watches.';

const LEFT = 195;
const TOP = 62;
const PANEL_WIDTH = 240;
const LONGEST_BAR = 135;
const BAR_STEP = 21;
const GROUP_GAP = 22;

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x.toFixed(1)}" y="${y}" ${attributes}>${content.replace(/[&<]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</text>`;
}

/** Each group of bars has its own linear scale, since the workloads differ in size. */
function bars(results: Results, subjects: readonly SubjectName[], row: Row, x: number, top: number): string[] {
  const longest = Math.max(...subjects.map((subject) => row.value(results, subject) ?? 0));
  return subjects.flatMap((subject, index) => {
    const value = row.value(results, subject);
    const y = top + index * BAR_STEP;
    const label = cell(results, subject, row);
    if (value === undefined) return [text(x, y + 12, label, `fill="${COLOURS[subject]}"`)];
    const width = Math.max(1, (value / longest) * LONGEST_BAR);
    return [
      `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="16" rx="2" fill="${COLOURS[subject]}"/>`,
      text(x + width + 6, y + 12, label, subject === 'nco' ? 'font-weight="bold"' : ''),
    ];
  });
}

export function drawChart(results: Results): string {
  const width = LEFT + PANELS.length * PANEL_WIDTH;
  const parts = PANELS.map((title, index) =>
    text(LEFT + index * PANEL_WIDTH, 32, title, 'font-size="14" font-weight="bold"'),
  );
  let top = TOP;
  for (const workload of MAIN) {
    const subjects = results.subjects.filter((subject) => results.of(subject, workload).length > 0);
    if (subjects.length === 0) continue;
    parts.push(
      `<path d="M16 ${top - GROUP_GAP / 2 - 2}H${width - 16}" stroke="#d8dee4"/>`,
      text(16, top + 13, workload, 'font-size="14" font-weight="bold"'),
      text(16, top + 12 + BAR_STEP, WORKLOADS[workload], 'fill="#59636e"'),
      ...subjects.map((subject, index) =>
        text(LEFT - 10, top + index * BAR_STEP + 12, results.label(subject), 'text-anchor="end"'),
      ),
    );
    for (const [index, title] of PANELS.entries()) {
      const row = ROWS.find(({ label }) => label === `${title}, ${workload}`);
      if (row) parts.push(...bars(results, subjects, row, LEFT + index * PANEL_WIDTH, top));
    }
    top += Math.max(subjects.length, 2) * BAR_STEP + GROUP_GAP;
  }
  const height = top + 12;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">`,
    '<title>Rollout time, peak memory and repair latency on each workload</title>',
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...parts,
    text(16, height - 14, CAPTION, 'fill="#59636e"'),
    '</svg>\n',
  ].join('\n');
}
