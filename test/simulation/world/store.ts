import { gunzipSync } from 'node:zlib';
import type { Cluster } from './cluster.ts';
import { digest, identityOf, keyOfObject, OPERATOR_NAMESPACE, type Stored } from './objects.ts';

// What the operator keeps in its own namespace, spelt out again from the manual.

interface Documents {
  readonly key: object;
  readonly carried: { readonly object: Stored };
  readonly trusted: { readonly tokens?: string };
  readonly once: { readonly groups: readonly [namespace: string, { words: string; pruned?: string }][] };
}

const unpacked = new WeakMap<Stored, unknown>();

function documentIn<T extends keyof Documents>(secret: Stored, type: T): Documents[T] | undefined {
  const { namespace, name } = secret.metadata;
  if (namespace !== OPERATOR_NAMESPACE || !name.startsWith(`nco-${type}-`)) return undefined;
  const packed = Buffer.from(secret.data?.['object.json.gz'] ?? '', 'base64');
  if (!unpacked.has(secret)) unpacked.set(secret, JSON.parse(gunzipSync(packed).toString()));
  return unpacked.get(secret) as Documents[T];
}

function documents<T extends keyof Documents>(cluster: Cluster, type: T): Documents[T][] {
  return cluster.within(OPERATOR_NAMESPACE).flatMap((secret) => documentIn(secret, type) ?? []);
}

/** The object that this Secret holds while it is being recreated. */
export function replacedIn(secret: Stored): Stored | undefined {
  return documentIn(secret, 'carried')?.object;
}

export function holdsReplaced(secret: Stored, old: Stored): boolean {
  const held = replacedIn(secret);
  return held !== undefined && keyOfObject(held) === keyOfObject(old);
}

/** The operator has its key, and has noted which records were there before it. No other is trusted from now on. */
export function trustsOnlySeals(cluster: Cluster): boolean {
  return documents(cluster, 'key').length > 0 && documents(cluster, 'trusted').every(({ tokens }) => tokens);
}

/** How mode Once names an object that it has made for a source. */
export function onceWord({ key, sourceUid }: { key: string; sourceUid: string }): string {
  return digest(sourceUid) + digest(identityOf(key)).slice(0, 6);
}

export function isRemembered(cluster: Cluster, claim: { key: string; sourceUid: string }): boolean {
  const groups = documents(cluster, 'once').flatMap((page) => page.groups);
  return groups.some(
    ([namespace, { words, pruned }]) =>
      words.includes(onceWord(claim)) && (!pruned || pruned === cluster.get(`Namespace/${namespace}`)?.metadata.uid),
  );
}
