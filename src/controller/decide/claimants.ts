import { ConfigError } from '../../api/errors.ts';
import { patches } from '../../enforce/policy.ts';
import { NotServedError } from '../../kube/errors.ts';
import type { ObjectFilter } from '../../template/reach.ts';
import {
  configTopic,
  known,
  type Maybe,
  renderingsTopic,
  sourceTopic,
  type Topic,
  type Unknown,
  unknown,
} from '../model/known.ts';
import type { ModelView } from '../model/model.ts';
import { awaitsServer, isOnlyRejected } from '../model/pairs.ts';
import { isPatchTable } from '../model/patches.ts';
import type { CompiledTemplate } from '../model/plan.ts';
import { lostRevision, type Revision, templatesInUse } from '../model/revisions.ts';
import type { Pair } from '../model/rows.ts';
import { type ConfigState, type Entry, writes } from '../model/rows.ts';
import { currentSources, failedCollection } from '../model/sources.ts';
import { type Grant, withheldBy } from '../model/withholding.ts';
import type { Contender } from './step.ts';

// A missing claim means "not wanted" only when it is known that none is on its way. These say when that is.

const NONE_MISSING = known(undefined);

/** Patches compete only with patches, and managed objects with managed objects. */
type Spot = ObjectFilter & { readonly isPatch?: boolean; readonly grant?: Grant };

/** Whether this pair's errors may be hiding the claim in question. */
type HidesClaim = (failing: Pair) => boolean;

export function placeOf(entry: Entry): Spot {
  const { kind, namespace, name } = entry;
  const grant = { type: kind.type, namespace, isCopy: kind.type === 'Secret' && entry.record?.data?.copied };
  return { kind: kind.resource.kind, namespace, name, isPatch: isPatchTable(kind), grant };
}

/** The sources for which these templates could render an object in this place. */
export function sourcesReaching(templates: readonly CompiledTemplate[], place: Spot): Contender['sources'] {
  const rivals = templates.filter((each) => writes(each) && patches(each) === (place.isPatch ?? false));
  const sources = rivals.map(({ reach }) => reach(place));
  return sources.includes('any') ? 'any' : [...new Set(sources.flat())];
}

/** Whether the template names this place in its own text, and so could render the object for any source. */
export function spellsOut(template: CompiledTemplate, place: Spot): boolean {
  return sourcesReaching([template], { ...place, isSpeltOut: true }) === 'any';
}

export function reaches({ reach }: CompiledTemplate, place: ObjectFilter, source: string): boolean {
  const sources = reach(place);
  return sources === 'any' || sources.includes(source);
}

/** The templates that have an error for this source, or an object that was left out. */
export function failingTemplates({ plan, trouble }: Pair): CompiledTemplate[] {
  const indexes = new Set([...(trouble?.errors ?? []), ...(trouble?.rejected ?? [])].map(({ template }) => template));
  return plan.templates.filter(({ policy }) => indexes.has(policy.index));
}

/** Whether the object in this place would not be wanted for this source, whatever its templates rendered. */
export function isWithheld(pair: Pair, { grant }: Spot): boolean {
  return grant !== undefined && withheldBy(pair, grant) !== undefined;
}

export function failsToReach(pair: Pair, place: Spot): boolean {
  return failingToReach(pair, place).length > 0;
}

/** The templates that fail for this source, and could have rendered or patched the object in this place. */
export function failingToReach(pair: Pair, place: Spot): CompiledTemplate[] {
  if (isWithheld(pair, place)) return [];
  const competes = (template: CompiledTemplate): boolean =>
    !writes(template) || patches(template) === (place.isPatch ?? false);
  const misspelt = new Set(
    pair.trouble?.rejected.flatMap(({ name, template }) => (name === place.name ? template : [])),
  );
  return failingTemplates(pair).filter(
    (template) => competes(template) && (reaches(template, place, pair.source) || misspelt.has(template.policy.index)),
  );
}

/** A failing template keeps rivals only from what it could render. One that names no object at all may mean any. */
export function mayStillRender(failing: Pair, entry: Entry): boolean {
  return failsToReach(failing, placeOf(entry)) || failingTemplates(failing).some(({ reach }) => reach({}).length === 0);
}

/** For the config that a record names as the holder: whether all that this source should have is known. */
export function claimsOfSource(
  model: ModelView,
  key: string,
  source: string,
  hidesClaim: HidesClaim = () => true,
): Maybe<void> {
  return whenSelected(model, key, (config) => {
    const lost = lostRevision(config, source);
    return lost ? unknownAsLost(key, lost, sourceTopic(key, source)) : ofPairs(config, [source], hidesClaim);
  });
}

/**
 * For a config that a record names as a sharer, with no word of the source. Its errors count for any source,
 * unless `counts` rules them out. Renderings asked for after `barrier` are not waited for.
 */
