import { groupKind, type KubeObject, type TypeName } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import type { Client } from '../../kube/client.ts';
import type { Discovery } from '../../kube/discovery.ts';
import { ApiError, hasCode, NotServedError } from '../../kube/errors.ts';
import { serves } from '../../kube/resource.ts';
import { readSeals } from '../dry-run/memory.ts';
import { type MarkReader, managedMarks, patchMarks } from './marks.ts';
import { isConfigGone } from './orphans.ts';
import { type Row, Rows } from './rows.ts';

export interface ListingOptions {
  /** All that the cluster has. */
  readonly configs: readonly Config[];
  readonly only: Config | undefined;
  readonly namespace: string | undefined;
  readonly orphans: boolean;
}

export interface Reader {
  readonly client: Client;
  readonly kinds: Discovery;
  /** Told, at the end, of what the list leaves out. */
  readonly onGap: (message: string) => void;
}

/** The managed and the patched objects, a page at a time. It reads only metadata, and the next page only when that is asked for. */
export async function* listManaged(query: ListingOptions, reader: Reader): AsyncGenerator<Row[]> {
  const { configs, only, namespace, orphans } = query;
  const { client, kinds, onGap } = reader;
  const rows = new Rows(configs, only, client.clock.now());
  const isWanted = (row: Row): boolean =>
    (!orphans || isConfigGone(row)) && (!namespace || row.namespace === namespace);
  const refused = new Set<string>();
  const noteFailure = (kind: string, error: unknown): void => {
    if (error instanceof NotServedError) return;
    if (!(error instanceof ApiError)) throw error;
    if (hasCode(error, 403)) refused.add(kind);
    else onGap(`cannot list ${kind} objects: ${outcomeOfError(error).message}`);
  };
  for (const [type, { labelSelector, marksOn }] of await listsFor(query, reader)) {
    const page: Row[] = [];
    const add = (object: KubeObject): unknown => page.push(...rows.of(object, marksOn(object)).filter(isWanted));
    try {
      const resource = await kinds.resolveAnyVersion(type);
      if (!serves(resource, 'list') || (namespace && !resource.namespaced)) continue;
      for await (const _ of client.pages(resource, { namespace, labelSelector, metadataOnly: true }, add))
        yield page.splice(0);
    } catch (error) {
      noteFailure(groupKind(type), error);
    }
  }
  yield rows.unseen().filter(isWanted);
  const where = namespace ? `in the namespace ${namespace}` : 'across the cluster';
  if (refused.size > 0)
    onGap(`you may not list these kinds ${where}, so objects may be missing: ${[...refused].join(', ')}`);
}

type List = readonly [TypeName, MarkReader];

/**
 * The lists to request. A config's status names the kinds that it uses. For orphans every served kind is listed, since
 * the config that named them is gone. Patches of a deleted config cannot be found, because their label is no longer
 * known.
 */
async function listsFor({ configs, only, orphans }: ListingOptions, { client, kinds, onGap }: Reader): Promise<List[]> {
  const seals = await readSeals(client, configs);
  const served = orphans ? await kinds.all() : undefined;
  for (const apiVersion of served?.undiscovered ?? []) onGap(`the API ${apiVersion} does not say what it serves`);
  const used = (orphans ? [] : only ? [only] : configs).flatMap((config) =>
    (config.status?.managedKinds ?? []).map((type) => ({ config, type })),
  );
  const types: TypeName[] =
    served?.resources.filter((resource) => serves(resource, 'list')) ??
    used.flatMap(({ type }) => (type.patched ? [] : type));
  const managed = managedMarks(seals);
  return [
    ...new Map(types.map((type): [string, List] => [groupKind(type), [type, managed]])).values(),
    ...used.filter(({ type }) => type.patched).map(({ config, type }): List => [type, patchMarks(config, seals)]),
  ].sort(([a], [b]) => groupKind(a).localeCompare(groupKind(b), 'en'));
}
