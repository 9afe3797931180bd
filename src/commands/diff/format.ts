import { structuredPatch } from 'diff';
import { type Json, type KubeObject, sameJson } from '../../api/object.ts';
import { disposalFor } from '../../controller/decide/prune/disposal.ts';
import type { Job } from '../../controller/decide/step.ts';
import { secretsAround, shownRef } from '../../controller/model/secrets.ts';
import { describeRenderError } from '../../controller/report/verdict.ts';
import { manifestOf } from '../../enforce/requests/requests.ts';
import { type Content, contentOf } from '../../enforce/snapshot.ts';
import { describeRef } from '../../kube/resource.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { masked, withoutMarkers, withoutSameAnnotations } from '../dry-run/masking.ts';
import type { Change } from '../dry-run/recording-writer.ts';
import type { Preview } from './preview.ts';

export type Paint = (colour: 'green' | 'red' | 'yellow' | 'cyan' | 'dim', text: string) => string;

export interface Printout {
  readonly lines: readonly string[];
  readonly errors: readonly string[];
  /** Something that a user can see would change. Markers alone do not count. */
  readonly changes: boolean;
}

const HEADINGS = {
  create: ['green', '+'],
  update: ['yellow', '~'],
  recreate: ['red', '±'],
  delete: ['red', '-'],
  release: ['cyan', '='],
} as const;

/** Deleting one of these deletes data that no template can bring back. */
export const HOLDS_DATA = new Set(['Namespace', 'PersistentVolumeClaim']);
export const DATA_WARNING =
  'WARNING: deleting a Namespace deletes all that is in it, and deleting a claim can delete its data:';
const MAX_NAMED = 3;

export function formatPreview({ changes, configs, lacking, retentions }: Preview, paint: Paint): Printout {
  const lines: string[] = [];
  const grave: string[] = [];
  const errors: string[] = [];
  const tally = new Map<string, number>();
  const count = (what: string): unknown => tally.set(what, (tally.get(what) ?? 0) + 1);
  const order = ({ job, config }: Change): string => `${config.key} ${job.entry.key} ${job.entry.kind.name}`;

  let markersOnly = 0;
  for (const change of changes.toSorted((a, b) => (order(a) < order(b) ? -1 : 1))) {
    const { job, verb, before, after } = change;
    const from = before && withoutMarkers(contentOf(before));
    const to = after && withoutMarkers(after);
    if (verb === 'update' && sameJson(from, to)) {
      markersOnly++;
      continue;
    }
    const [colour, sign] = HEADINGS[verb];
    count(verb);
    (verb === 'delete' && HOLDS_DATA.has(job.entry.kind.name) ? grave : lines).push(
      `${paint(colour, `${sign} ${verb} ${describeRef(shownRef(job.entry, job.resource))}`)} ${paint('dim', `(${change.config.key})`)}`,
    );
    if (to) lines.push(...diffLines(job, from, to, paint), '');
  }

  for (const { job, holds } of retentions.toSorted((a, b) => (a.job.entry.identity < b.job.entry.identity ? -1 : 1))) {
    count('retain');
    const why = `(${job.config.key}: no longer rendered, but retained because it holds ${holds}; nco approve lets it go)`;
    lines.push(`${paint('cyan', `= retain ${describeRef(shownRef(job.entry, job.resource))}`)} ${paint('dim', why)}`);
  }

  for (const { config, summary } of configs) {
    for (const entry of config.unwanted) {
      const { state, message = '' } = entry.unwanted?.outcome ?? {};
      if (state !== 'prunePending' && state !== 'pruneBlocked') continue;
      count('prune later');
      const what = `${entry.kind.patchedBy ? 'the patch on ' : ''}${describeRef(shownRef(entry))}`;
      (HOLDS_DATA.has(entry.kind.name) && disposalFor(entry) === 'delete' ? grave : lines).push(
        `${paint('red', `- prune later ${what}`)} ${paint('dim', `(${config.key}: ${message})`)}`,
      );
    }
    if (config.plan.suspended) lines.push(paint('dim', `note: ${config.key} is suspended`));
    if (summary.missingTargets > 0)
      lines.push(paint('dim', `note: ${config.key}: objects to patch that do not exist: ${summary.missingTargets}`));
    const failures = summary.listed.filter(({ outcome }) => outcome.state === 'failed');
    const unlisted = summary.counts.failed - failures.length;
    const messages = [
      ...summary.problems.map(({ message }) => message),
      ...summary.renderErrors.map(describeRenderError),
      ...failures.map(({ key, outcome }) => `${key}: ${outcome.reason}: ${outcome.message}`),
      ...(unlisted > 0 ? [`${unlisted} more objects would fail`] : []),
    ];
    errors.push(...messages.map((message) => `${config.key}: ${message}`));
    for (const { key, outcome } of summary.listed) {
      if (['drifted', 'held', 'kept', 'waiting', 'paused'].includes(outcome.state))
        lines.push(paint('dim', `note: ${key}: ${outcome.message}`));
    }
  }

  for (const key of lacking.deleted ? lacking.keys : []) {
    const stays = configs.some(({ config }) => config.key === key && config.plan.keepOnDelete);
    count('delete');
    const why = `(the files lack it${stays ? '; keepOnDelete leaves its objects' : ''})`;
    lines.push(`${paint('red', `- delete ${key.replace('/', ' ')}`)} ${paint('dim', why)}`);
  }
  if (!lacking.deleted && lacking.keys.length > 0) lines.push(paint('dim', noteOnLacking(lacking.keys)));
  const warned = grave.length > 0 ? ['', paint('red', DATA_WARNING), ...grave] : [];

  const totals = [...tally].map(([what, number]) => `${number} to ${what}`).join(', ');
  const markers =
    markersOnly > 0
      ? ` ${markersOnly} ${markersOnly === 1 ? 'object gets' : 'objects get'} only the operator's markers.`
      : '';
  return { lines: [...lines, ...warned, `${totals || 'No changes'}.${markers}`], errors, changes: tally.size > 0 };
}

function noteOnLacking(keys: readonly string[]): string {
  const names = [...keys.slice(0, MAX_NAMED), ...(keys.length > MAX_NAMED ? ['...'] : [])].join(', ');
  const [counted, them] = keys.length === 1 ? ['1 config', 'it'] : [`${keys.length} configs`, 'them'];
  return `note: the cluster has ${counted} that the files lack (${names}); --prune shows what deleting ${them} would do`;
}

/** With Secret values hidden. */
export function diffLines(job: Job, from: Content | undefined, to: Content, paint: Paint): string[] {
  const isSecret = job.entry.kind.type === 'Secret';
  const shown = (side: Content, other: Content | undefined): KubeObject =>
    manifestOf(shownRef(job.entry, job.resource), isSecret && other ? withoutSameAnnotations(side, other) : side);
  const sides = masked(from && shown(from, to), shown(to, from), isSecret, secretsAround(job.entry));
  const [before, after] = sides.map((side: Json | undefined) =>
    side === undefined ? '' : writeYaml(side, { blocks: true }),
  );
  const { hunks } = structuredPatch('', '', before ?? '', after ?? '', '', '', { context: 3 });
  return hunks.flatMap((hunk, i) => [
    ...(i > 0 ? [paint('dim', '    ...')] : []),
    ...hunk.lines.map((line) => {
      const text = `  ${line[0]} ${line.slice(1)}`;
      return line[0] === ' ' ? text : paint(line[0] === '+' ? 'green' : 'red', text);
    }),
  ]);
}
