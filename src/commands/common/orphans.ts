import { isConfigKind } from '../../api/kinds.ts';
import type { Config } from '../../api/spec.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import { configKey, nameOfConfig } from '../../controller/model/rows.ts';
import type { Client } from '../../kube/client.ts';
import { ApiError, hasCode, unlessNotFound } from '../../kube/errors.ts';
import { configResource } from '../../kube/resource.ts';
import { standing } from './reported.ts';
import { CONFIG_GONE, type Row } from './rows.ts';

type Owned = Pick<Row, 'config' | 'sharedWith' | 'state' | 'message'>;

export interface OrphanCheck {
  readonly client: Client;
  /** The configs that were read before the objects. */
  readonly configs: readonly Config[];
  /** Where all the rows are about one object: its sharers. */
  readonly sharedWith?: readonly string[] | undefined;
  readonly onGap: (message: string) => void;
}

export function isConfigGone({ state }: Owned): boolean {
  return state === CONFIG_GONE.state;
}

/**
 * People delete what is called an orphan. A config that was missing before an object was read may be new, or hidden
 * from the caller, so it counts as gone only if a later list lacks it too.
 */
export async function confirmOrphans<T extends Owned>(rows: readonly T[], check: OrphanCheck): Promise<T[]> {
  const { client, configs, onGap } = check;
  const read = new Set(configs.map(nameOfConfig));
  const unreadOf = (row: T): string[] =>
    isConfigGone(row)
      ? [row.config, ...(row.sharedWith ?? check.sharedWith ?? [])].filter((key) => !read.has(key))
      : [];
  // By config, or by kind for all of its configs.
  const doubts = new Map<string, string>();
  for (const kind of [...new Set(rows.flatMap(unreadOf).map(kindOf))].filter(isConfigKind)) {
    try {
      await client.list(configResource(kind), { metadataOnly: true }, ({ metadata }) =>
        doubts.set(configKey(kind, metadata.name), 'its config was created while this command ran'),
      );
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (hasCode(error, 404)) continue;
      const gap = cannotList(kind, error);
      doubts.set(kind, gap);
      onGap(gap);
    }
  }
  return rows.map((row) => {
    const [doubt] = unreadOf(row).flatMap((key) => doubts.get(key) ?? doubts.get(kindOf(key)) ?? []);
    return doubt ? { ...row, ...standing('Unknown', doubt) } : row;
  });
}

/** Says so if the caller may not list ObjectConfigs, which `storedConfigs` passes over. */
export async function hiddenConfigs(client: Client): Promise<string | undefined> {
  try {
    await client.list(configResource('ObjectConfig'), { firstOnly: true, metadataOnly: true }, () => {});
  } catch (error) {
    if (hasCode(error, 403)) return cannotList('ObjectConfig', error);
    unlessNotFound(error);
  }
  return undefined;
}

function cannotList(kind: string, error: ApiError): string {
  return `cannot list ${kind}s: ${outcomeOfError(error).message}`;
}

function kindOf(configKey: string): string {
  return configKey.split('/')[0] ?? '';
}
