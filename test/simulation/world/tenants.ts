import { type Action, put, TENANT_EDITS } from './actions.ts';
import { digest, identityOf, MANAGED_LABEL, RECORD_ANNOTATION, type Stored } from './objects.ts';
import { type ManagedKind, manifestOf } from './shapes.ts';
import { trustsOnlySeals } from './store.ts';

/** The key of something of a tenant's own. No template renders this name. */
export function belonging(kind: ManagedKind, namespace: string): string {
  return `${kind}/${namespace}/own`;
}

export function moveIn(kind: ManagedKind, namespace: string): Action {
  return put(belonging(kind, namespace), 'gray');
}

/** A tenant makes a binding that looks like the operator's in every way, but for the seal. */
export function forgeObject(
  namespace: string,
  name: string,
  claims: { config: string; source: string; policy?: string },
): Action {
  const id = digest(identityOf(`RoleBinding/${namespace}/${name}`));
  const binding = manifestOf({ kind: 'RoleBinding', namespace, name, value: 'gray' }) as Stored;
  return {
    label: `forge RoleBinding/${namespace}/${name} with the record ${JSON.stringify(claims)}`,
    run: (cluster): void => {
      // Until then the operator trusts what format 1 trusted.
      if (!trustsOnlySeals(cluster)) return;
      const record = JSON.stringify({ v: 1, id, template: '0/1', text: digest(''), ...claims });
      const markers = { labels: { [MANAGED_LABEL]: 'true' }, annotations: { [RECORD_ANNOTATION]: record } };
      cluster.create({ ...binding, metadata: { ...binding.metadata, ...markers } }, 'nco');
    },
  };
}

/** A tenant writes `Orphan` into a real record, under the operator's own field manager. */
export function forgePolicy(key: string): Action {
  const change = ({ metadata: { annotations = {} } }: Stored): void => {
    const record = annotations[RECORD_ANNOTATION];
    if (record) annotations[RECORD_ANNOTATION] = JSON.stringify({ ...JSON.parse(record), policy: 'Orphan' });
  };
  return {
    label: `write Orphan into the record of ${key}`,
    run: (cluster) => trustsOnlySeals(cluster) && cluster.edit(key, change, 'nco'),
  };
}

export const TENANT_ACTIONS: readonly ((key: string) => Action)[] = [...Object.values(TENANT_EDITS), forgePolicy];
