import type { Config } from '../../api/spec.ts';
import type { Model } from '../../controller/model/model.ts';
import { compilePlan } from '../../controller/model/plan.ts';
import { type Claim, nameOfConfig } from '../../controller/model/rows.ts';
import { KeyStore } from '../../controller/store/key.ts';
import { Memory } from '../../controller/store/memory.ts';
import { loadFormat1 } from '../../controller/store/once-store.ts';
import { RolloutStore } from '../../controller/store/rollout-store.ts';
import { Store } from '../../controller/store/store.ts';
import { TrustStore } from '../../controller/store/trust.ts';
import { Seals } from '../../enforce/records/seals.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';

// How a command learns what the operator remembers. Few users may read its store, so each has a way to do without.

/** Gives the model the operator's memory. `configs` are the cluster's, as they are stored. */
export async function recall(model: Model, client: Client, configs: readonly Config[]): Promise<void> {
  const namespace = operatorNamespaceOf(configs);
  if (!namespace) return loadFormat1(model.once, configs);
  if (await new Memory(model, client, namespace).read().catch(unlessForbidden)) return;
  model.once.presumesMade = madeByNow(model, configs);
}

/** Has each source rendered by its own revision. Those that the caller may not read count as lost. */
export async function recallRevisions(model: Model, client: Client, configs: readonly Config[]): Promise<void> {
  const namespace = operatorNamespaceOf(configs);
  if (!namespace || !configs.some(({ spec }) => spec?.rollout)) return;
  const stored = await new RolloutStore(new Store(client, namespace)).read(() => {}).catch(unlessForbidden);
  model.rollouts.load(stored ?? []);
}

/** For a command that only reads records. */
export async function readSeals(client: Client, configs: readonly Config[]): Promise<Seals> {
  const seals = new Seals();
  const namespace = operatorNamespaceOf(configs);
  if (!namespace) return seals;
  const store = new Store(client, namespace);
  const key = await new KeyStore(store).read().catch(unlessForbidden);
  if (!key) return seals;
  await new TrustStore(store, seals).load(() => {});
  seals.useKey(key);
  return seals;
}

function operatorNamespaceOf(configs: readonly Config[]): string | undefined {
  return configs.find(({ status }) => status?.operatorNamespace)?.status?.operatorNamespace;
}

function unlessForbidden(error: unknown): undefined {
  if (!hasCode(error, 403)) throw error;
}

/** An object that the stored config renders too, and that its status does not complain of, has been made. */
function madeByNow(model: Model, configs: readonly Config[]): (claim: Claim) => boolean {
  const { identitiesOf, namespaceOf } = model.sources;
  const current = configs.filter(({ metadata, status }) => status?.observedGeneration === metadata.generation);
  const stored = new Map(
    current.map((each) => [nameOfConfig(each), [each, compilePlan(each, model.settings)] as const]),
  );
  return ({ entry, resource, policy, pair: { config, source } }) => {
    const [{ status } = { status: undefined }, plan] = stored.get(config.key) ?? [];
    const object = config.sources.collections[0].objects.get(source);
    if (!plan || plan.suspended || !object || !plan.selects(object, identitiesOf, namespaceOf)) return false;
    const conditions = status?.lockedResourceStatuses?.[`${resource.apiVersion}/${resource.kind}/${entry.key}`];
    if (conditions) return conditions.some(({ reason }) => reason === 'MadeOnce');
    return plan.templates.some(({ policy: { mode, text } }) => mode === 'Once' && text === policy.text);
  };
}
