import { APPROVAL_ANNOTATION } from '../../api/interventions.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { MAX_ANNOTATION_BYTES } from '../../enforce/records/record.ts';
import { maskNames } from '../../enforce/secrets.ts';
import type { Client } from '../../kube/client.ts';
import { Discovery } from '../../kube/discovery.ts';
import { NotServedError } from '../../kube/errors.ts';
import { serves } from '../../kube/resource.ts';
import { type Mark, managedMarks, patchMarks, pausesOn, tokenOf } from '../common/marks.ts';
import { readSeals } from '../dry-run/memory.ts';

/** An object, or one source's patch on it, whose record says that it is retained or that its delay has begun. */
export interface Waiting {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly patch: true | undefined;
  readonly source: string;
  readonly since: string;
  /** What it is retained for. */
  readonly holds: string | undefined;
  readonly token: string;
  readonly isPaused: boolean;
}

/** Left free for pauses, and for kubectl's copy of the config to grow. */
const SPARE_BYTES = 32 * 1024;
const TOKEN_BYTES = 8;

/** How many objects one approval can name beside the config's other annotations. */
export function roomForApprovals({ metadata: { annotations = {} } }: Config): number {
  const others = Object.entries(annotations).filter(([key]) => key !== APPROVAL_ANNOTATION);
  const free = MAX_ANNOTATION_BYTES - SPARE_BYTES - Buffer.byteLength(others.flat().join(''));
  return Math.max(0, Math.floor(free / TOKEN_BYTES));
}

/** The objects that this one of the cluster's configs is waiting to prune. It reads only metadata. */
export async function listWaiting(client: Client, config: Config, configs: readonly Config[]): Promise<Waiting[]> {
  const present = new Set(configs.map(nameOfConfig));
  const pauseOn = pausesOn(config, client.clock.now());
  const found: Waiting[] = [];
  const add = (object: KubeObject, mark: Mark): void => {
    const { namespace, name, uid = '', deletionTimestamp } = maskNames(object.metadata, object.metadata.annotations);
    const { config: holder, shared = [], source, unwantedSince: since, patch } = mark;
    const token = tokenOf(uid, mark);
    if (!since || !token || deletionTimestamp) return;
    if ([holder, ...shared].find((key) => present.has(key)) !== nameOfConfig(config)) return;
    const isPaused = pauseOn(object, mark) !== undefined;
    found.push({ kind: object.kind, namespace, name, patch, source, since, holds: mark.retained, token, isPaused });
  };

  const discovery = new Discovery(client);
  const seals = await readSeals(client, configs);
  for (const type of config.status?.managedKinds ?? []) {
    const { labelSelector, marksOn } = type.patched ? patchMarks(config, seals) : managedMarks(seals);
    try {
      const resource = await discovery.resolveAnyVersion(type);
      if (!serves(resource, 'list')) continue;
      await client.list(resource, { labelSelector, metadataOnly: true }, (object) => {
        for (const mark of marksOn(object)) add(object, mark);
      });
    } catch (error) {
      if (!(error instanceof NotServedError)) throw error;
    }
  }
  return found;
}
