import { sameJson } from '../../api/object.ts';
import { disposalFor } from '../../controller/decide/prune/disposal.ts';
import type { ConfigState } from '../../controller/model/rows.ts';
import { shownRef } from '../../controller/model/secrets.ts';
import type { Summary } from '../../controller/report/summary.ts';
import { describeRenderError } from '../../controller/report/verdict.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { describeRef } from '../../kube/resource.ts';
import { DATA_WARNING, HOLDS_DATA } from '../common/data-warning.ts';
import { diffLines } from '../common/diff-lines.ts';
import type { Paint } from '../common/terminal.ts';
import { withoutMarkers } from '../dry-run/masking.ts';
import type { Change } from '../dry-run/recording-writer.ts';
import type { Preview } from './preview.ts';

export interface Printout {
  readonly lines: readonly string[];
  readonly errors: readonly string[];
  /** Something that a user can see would change. Markers alone do not count. */
  readonly changes: boolean;
}

const STYLES = {
  create: ['green', '+'],
  update: ['yellow', '~'],
  recreate: ['red', '±'],
  delete: ['red', '-'],
  release: ['cyan', '='],
  retain: ['cyan', '='],
  'prune later': ['red', '-'],
} as const;
type Action = keyof typeof STYLES;

const NOTED_STATES = new Set(['drifted', 'held', 'kept', 'waiting', 'paused']);
const MAX_NAMED = 3;

export function formatPreview(preview: Preview, paint: Paint): Printout {
  const page = new Page(paint);
  const order = ({ job, config }: Change): string => `${config.key} ${job.entry.key} ${job.entry.kind.name}`;
  for (const change of preview.changes.toSorted((a, b) => (order(a) < order(b) ? -1 : 1))) addChange(page, change);
  addRetentions(page, preview);
  for (const { config, summary } of preview.configs) {
    addLaterPrunes(page, config);
    addNotes(page, config, summary);
  }
  addLackingConfigs(page, preview);
  const errors = preview.configs.flatMap(({ config, summary }) =>
    errorsIn(summary).map((message) => `${config.key}: ${message}`),
  );
  return { lines: page.finish(), errors, changes: page.hasActions };
}

/** Collects the lines, and counts the actions for the last one. Actions that lose data go at the end, under a warning. */
class Page {
  readonly paint: Paint;
  readonly lines: string[] = [];
  markersOnly = 0;
  readonly #losingData: string[] = [];
  readonly #tally = new Map<Action, number>();

  constructor(paint: Paint) {
    this.paint = paint;
  }

  get hasActions(): boolean {
    return this.#tally.size > 0;
  }

  action(action: Action, subject: string, remark: string, losesData = false): void {
    const [colour, sign] = STYLES[action];
    this.#tally.set(action, (this.#tally.get(action) ?? 0) + 1);
    const line = `${this.paint(colour, `${sign} ${action} ${subject}`)} ${this.paint('dim', `(${remark})`)}`;
    (losesData ? this.#losingData : this.lines).push(line);
  }

  note(text: string): void {
    this.lines.push(this.paint('dim', `note: ${text}`));
  }

  finish(): string[] {
    const warned = this.#losingData.length > 0 ? ['', this.paint('red', DATA_WARNING), ...this.#losingData] : [];
    const totals = [...this.#tally].map(([action, number]) => `${number} to ${action}`).join(', ');
    const objectsGet = this.markersOnly === 1 ? 'object gets' : 'objects get';
    const markers = this.markersOnly > 0 ? ` ${this.markersOnly} ${objectsGet} only the operator's markers.` : '';
    return [...this.lines, ...warned, `${totals || 'No changes'}.${markers}`];
  }
}

function addChange(page: Page, { job, config, verb, before, after }: Change): void {
  const from = before && withoutMarkers(contentOf(before));
  const to = after && withoutMarkers(after);
  if (verb === 'update' && sameJson(from, to)) {
    page.markersOnly++;
    return;
  }
  const losesData = verb === 'delete' && HOLDS_DATA.has(job.entry.kind.name);
  page.action(verb, describeRef(shownRef(job.entry, job.resource)), config.key, losesData);
  if (to) page.lines.push(...diffLines(job, from, to, page.paint), '');
}

function addRetentions(page: Page, { retentions }: Preview): void {
  for (const { job, holds } of retentions.toSorted((a, b) => (a.job.entry.identity < b.job.entry.identity ? -1 : 1))) {
    const why = `no longer rendered, but retained because it holds ${holds}; nco approve lets it go`;
    page.action('retain', describeRef(shownRef(job.entry, job.resource)), `${job.config.key}: ${why}`);
  }
}

function addLaterPrunes(page: Page, config: ConfigState): void {
  for (const entry of config.unwanted) {
    const { state, message = '' } = entry.unwanted?.outcome ?? {};
    if (state !== 'prunePending' && state !== 'pruneBlocked') continue;
    const subject = `${entry.kind.patchedBy ? 'the patch on ' : ''}${describeRef(shownRef(entry))}`;
    const losesData = HOLDS_DATA.has(entry.kind.name) && disposalFor(entry) === 'delete';
    page.action('prune later', subject, `${config.key}: ${message}`, losesData);
  }
}

function addNotes(page: Page, config: ConfigState, { missingTargets, listed }: Summary): void {
  if (config.plan.suspended) page.note(`${config.key} is suspended`);
  if (missingTargets > 0) page.note(`${config.key}: objects to patch that do not exist: ${missingTargets}`);
  for (const { key, outcome } of listed) if (NOTED_STATES.has(outcome.state)) page.note(`${key}: ${outcome.message}`);
}

/** The configs that the cluster has and the files lack. */
function addLackingConfigs(page: Page, { lacking, configs }: Preview): void {
  if (!lacking.deleted) {
    if (lacking.keys.length > 0) page.note(noteOnLacking(lacking.keys));
    return;
  }
  for (const key of lacking.keys) {
    const stays = configs.some(({ config }) => config.key === key && config.plan.keepOnDelete);
    page.action(
      'delete',
      key.replace('/', ' '),
      `the files lack it${stays ? '; keepOnDelete leaves its objects' : ''}`,
    );
  }
}

function errorsIn({ listed, counts, problems, renderErrors }: Summary): string[] {
  const failures = listed.filter(({ outcome }) => outcome.state === 'failed');
  const unlisted = counts.failed - failures.length;
  return [
    ...problems.map(({ message }) => message),
    ...renderErrors.map(describeRenderError),
    ...failures.map(({ key, outcome }) => `${key}: ${outcome.reason}: ${outcome.message}`),
    ...(unlisted > 0 ? [`${unlisted} more objects would fail`] : []),
  ];
}

function noteOnLacking(keys: readonly string[]): string {
  const names = [...keys.slice(0, MAX_NAMED), ...(keys.length > MAX_NAMED ? ['...'] : [])].join(', ');
  const [counted, them] = keys.length === 1 ? ['1 config', 'it'] : [`${keys.length} configs`, 'them'];
  return `the cluster has ${counted} that the files lack (${names}); --prune shows what deleting ${them} would do`;
}
