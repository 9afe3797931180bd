import { gunzipSync } from 'node:zlib';
import type { Cluster } from './cluster.ts';
import { digest, identityOf, keyOfObject, OPERATOR_NAMESPACE, type Stored, type TemplateSpec } from './objects.ts';

// What the operator keeps in its own namespace, spelt out again from the manual.

interface Documents {
  readonly key: { readonly unfinished?: true };
  readonly carried: { readonly object: Stored };
  readonly trusted: { readonly tokens?: string };
  readonly once: { readonly groups: readonly [namespace: string, { words: string; pruned?: string }][] };
}

interface Made {
  readonly key: string;
  readonly sourceUid: string;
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
  return (
    documents(cluster, 'key').some(({ unfinished }) => !unfinished) &&
    documents(cluster, 'trusted').every(({ tokens }) => tokens)
  );
}

/** How mode Once names an object that it has made for a source. */
export function onceWord({ key, sourceUid }: Made): string {
  return digest(sourceUid) + digest(identityOf(key)).slice(0, 6);
}

export function isRemembered(cluster: Cluster, claim: Made): boolean {
  return hasWord(cluster, onceWord(claim));
}

function hasWord(cluster: Cluster, word: string): boolean {
  const groups = documents(cluster, 'once').flatMap((page) => page.groups);
  return groups.some(
    ([namespace, { words, pruned }]) =>
      words.includes(word) && (!pruned || pruned === cluster.get(`Namespace/${namespace}`)?.metadata.uid),
  );
}

/** Whether the store says that an object with `dependsOn` has had its first write, in its Namespace as that is now. */
export function isStarted(
  cluster: Cluster,
  claim: Made & { namespace: string; config: string; template: TemplateSpec },
): boolean {
  const [kind, ...place] = identityOf(claim.key).split('/');
  const table = claim.template.mode === 'Patch' ? `${kind} (patched by ${claim.config})` : kind;
  const home = cluster.get(`Namespace/${claim.namespace}`)?.metadata.uid ?? '';
  return hasWord(cluster, digest(claim.sourceUid) + digest(`${[table, ...place].join('/')} in ${home}`).slice(0, 6));
}

export function hasFinishedKey(cluster: Cluster): boolean {
  return documents(cluster, 'key').some(({ unfinished }) => !unfinished);
}
