import type { TemplateEngine } from '../api/spec.ts';
import { goFlow } from './reach/go.ts';
import { identitiesOf } from './reach/identities.ts';
import { nunjucksFlow } from './reach/nunjucks.ts';
import { both, either, matcherOf, type SourceNames } from './reach/pattern.ts';
import type { Identity } from './reach/reading.ts';

/** An absent field matches anything. The namespace of what is cluster-scoped is empty, whatever a template writes. */
export interface ObjectFilter {
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  /** Only a template that spells the namespace and the name out counts, as one does whose sources all share the object. */
  readonly isSpeltOut?: true;
}

/**
 * The names of the only sources for which a template could render such an object, or `any` when in doubt.
 * Compare them with `name.trim()`: the Group `ops ` renders `name: {{ .Name }}` as `ops`.
 */
export type Reach = (place: ObjectFilter) => SourceNames;

/** Reads the template once, and never runs it. */
export function reachOf(engine: TemplateEngine, text: string): Reach {
  try {
    const identities = identitiesOf(engine === 'Nunjucks' ? nunjucksFlow(text) : goFlow(text));
    const objects = identities.filter(({ kind, name }) => kind.length > 0 && name.length > 0).map(reachOfObject);
    return (place) => either(objects.map((reach) => reach(place)));
  } catch {
    // Whatever the cause, a wrong guess could cost an object, and this one only costs a wait.
    return ({ isSpeltOut }) => (isSpeltOut ? [] : 'any');
  }
}

/**
 * Gives keys in place of names, for sources that may have a namespace. One that is confined renders only into its own.
 * Whether the kind has namespaces may not be known yet, so both keys are given.
 */
export function keyedReach(reach: Reach, isConfined: boolean): Reach {
  return (place) => {
    const names = reach(place);
    if (names === 'any' || names.length === 0) return names;
    if (!isConfined || place.namespace === undefined) return 'any';
    return place.namespace ? [...names, ...names.map((name) => `${place.namespace}/${name}`)] : names;
  };
}

function reachOfObject({ kind, namespace, name }: Identity): Reach {
  // A Project is managed as the Namespace that it is.
  const kinds = fieldMatcher(kind.includes('Project') ? [...kind, 'Namespace'] : kind);
  const namespaces = fieldMatcher(namespace);
  const names = fieldMatcher(name);
  return (place) => {
    if (place.isSpeltOut && !(spells(namespace, place.namespace) && spells(name, place.name))) return [];
    const ofKind = kinds(place.kind);
    return ofKind.length === 0 ? ofKind : both(ofKind, both(namespaces(place.namespace), names(place.name)));
  };
}

function fieldMatcher(patterns: readonly string[]): (text: string | undefined) => SourceNames {
  const matchers = patterns.map(matcherOf);
  return (text) => (text ? either(matchers.map((matches) => matches(text))) : 'any');
}

function spells(patterns: readonly string[], text: string | undefined): boolean {
  return !text || patterns.includes(text);
}
