import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import type { Client } from '../../../support/client.ts';
import type { Manifest } from '../../../support/manifests.ts';
import { nameOf } from './trees.ts';

// Works out what has happened from two states of the cluster. It shares no code with the preview.

/** By kind and name. An object that is being deleted, or whose Namespace is, counts as gone. */
export type State = Map<string, Manifest>;

export interface Printed {
  readonly changes: readonly {
    readonly action: string;
    readonly kind: string;
    readonly objects: readonly { namespace?: string; name: string; values?: Record<string, string> }[];
    readonly diff: readonly string[];
  }[];
  readonly notes: readonly string[];
  readonly errors: readonly string[];
}

const MARKER = 'nco.redhatcop.redhat.io/';
const KINDS = {
  v1: 'Namespace ConfigMap Secret ResourceQuota LimitRange PersistentVolumeClaim',
  'apps/v1': 'Deployment',
  'networking.k8s.io/v1': 'NetworkPolicy',
  'rbac.authorization.k8s.io/v1': 'RoleBinding',
  'preview.example.com/v1': 'Team',
};

export async function stateOf(client: Client): Promise<State> {
  const lists = Object.entries(KINDS).flatMap(([version, kinds]) =>
    kinds.split(' ').map((kind) => client.list(version, kind)),
  );
  const live = (await Promise.all(lists)).flat().filter(({ metadata }) => !metadata.deletionTimestamp);
  const namespaces = new Set(live.flatMap(({ kind, metadata }) => (kind === 'Namespace' ? metadata.name : [])));
  const housed = live.filter(({ metadata }) => !metadata.namespace || namespaces.has(metadata.namespace));
  return new Map(housed.map((object) => [nameOf(object), object]));
}

/** Such as `update ConfigMap shop/settings`. */
export function whatHappened(before: State, after: State): string[] {
  const names = new Set([...before.keys(), ...after.keys()]);
  return [...names]
    .flatMap((name) => verbsFor(before.get(name), after.get(name)).map((verb) => `${verb} ${name}`))
    .sort();
}

export function whatWasPredicted({ changes }: Printed): string[] {
  const actions = changes
    .filter(({ kind }) => !kind.endsWith('Config'))
    .flatMap(({ action, kind, objects }) =>
      objects.map((metadata) => `${action} ${nameOf({ apiVersion: '', kind, metadata })}`),
    );
  return [...new Set(actions)].sort();
}

/** The added lines that the object does not have now, and the removed ones that it did not have. */
export function wrongLines({ changes }: Printed, before: State, after: State): string[] {
  return changes.flatMap(({ kind, objects, diff }) =>
    objects.flatMap((metadata) => {
      const name = nameOf({ apiVersion: '', kind, metadata });
      const sides = { '-': linesOf(before.get(name)), '+': linesOf(after.get(name)) };
      const own = diff.map((line) => line.replace(/<.*?>/g, (text) => metadata.values?.[text] ?? text));
      const isWrong = (line: string): boolean => sides[line[0] as '+']?.has(plain(line.slice(1))) === false;
      return own.filter((line) => /: (?!<hidden)/.test(line) && isWrong(line)).map((line) => `${name}: ${line}`);
    }),
  );
}

function verbsFor(before: Manifest | undefined, after: Manifest | undefined): string[] {
  if (!before || !after) return [before ? 'delete' : 'create'];
  if (before.metadata.uid !== after.metadata.uid) return ['recreate'];
  const has = (object: Manifest, label: string): boolean => `${MARKER}${label}` in Object(object.metadata.labels);
  if (has(before, 'managed') && !has(after, 'managed')) return ['release'];
  return [
    ...(isDeepStrictEqual(contentOf(before), contentOf(after)) ? [] : ['update']),
    ...(has(after, 'retained') && !has(before, 'retained') ? ['retain'] : []),
  ];
}

function contentOf({ metadata, status: _status, ...body }: Manifest): object {
  const unmarked = (map: unknown): object =>
    Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !key.startsWith(MARKER)));
  return { ...body, labels: unmarked(metadata.labels), annotations: unmarked(metadata.annotations) };
}

function linesOf(object: Manifest | undefined): Set<string> {
  return new Set(
    stringify(object ?? {})
      .split('\n')
      .map(plain),
  );
}

/** Without its indentation and its quotes, and with the generated quantities as the server spells them. */
function plain(line: string): string {
  const spelt = line.replace('1024Mi', '1Gi').replace('16384Mi', '16Gi').replace('1000m', '1');
  return spelt.replace(/^[\s-]*|["']/g, '');
}
