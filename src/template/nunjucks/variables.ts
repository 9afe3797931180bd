import { isObject, type JsonObject, own } from '../../api/object.ts';
import { selectorTextOf } from '../../select/selector-text.ts';
import type { Asked, LookupQuery } from '../contract.ts';
import { type Expiry, notATime, parseRfc3339 } from '../expiry.ts';
import { foundNothing } from '../gaps.ts';
import { MAX_MESSAGE_BYTES, MAX_STEPS, TemplateError } from '../limits.ts';
import { askedKey, notFound } from '../lookups.ts';
import type { SecretTrail } from '../secret-trail.ts';
import { slug } from '../slug.ts';
import { printedText } from './filters.ts';
import type { Callable } from './internals.ts';
import type { NunjucksJob } from './protocol.ts';
import { followSecrets } from './secrets.ts';
import type { NunjucksTracer } from './tracer.ts';

/** The template needs an answer that its job does not hold. */
export class Unanswered {
  readonly query: Asked;

  constructor(query: Asked) {
    this.query = query;
  }
}

/** A last argument to a lookup or to `reject`, which says that the others are the template's own text. */
export const OWN_CALL = Symbol('own call');

type Answers = (query: Asked) => JsonObject;

export function variablesOf(job: NunjucksJob, tracer: NunjucksTracer, expiry: Expiry, trail: SecretTrail): object {
  const { object } = job.source;
  if (object.kind === 'Secret') trail.read(object.kind, object);
  const answers: Answers = (query) => {
    const answer = own(job.answers, askedKey(query));
    if (answer === undefined) throw new Unanswered(query);
    trail.read(query.kind, answer);
    return answer;
  };
  const { name, namespace, labels, annotations } = object.metadata;
  return {
    ...object,
    name,
    namespace,
    labels: labels ?? {},
    annotations: annotations ?? {},
    lookup: lookupIn(answers, (query) => tracer.note(query)),
    mustLookup: lookupIn(answers, refuseMissing),
    lookupAll: lookupAllIn(answers),
    before: (time: unknown): boolean => expiry.before(timeOf(time)),
    slug: (max: unknown, text: unknown): string => {
      const result = slug(max, printedText(text));
      followSecrets(trail, 'slug', [text], result);
      return result;
    },
    range,
    reject,
  };
}

function lookupIn(answers: Answers, onMissing: (query: LookupQuery) => void): Callable {
  return (...given) => {
    const args = given.filter((arg) => arg !== OWN_CALL);
    if (args.length !== 4) throw new Error('lookup takes an apiVersion, a kind, a namespace and a name');
    const [apiVersion = '', kind = '', namespace = '', name = ''] = args.map(printedText);
    const query = { apiVersion, kind, namespace, name };
    const answer = answers({ ...query, isSteered: !given.includes(OWN_CALL) });
    if (foundNothing(query, answer)) onMissing(query);
    return answer;
  };
}

function lookupAllIn(answers: Answers): Callable {
  return (...given) => {
    const args = given.filter((arg) => arg !== OWN_CALL);
    if (args.length !== 4) throw new Error('lookupAll takes an apiVersion, a kind, a namespace and a selector');
    const [apiVersion = '', kind = '', namespace = ''] = args.slice(0, 3).map(printedText);
    const isSteered = !given.includes(OWN_CALL);
    return answers({ apiVersion, kind, namespace, name: '', selector: selectorOf(args[3]), isSteered }).items ?? [];
  };
}

function selectorOf(selector: unknown): string {
  if (typeof selector === 'string' || selector instanceof String) return String(selector);
  if (isObject(selector)) return selectorTextOf(Object.entries(selector));
  throw new Error('lookupAll: the selector must be a string or a map of labels');
}

function timeOf(value: unknown): number {
  const time = parseRfc3339(printedText(value));
  if (time === undefined) throw new Error(`before: ${notATime(printedText(value))}`);
  return time;
}

function refuseMissing({ kind, namespace, name }: LookupQuery): never {
  throw new Error(`mustLookup: ${notFound(kind, namespace, name)}`);
}

function reject(...given: unknown[]): never {
  const args = given.filter((arg) => arg !== OWN_CALL);
  if (args.length !== 1) throw new Error('reject takes one argument, which says why');
  const why = printedText(args[0]).slice(0, MAX_MESSAGE_BYTES);
  throw new TemplateError('rejected', why, undefined, given.includes(OWN_CALL) ? why : undefined);
}

/** The built-in one fills the heap before it fails. */
function range(first: number, second?: number, step?: number): number[] {
  const [start, stop, stride] =
    second === undefined ? [0, Number(first), 1] : [Number(first), Number(second), step || 1];
  const length = Math.ceil((stop - start) / stride);
  if (length > MAX_STEPS)
    throw new TemplateError('limit', `range is longer than the step budget of ${MAX_STEPS} steps`);
  return Array.from({ length }, (_, i) => start + i * stride);
}
