import { disposalInputFor, type Pruner } from '../../controller/decide/prune/disposal.ts';
import type { ModelView } from '../../controller/model/model.ts';
import { templatesInUse } from '../../controller/model/revisions.ts';
import { type Claim, type ConfigState, type Entry, writes } from '../../controller/model/rows.ts';
import type { DeletionScope } from '../../enforce/prune/data.ts';
import { dataIn, scopeOfDeletion } from '../../enforce/prune/data.ts';
import type { Disposal } from '../../enforce/prune/disposal.ts';
import { deletesData, disposalOf } from '../../enforce/prune/disposal.ts';
import type { Examination } from './examine.ts';

const RELEASE = "release it: it stays, without the operator's markers";
const WORDS: Readonly<Record<Disposal, string>> = {
  delete: 'delete it',
  release: RELEASE,
  orphan: RELEASE,
  leave: 'leave it, since its template is in mode Audit',
};

const DELETIONS: Readonly<Record<DeletionScope, Record<'keepingData' | 'withData', string>>> = {
  namespace: {
    keepingData: 'retain it if it holds data, and else delete it and all that is in it',
    withData: 'delete it and all that is in it, unless it holds an orphan',
  },
  instances: {
    keepingData: 'retain it if it has objects, and else delete it',
    withData: 'delete it and all its objects, unless one is an orphan',
  },
  dependents: { keepingData: 'retain it if a claim would go with it, and else delete it', withData: WORDS.delete },
};

/** What pruning would do to the target if no config rendered it any more. */
export function whatPruningDoes({ model, target: { entry, change, pruner } }: Examination): string | undefined {
  if (pruner && (change?.verb === 'delete' || change?.verb === 'release')) return WORDS[change.verb];
  if (entry.unwanted?.outcome.state === 'retained') return 'delete it once nco approve lets it go';
  const unwanted = entry.unwanted ?? asUnwanted(model, entry);
  const { config } = unwanted;
  const found = disposalInputFor(entry, unwanted);
  if (!found || !config) return undefined;
  // The config's patch on the object would go along with its claim.
  const input = entry.claims.some(({ pair }) => pair.config === config) ? { ...found, isPatched: false } : found;
  const disposal = disposalOf(input);
  if (disposal !== 'delete') return WORDS[disposal] + guardsOf(config);
  const keepsData = !deletesData(input) && !model.settings.pruneDefaults.deleteData;
  const data = keepsData ? dataIn(entry.kind.name, entry.live, input.record, templatesInUse(config)) : undefined;
  if (data) return `retain it, since it holds ${data}`;
  const scope = scopeOfDeletion(entry.kind.resource);
  return (scope ? DELETIONS[scope][keepsData ? 'keepingData' : 'withData'] : WORDS.delete) + guardsOf(config);
}

/**
 * The first config in the record that still exists would prune the object. Claims that only audit for another config
 * keep nothing alive, so they cannot be the last to go.
 */
function asUnwanted(model: ModelView, entry: Entry): Pruner {
  const named = entry.record ? [entry.record.config, ...(entry.record.shared ?? [])] : [];
  const config = named.map((key) => model.configs.get(key)).find((each) => each && each.life !== 'done');
  const last = entry.claims.findLast((claim) => writes(claim) || claim.pair.config === config);
  return { config, lastClaim: last && { config: last.pair.config.key, policy: last.policy } };
}

export function whatWithdrawalDoes({ policy, pair, entry }: Claim): string {
  // A Secret's former values are never stored.
  const withdrawal = `withdraw the fields${entry.kind.type === 'Secret' ? '' : ' and restore their former values'}`;
  return (policy.deletionPolicy === 'Orphan' ? 'leave the fields as they are' : withdrawal) + guardsOf(pair.config);
}

function guardsOf({ plan: { delayMs, maxPending, keepOnDelete } }: ConfigState): string {
  const limit = Number.isFinite(maxPending)
    ? `, unless more than ${maxPending} ${maxPending === 1 ? 'object waits' : 'objects wait'}`
    : '';
  const when = delayMs > 0 ? `, after ${delayMs / 1000} s${limit}` : '';
  return `${when}${keepOnDelete ? '; deleting the config leaves it' : ''}`;
}
