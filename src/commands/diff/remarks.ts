import { type Outcome, TARGET_MISSING } from '../../controller/model/outcome.ts';
import type { ConfigState, Entry } from '../../controller/model/rows.ts';
import { secretsIn, shownRef } from '../../controller/model/secrets.ts';
import { summarise } from '../../controller/report/summary.ts';
import { describeRenderError } from '../../controller/report/verdict.ts';
import { redact } from '../../enforce/secrets.ts';
import { notesOnPrevention } from './prevention.ts';
import type { Preview } from './preview.ts';
import type { Relevance } from './relevance.ts';

/** What a preview has to say besides its changes. */
export interface Remarks {
  readonly notes: readonly string[];
  /** With any, the changes may be incomplete. */
  readonly errors: readonly string[];
}

interface ObjectOutcome {
  readonly key: string;
  readonly outcome: Outcome;
}

const NOTED_STATES = new Set(['drifted', 'held', 'kept', 'waiting', 'paused']);

export function remarksOnPreview(preview: Preview): Remarks {
  const { model, files, notes } = preview;
  const ofConfigs = model.configs.all.map((config) => remarksOnConfig(preview, config));
  return {
    notes: [...files.skipped, ...ofConfigs.flatMap((each) => each.notes), ...notes],
    errors: [...files.errors, ...ofConfigs.flatMap((each) => each.errors)],
  };
}

function remarksOnConfig(preview: Preview, config: ConfigState): Remarks {
  const { model, relevance } = preview;
  const { key, plan, pairs } = config;
  const { problems, renderErrors, rejections } = summarise(model, config);
  const concerns = ({ source }: { readonly source?: string | undefined }): boolean => relevance.part(config, source);
  const isConcerned = relevance.config(config) || [...pairs.values()].some(concerns);
  const outcomes = [...outcomesOf(config, relevance)].sort((a, b) => (a.key < b.key ? -1 : 1));
  const missing = outcomes.filter(({ outcome }) => outcome === TARGET_MISSING).length;
  const notes = [
    ...(isConcerned && plan.suspended ? [`${key} is suspended`] : []),
    ...rejections.filter(concerns).map(({ source, message }) => `${key} rejects ${source}: ${message}`),
    ...notesOnPrevention(preview, config),
    ...(missing > 0 ? [`${key}: objects to patch that do not exist: ${missing}`] : []),
    ...outcomes.flatMap(({ key, outcome }) => (isNote(outcome) ? `${key}: ${outcome.message}` : [])),
  ];
  const errors = [
    ...(isConcerned ? problems.map(({ message }) => message) : []),
    ...renderErrors.filter((error) => (error.source ? concerns(error) : isConcerned)).map(describeRenderError),
    ...outcomes.flatMap(({ key, outcome }) =>
      isError(outcome) ? `${key}: ${outcome.reason}: ${outcome.message}` : [],
    ),
  ];
  return { notes: [...new Set(notes)], errors: [...new Set(errors)].map((message) => `${key}: ${message}`) };
}

/** The operator may well see what the caller cannot, and prune what the preview holds back. */
function isError({ state, isUnwatched }: Outcome): boolean {
  return state === 'failed' || (state === 'held' && isUnwatched === true);
}

function isNote(outcome: Outcome): boolean {
  return NOTED_STATES.has(outcome.state) && !isError(outcome);
}

/** Of every object that is not simply in order, however many there are. */
function* outcomesOf(config: ConfigState, relevance: Relevance): Generator<ObjectOutcome> {
  for (const { source, claims, trouble, inputs } of config.pairs.values()) {
    for (const { entry, outcome } of claims)
      if (outcome.state !== 'inSync' && relevance.part(config, source, entry)) yield { key: keyOf(entry), outcome };
    for (const { type, namespace, name, outcome } of trouble && relevance.part(config, source) ? trouble.rejected : [])
      yield { key: redact(`${type.apiVersion}/${type.kind}/${namespace}/${name}`, secretsIn(inputs)), outcome };
  }
  for (const entry of config.unwanted)
    if (entry.unwanted && relevance.part(config, entry.record?.source, entry))
      yield { key: keyOf(entry), outcome: entry.unwanted.outcome };
}

function keyOf(entry: Entry): string {
  const { resource, namespace = '', name } = shownRef(entry);
  return `${resource.apiVersion}/${resource.kind}/${namespace}/${name}`;
}
