import { readFileSync, writeFileSync } from 'node:fs';
import { repoPath } from '../test/support/repo.ts';
import { drawChart } from './chart.ts';
import { cell, isMeasured, markdownTable, notes } from './report.ts';
import type { Results, SubjectName } from './results.ts';
import { row } from './rows.ts';
import { SECTIONS, type Section } from './sections.ts';

const INSTALLS = [
  ['A', '7,000 objects in 700 namespaces'],
  ['B', '10,800 objects from 60 configs'],
  ['C', '100,000 objects in 10,000 namespaces'],
  ['D', '300 copies of a 900 kB object'],
] as const;

const SIZING = [
  ['Peak memory', 'peakMiB', ' MiB'],
  ['First rollout', 'rolloutSeconds', ' s'],
  ['Its CPU time', 'rolloutCpuSeconds', ' s'],
  ['Core at rest', 'restCpuPercent', '%'],
  ['Repair, p99', 'repairMs', ' ms'],
  ['Restart', 'restartSeconds', ' s'],
] as const;

function sizing(results: Results): string {
  const lines = INSTALLS.filter(([workload]) => results.of('nco', workload).length > 0).map(([workload, words]) => [
    `${words} (${workload})`,
    ...SIZING.map(([label, figure, unit]) => cell(results, 'nco', row(label, workload, figure, unit))),
  ]);
  return markdownTable(['Install', ...SIZING.map(([label]) => label)], lines);
}

function section(results: Results, { title, rows }: Section): string | undefined {
  const subjects = results.subjects.filter((subject) => rows.some((each) => isMeasured(results, subject, each)));
  const lines = rows
    .filter((each) => subjects.some((subject) => isMeasured(results, subject, each)))
    .map((each) => [each.label, ...subjects.map((subject) => cell(results, subject, each))]);
  const header = ['Measure', ...subjects.map((subject) => results.label(subject))];
  return lines.length === 0 ? undefined : `### ${title}\n\n${markdownTable(header, lines)}`;
}

function figures(results: Results): string {
  const tables = SECTIONS.map((each) => section(results, each));
  const lacking = [
    ...SECTIONS.filter((_, index) => !tables[index]).map(({ title }) =>
      title.replace(/^./, (first) => first.toLowerCase()),
    ),
    ...(results.subjects.includes('kyverno') ? [] : ['Kyverno']),
  ];
  const gaps = lacking.length > 0 ? `\n- No figures are recorded for: ${lacking.join('; ')}.` : '';
  return [notes(results) + gaps, ...tables].filter(Boolean).join('\n\n');
}

/** nco on the main workloads, beside the peers that were measured. */
function summary(results: Results): string {
  const peers = results.subjects.filter((subject) => subject === 'peer' || subject === 'kyverno');
  const lines = INSTALLS.slice(0, 3).map(([workload, words]) => {
    const [rollout, memory] = [row('', workload, 'rolloutSeconds', ' s'), row('', workload, 'peakMiB', ' MiB')];
    const ofPeer = (peer: SubjectName): string => {
      if (results.of(peer, workload).length === 0) return 'not measured';
      const time = isMeasured(results, peer, rollout) ? '' : 'unfinished at the ';
      return `${time}${cell(results, peer, rollout)}, with ${cell(results, peer, memory)}`;
    };
    const own = [rollout, memory, row('', workload, 'repairMs', ' ms')].map((each) => cell(results, 'nco', each));
    return [words, ...own, ...peers.map(ofPeer)];
  });
  const header = ['Install', 'First rollout', 'Peak memory', 'Repair, p99'];
  return markdownTable([...header, ...peers.map((peer) => results.label(peer))], lines);
}

function withParts(path: string, parts: Record<string, string>): string {
  let page = readFileSync(repoPath(path), 'utf8');
  for (const [name, text] of Object.entries(parts)) {
    const part = new RegExp(`(<!-- ${name}: .*-->\\n)[\\s\\S]*(<!-- end of ${name} -->)`);
    if (!part.test(page)) throw new Error(`${path} has lost the comments that mark its ${name}`);
    page = page.replace(part, (_, start, end) => `${start}\n${text}\n\n${end}`);
  }
  return page;
}

/** By path: the pages with their marked parts rewritten, the chart and the samples. */
export function docsFiles(results: Results): Record<string, string> {
  if (results.trials.some(({ scale }) => scale !== 1)) throw new Error('the docs take only results at scale 1');
  const lines = results.trials.map((trial) => JSON.stringify(trial));
  return {
    'README.md': withParts('README.md', { figures: summary(results) }),
    'docs/development/performance.md': withParts('docs/development/performance.md', {
      sizing: sizing(results),
      figures: figures(results),
    }),
    'docs/development/performance.svg': drawChart(results),
    'docs/development/performance.json': `[\n${lines.join(',\n')}\n]\n`,
  };
}

export function writeDocs(results: Results): void {
  for (const [path, text] of Object.entries(docsFiles(results))) writeFileSync(repoPath(path), text);
}
