import { MASKED_ANNOTATION } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import { Pool } from '../../enforce/pool.ts';
import { maskNames, redact, secretValues, spellingsOf } from '../../enforce/secrets.ts';
import { contentOf, type Live } from '../../enforce/snapshot.ts';
import type { ObjectRef, Resource } from '../../kube/resource.ts';
import { isPatchEntry } from './patches.ts';
import type { Entry, Input, Pair } from './rows.ts';
import { wholeOf } from './source-sets.ts';

/** A Secret that is a source, as it was rendered. It is masked like a looked-up one. */
class SecretSource implements Input {
  readonly warning = undefined;
  readonly #head: KubeObject;
  readonly #body: string | undefined;

  constructor(head: KubeObject, body: string | undefined) {
    this.#head = head;
    this.#body = body;
  }

  get secrets(): string[] {
    return secretValues(wholeOf(this.#head, this.#body));
  }
}

/** What templates have made of Secret values. */
class DerivedSecrets implements Input {
  readonly warning = undefined;
  readonly secrets: readonly string[];

  constructor(derived: readonly string[]) {
    this.secrets = spellingsOf(derived);
  }
}

/** Pooled, since most sources derive the same values from a Secret that they share. */
const derivedPool = new Pool((json) => new DerivedSecrets(JSON.parse(json)));

export function derivedInput(derived: readonly string[]): Input {
  return derivedPool.get(JSON.stringify(derived));
}

/** The object as the status, the log, Events and commands may name it. `live` is for one that has just gone. */
export function shownRef(entry: Entry, resource?: Resource, live: Live | undefined = entry.live): ObjectRef {
  const ref = entry.refAs(resource);
  if (isPatchEntry(entry)) {
    // A patch does not mark its target as having names that stem from a Secret, so the claims are asked.
    const derived = entry.claims.flatMap(({ pair }) => pair.inputs.filter((input) => input instanceof DerivedSecrets));
    const secrets = secretsIn(derived);
    return { ...ref, name: redact(entry.name, secrets), namespace: ref.namespace && redact(ref.namespace, secrets) };
  }
  // A tenant can annotate the live object, so that counts only where nothing renders it.
  const snapshots =
    entry.claims.length > 0 ? entry.claims.map(({ desired }) => desired) : [live, entry.activity.recreate?.old];
  const noted = snapshots.find((snapshot) => snapshot?.metadata.includes(MASKED_ANNOTATION));
  return noted ? maskNames(ref, contentOf(noted).metadata.annotations) : ref;
}

export function shownIdentity(entry: Entry): string {
  const { namespace = '', name } = shownRef(entry);
  return `${entry.kind.type}/${namespace}/${name}`;
}

/** What the pair's source itself adds to the inputs of a rendering that begins now. */
export function sourceInputs({ config: { sources }, source }: Pair): Input[] {
  const [{ objects, bodies }] = sources.collections;
  const head = sources.type === 'Secret' ? objects.get(source) : undefined;
  return head ? [new SecretSource(head, bodies.get(source))] : [];
}

/** The Secret values that templates have read. */
export function secretsIn(inputs: Iterable<Input>): string[] {
  return [...inputs].flatMap(({ secrets }) => secrets);
}

/** The Secret values that a message about this object could quote. */
export function secretsAround(entry: Entry): string[] {
  const { kind, live, claims, activity } = entry;
  const shown = shownRef(entry);
  const { apiVersion, kind: kindName } = kind.resource;
  const snapshots =
    kind.type === 'Secret' ? [...claims.map(({ desired }) => desired), live, activity.recreate?.old] : [];
  return [
    ...snapshots.flatMap((snapshot) =>
      snapshot ? secretValues({ ...contentOf(snapshot), apiVersion, kind: kindName }) : [],
    ),
    ...(['namespace', 'name'] as const).flatMap((field) => (shown[field] === entry[field] ? [] : entry[field])),
    ...claims.flatMap(({ pair }) => secretsIn(pair.inputs)),
  ];
}
