import type { SourceKind } from '../api/kinds.ts';
import type { JsonObject, KubeObject } from '../api/object.ts';
import type { TemplateEngine } from '../api/spec.ts';
import type { RenderedText } from './text.ts';

export interface Source {
  /** `Object` is a source of any kind, which Go sees by its JSON names. */
  readonly kind: SourceKind;
  readonly object: KubeObject;
}

export interface LookupQuery {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  /** Empty for a list. */
  readonly name: string;
  /** Of `lookupAll`: a valid label selector, as the server takes it. An answer may hold other items too. */
  readonly selector?: string;
}

/** A query as an engine puts it. `isSteered`: text from the source or another lookup is part of it. */
export type Asked = LookupQuery & { readonly isSteered: boolean };

/**
 * Gives the object, `{}` when it is not found, or `{ items }` for a list; at once when it is cached.
 * Any other failure throws or rejects, and fails the render. Answers are shared: never change one.
 */
export type Lookup = (query: LookupQuery) => JsonObject | Promise<JsonObject>;

export interface RenderFailure {
  /** `limit` marks a runaway template, which is then given less time. `rejected` is a call of `reject`. */
  readonly cause: 'syntax' | 'evaluation' | 'output' | 'limit' | 'rejected';
  /** One-based, within the template. */
  readonly line?: number;
  readonly message: string;
  /** Of a rejection: the message without the text from the source and from lookups, if that can be told apart. */
  readonly ownMessage?: string;
}

/** A place in an object that was dropped as null, or holds `<no value>` or nothing, as this lookup found nothing. */
export interface Unresolved {
  readonly path: readonly (string | number)[];
  readonly query: LookupQuery;
}

export type Rendered = Result & {
  /** When the same input stops giving this result, in milliseconds since 1970. Absent when it never does. */
  readonly expiresAt?: number;
  /** What functions have made of the values of Secrets. It must be masked as those are. */
  readonly secrets?: readonly string[];
};

export type NameField = 'namespace' | 'name';

export interface NameOrigin {
  /** Text from the source or a lookup has put the object into a guarded namespace. */
  readonly isSteered: boolean;
  /** The fields that hold a Secret's value, or something made of one. */
  readonly secret: readonly NameField[];
}

type Result =
  | {
      readonly ok: true;
      readonly objects: readonly KubeObject[];
      readonly warnings?: readonly string[];
      /** Its keys are members of `objects`. Absent when there is none. */
      readonly unresolved?: ReadonlyMap<KubeObject, readonly Unresolved[]>;
      /** Likewise. */
      readonly names?: ReadonlyMap<KubeObject, NameOrigin>;
    }
  | { readonly ok: false; readonly failure: RenderFailure };

export interface RenderOptions {
  /** In milliseconds since 1970. Whoever gives it must render again at `expiresAt`. Without it, `before` fails. */
  readonly now?: number;
  /** Where a generated value may stand; without it, nowhere. It stands as a placeholder, which the client fills in. */
  readonly isWrittenOnce?: (object: KubeObject, path: readonly (string | number)[]) => boolean;
  /** Whether only the template's own text may put an object into this namespace. */
  readonly isGuarded?: (namespace: string) => boolean;
  /** A lookup finds the Secrets of this namespace only if all of its arguments are the template's own text. */
  readonly privateNamespace?: string | undefined;
  /** Is given the text that the objects are read from. */
  readonly onOutput?: (output: RenderedText) => void;
}

export interface Template {
  /** Set when the text is known not to parse, whatever the source. */
  readonly syntaxFailure?: RenderFailure;
  /** Never rejects. Objects may share parts between calls: never change one. */
  render(source: Source, lookup: Lookup, options?: RenderOptions): Promise<Rendered>;
  /**
   * False only when no rendering, past or under way, can depend on this edit of a looked-up object; true when unsure.
   * It holds for a named lookup and for an item that keeps its place in a list. The answer is the same for all sources.
   */
  mayNotice(before: KubeObject, after: KubeObject): boolean;
}

export interface Readiness {
  readonly isReady: boolean;
  readonly failure?: RenderFailure;
}

/** Evaluates a `readyWhen` for a live object. Never rejects. */
export type ReadyWhen = (object: KubeObject) => Promise<Readiness>;

export interface Engines {
  /** `definitions` are the config's. A failure within them has no `line`: its message names theirs. */
  compile(engine: TemplateEngine, text: string, definitions?: string): Template;
  /** Throws a TemplateError when the text does not parse. */
  compileReadyWhen(engine: TemplateEngine, text: string, definitions?: string): ReadyWhen;
  /** Ends the Nunjucks child process, if one was started. */
  close(): void;
}