export function claimsOfSharer(
  model: ModelView,
  key: string,
  place: Spot,
  { barrier, counts = (): boolean => true }: { readonly barrier?: number; readonly counts?: HidesClaim } = {},
): Maybe<void> {
  return whenSelected(model, key, (config) => {
    const lost = lostRevision(config);
    if (lost) return unknownAsLost(key, lost);
    const sources = sourcesReaching(templatesInUse(config), place);
    // If no template can render it any more, a failing one may be what became of the one that did.
    const hidesClaim: HidesClaim = (pair) => (sources.length === 0 || failsToReach(pair, place)) && counts(pair);
    const own =
      sources === 'any' ? ofRenderings(config, barrier ?? config.selectedAt) : ofPairs(config, sources, hidesClaim);
    const failing = [...config.failing].find(hidesClaim);
    return own.known && failing ? whileFailing(failing, `${key} has errors`) : own;
  });
}

/**
 * For a config that never had the object but could render it. Only its errors for that very source count. If any source
 * could render the object, only the errors of a template that spells it out do, or one tenant could hold up all pruning.
 * A rejection then holds nothing, since no config would report it as a fault. A lookup that the server fails to answer
 * does, since that is no tenant's doing.
 */
export function claimsOfContender(
  { config, sources }: Contender,
  place: Spot,
  barrier: number,
  hidesClaim: HidesClaim,
): Maybe<void> {
  const current = currentSources(config.sources);
  if (!current.known)
    return {
      ...current,
      why: `${config.key} may render it, and ${current.why}`,
      until: [...current.until, configTopic(config.key)],
    };
  if (sources !== 'any') return ofPairs(config, sources, hidesClaim);
  const spellsItOut = (template: CompiledTemplate): boolean => spellsOut(template, place);
  const isSpeltOut = templatesInUse(config).some(spellsItOut);
  const counts = (pair: Pair): boolean =>
    awaitsServer(pair) || (isSpeltOut && !isOnlyRejected(pair) && failingTemplates(pair).some(spellsItOut));
  const failing = [...config.failing].find((pair) => counts(pair) && hidesClaim(pair));
  return failing ? whileFailing(failing, `${config.key} has errors`) : ofRenderings(config, barrier);
}

/** A config that is going, or whose kind of source does not exist or cannot be one, will claim nothing new. */
export function canClaim({ life, sources }: ConfigState): boolean {
  const error = failedCollection(sources)?.watch.error;
  return life === 'active' && !(error instanceof NotServedError || error instanceof ConfigError);
}

/** Unknown while a rendering that was asked for by this time has not ended. */
export function ofRenderings({ key, rendering }: ConfigState, barrier: number): Maybe<void> {
  for (const [{ source }, since] of rendering)
    if (since <= barrier) return unknown('pending', `${key} is being rendered for ${source}`, renderingsTopic(key));
  return NONE_MISSING;
}

export function firstUnknown<T>(items: Iterable<T>, ask: (item: T) => Maybe<unknown>): Unknown | undefined {
  for (const item of items) {
    const answer = ask(item);
    if (!answer.known) return answer;
  }
  return undefined;
}

function whenSelected(model: ModelView, key: string, ofActive: (config: ConfigState) => Maybe<void>): Maybe<void> {
  const found = model.configs.find(key);
  if (!found.known) return found;
  const config = found.value;
  if (!config || config.life === 'pruning' || config.life === 'done') return NONE_MISSING;
  if (config.life !== 'active')
    return unknown('pending', `${key} is being deleted, and may leave its objects`, configTopic(key));
  if (config.plan.invalid) return unknown('failing', `${key} is invalid`, configTopic(key));
  const sources = currentSources(config.sources);
  return sources.known ? ofActive(config) : { ...sources, until: [...sources.until, configTopic(key)] };
}

function unknownAsLost(key: string, { id }: Revision, ...until: Topic[]): Unknown {
  return unknown('failing', `revision ${id} of ${key} is lost`, configTopic(key), ...until);
}

function ofPairs(
  { key, pairs, rendering, failing }: ConfigState,
  sources: readonly string[],
  hidesClaim: HidesClaim,
): Maybe<void> {
  for (const source of sources) {
    const pair = pairs.get(source);
    if (pair && rendering.has(pair)) return unknown('pending', `${key} is being rendered for ${source}`, pair);
    if (pair && failing.has(pair) && hidesClaim(pair))
      return whileFailing(pair, `what ${source} should have is not known while ${key} has errors`);
  }
  return NONE_MISSING;
}

function whileFailing(pair: Pair, why: string): Unknown {
  return isOnlyRejected(pair)
    ? unknown('rejected', `${pair.config.key} rejects ${pair.source}`, pair)
    : unknown('failing', why, pair);
}
