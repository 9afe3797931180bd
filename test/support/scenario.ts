import { expect } from 'vitest';
import type { AuditedRequest, AuditFilter } from './audit.ts';
import type { Cluster } from './cluster.ts';
import { consistently, eventually } from './eventually.ts';
import { type Manifest, namespace, namespaceConfig, type TemplateInput } from './manifests.ts';
import type { Status } from './waits.ts';

/** A namespace and a NamespaceConfig that selects only it, both called `name`. */
export interface Scenario {
  readonly source: Manifest;
  readonly config: Manifest;
  /** Creates or changes the config. */
  configure(templates: TemplateInput[], spec?: object): Promise<Manifest>;
  /** The same, and waits for Ready. */
  enforce(templates: TemplateInput[], spec?: object): Promise<Status>;
  select(isSelected: boolean): Promise<Manifest>;
  /** The operator's writes within the namespace. */
  writes(filter?: AuditFilter): AuditedRequest[];
  /** Requires the operator to write nothing within the namespace for a while. */
  staysAtRest(): Promise<void>;
}

export interface Scenarios {
  scenario(name: string): Promise<Scenario>;
  /** Waits for the object to have these fields, and gives it. */
  matches(object: Manifest, fields: object): Promise<Manifest>;
  /** Waits for the field at this path to be exactly this value, or absent for `undefined`; gives the object. */
  holds(object: Manifest, path: string, value: unknown): Promise<Manifest>;
  /** Requires these objects, as the server once returned them, to stay: same UID, and not being deleted. */
  survive(...objects: Manifest[]): Promise<void>;
  /** Waits for the object, as the server once returned it, to lose the operator's markers, but for an Orphan's, and stay. */
  released(object: Manifest): Promise<Manifest>;
}

export const MANAGED = 'nco.redhatcop.redhat.io/managed';
export const ORPHANED = 'nco.redhatcop.redhat.io/orphaned';
export const RECORD = 'nco.redhatcop.redhat.io/record';

export function scenariosOn(cluster: Cluster): Scenarios {
  const { admin } = cluster;
  const awaitObject = (object: Manifest, check: (live: Manifest) => void): Promise<Manifest> =>
    eventually(async () => {
      const live = await admin.get(object);
      check(live);
      return live;
    });
  const survive = (...objects: Manifest[]): Promise<void> =>
    consistently(async () => {
      for (const object of objects) {
        const { uid, deletionTimestamp } = (await admin.get(object)).metadata;
        expect({ uid, deletionTimestamp }).toEqual({ uid: object.metadata.uid });
      }
    });
  return {
    scenario: (name) => startScenario(cluster, name),
    matches: (object, fields) => awaitObject(object, (live) => expect(live).toMatchObject(fields)),
    holds: (object, path, value) =>
      awaitObject(object, (live) =>
        value === undefined ? expect(live).not.toHaveProperty(path) : expect(live).toHaveProperty(path, value),
      ),
    survive,
    released: async (object) => {
      const live = await awaitObject(object, ({ metadata: { labels, annotations = {} } }) => {
        const { [ORPHANED]: _mark, ...others } = annotations;
        expect(JSON.stringify([labels, others])).not.toContain('nco.redhatcop.redhat.io/');
      });
      await survive(object);
      return live;
    },
  };
}

async function startScenario({ admin, audit, ready }: Cluster, name: string): Promise<Scenario> {
  const source = await admin.apply(namespace(name, { scenario: name }));
  const configure: Scenario['configure'] = (templates, spec) =>
    admin.apply(namespaceConfig(name, { scenario: name }, templates, spec));
  const writes: Scenario['writes'] = (filter) => audit.writes({ user: 'operator', namespace: name, ...filter });
  return {
    source,
    config: namespaceConfig(name),
    configure,
    enforce: async (templates, spec) => ready(await configure(templates, spec)),
    select: (isSelected) => admin.patch(source, { metadata: { labels: { scenario: isSelected ? name : null } } }),
    writes,
    staysAtRest: () => {
      const since = audit.mark();
      return consistently(() => expect(writes({ since })).toEqual([]));
    },
  };
}
