import { messageOf } from '../api/errors.ts';
import { isObject, type JsonObject, type KubeObject, sameJson } from '../api/object.ts';
import type { Matcher } from '../select/selector.ts';
import { compileSelectorText } from '../select/selector-text.ts';
import type { Asked, Lookup, LookupQuery } from './contract.ts';
import { TemplateError } from './limits.ts';

/** Stops a run that needs an answer which is not there yet. */
export class Suspension {
  /** Never rejects: a failed lookup fails the next run, which knows the line. */
  readonly answered: Promise<void>;

  constructor(answered: Promise<void>) {
    this.answered = answered;
  }
}

export function lookupKey({ apiVersion, kind, namespace, name, selector }: LookupQuery): string {
  return JSON.stringify([apiVersion, kind, namespace, name, ...(selector ? [selector] : [])]);
}

/** Only for Secrets does it matter who asks. */
export function askedKey(asked: Asked): string {
  return lookupKey(asked) + (isSteeredSecret(asked) ? ' steered' : '');
}

function isSteeredSecret({ isSteered, kind }: Asked): boolean {
  return isSteered && kind.toLowerCase() === 'secret';
}

/** Why `mustLookup` fails. */
export function notFound(kind: string, namespace: string, name: string): string {
  return `the ${kind} ${namespace === '' ? name : `${namespace}/${name}`} was not found`;
}

type Answer = { readonly kind: string; readonly value: JsonObject } | { readonly problem: string };

function matching(list: JsonObject, matches: Matcher): JsonObject {
  return { ...list, items: ((list.items ?? []) as KubeObject[]).filter(({ metadata }) => matches(metadata.labels)) };
}

/** The lookups of one render. Each is asked once, so all runs of the render see the same answers. */
export class Lookups {
  private readonly answers = new Map<string, Answer>();
  private readonly lookup: Lookup;
  private readonly privateNamespace: string | undefined;

  constructor(lookup: Lookup, privateNamespace?: string) {
    this.privateNamespace = privateNamespace;
    this.lookup = lookup;
  }

  /** Throws a Suspension when it has to wait, and a TemplateError when the lookup failed. */
  get(asked: Asked): JsonObject {
    const { isSteered: _, ...query } = asked;
    const hidden = isSteeredSecret(asked) ? this.privateNamespace : undefined;
    // Not an error, with which one tenant could stop a template for all.
    if (query.namespace === hidden) return query.name === '' ? { items: [] } : {};
    const key = lookupKey(query);
    const answer = this.answers.get(key) ?? this.ask(key, query);
    if ('problem' in answer) throw new TemplateError('evaluation', answer.problem);
    const { value } = answer;
    if (hidden === undefined || query.namespace !== '' || !Array.isArray(value.items)) return value;
    return { ...value, items: (value.items as KubeObject[]).filter(({ metadata }) => metadata.namespace !== hidden) };
  }

  /** As `get`, for an engine that can wait. Its error has the form that the Go evaluator gives to `get`'s. */
  async wait(query: Asked, line: number): Promise<JsonObject> {
    try {
      return this.get(query);
    } catch (error) {
      const called = query.selector === undefined ? 'lookup' : 'lookupAll';
      if (!(error instanceof Suspension)) throw new TemplateError('evaluation', `${called}: ${messageOf(error)}`, line);
      await error.answered;
      return this.wait(query, line);
    }
  }

  /** An ownerReference that the template's author wrote matches no looked-up object's, and stays. */
  isCopy(manifest: JsonObject, metadata: JsonObject): boolean {
    const isOriginal = (found: JsonObject): boolean =>
      isObject(found.metadata) &&
      ((metadata.uid !== undefined && found.metadata.uid === metadata.uid) ||
        sameJson(found.metadata.ownerReferences, metadata.ownerReferences));
    return [...this.answers.values()].some((answer) => {
      if ('problem' in answer || answer.kind !== manifest.kind) return false;
      const { items } = answer.value;
      return isOriginal(answer.value) || (Array.isArray(items) && items.filter(isObject).some(isOriginal));
    });
  }

  private ask(key: string, query: LookupQuery): Answer {
    const keep = (answer: Answer): Answer => {
      this.answers.set(key, answer);
      return answer;
    };
    let matches: Matcher | undefined;
    const found = (value: JsonObject): Answer =>
      keep({ kind: query.kind, value: matches ? matching(value, matches) : value });
    const failed = (error: unknown): Answer => keep({ problem: `cannot read ${query.kind}: ${messageOf(error)}` });
    let result: ReturnType<Lookup>;
    try {
      matches = query.selector ? compileSelectorText(query.selector) : undefined;
      result = this.lookup(query);
    } catch (error) {
      return failed(error);
    }
    if (result instanceof Promise) throw new Suspension(result.then(found, failed).then(() => undefined));
    return found(result);
  }
}
