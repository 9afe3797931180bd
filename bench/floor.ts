/** The floor: a process that knows the workload beforehand, and so does nothing but write and watch. */
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { parseArgs } from 'node:util';
import { API_VERSION } from '../src/api/kinds.ts';
import { FIELD_MANAGER, MANAGED_LABEL } from '../src/api/markers.ts';
import type { KubeObject } from '../src/api/object.ts';
import { marked } from './floor-markers.ts';
import type { Tenant } from './objects.ts';
import { collectionPath, inParallel, Wire } from './wire.ts';
import { configName, SELECTED_LABEL, tenantOf, type WorkloadName, workloadOf } from './workloads.ts';

interface List {
  readonly items: KubeObject[];
  readonly metadata: { readonly resourceVersion: string };
}

const text = { type: 'string', default: '' } as const;
const { values } = parseArgs({
  options: { workload: text, scale: text, kubeconfig: text, 'health-probe-bind-address': text },
});
const workload = workloadOf(values.workload as WorkloadName, Number(values.scale));
const { clusters, users } = JSON.parse(readFileSync(values.kubeconfig, 'utf8'));
const { server, 'certificate-authority-data': ca } = clusters[0].cluster;
const wire = new Wire({ server, ca: atob(ca), token: readFileSync(users[0].user.tokenFile, 'utf8') });
// A delay would otherwise leave the server idle.
const width = workload.delayMs ? 128 : 32;

const CONFIGS = collectionPath({ apiVersion: API_VERSION, kind: 'NamespaceConfig' });
const cue = { fieldSelector: `metadata.name=${configName(0)}` };
const { items } = (await wire.read(`${CONFIGS}?${new URLSearchParams(cue)}`)) as List;
const original = workload.original?.(false);

const tenants = new Map<string, Tenant>();
let started = items.length > 0;
let changed = (items[0]?.metadata.generation ?? 1) > 1;

function* objectsOf(selected: readonly Tenant[]): Generator<KubeObject> {
  for (const tenant of selected) {
    for (const [config, manifests] of workload.configs.entries()) {
      for (const [index, manifest] of manifests.entries()) {
        yield marked(manifest(tenant, changed), config, `${index}/${manifests.length}`);
      }
    }
  }
}

function write(verb: 'create' | 'apply' | 'delete', selected: readonly Tenant[] = [...tenants.values()]): void {
  void inParallel(objectsOf(selected), (object) => wire[verb](object, FIELD_MANAGER), width);
}

function change(): void {
  changed = true;
  write('apply');
}

function repairIfEdited({ kind, metadata }: KubeObject): void {
  const tenant = tenants.get(metadata.namespace ?? '');
  if (!tenant || metadata.managedFields?.every(({ manager }) => manager === FIELD_MANAGER)) return;
  for (const object of objectsOf([tenant])) {
    if (object.kind === kind && object.metadata.name === metadata.name) void wire.apply(object, FIELD_MANAGER);
  }
}

function select({ metadata }: KubeObject): Tenant {
  const tenant = { namespace: metadata.name, team: metadata.labels?.team ?? '' };
  tenants.set(tenant.namespace, tenant);
  return tenant;
}

const namespaces = (await wire.read(`/api/v1/namespaces?labelSelector=${SELECTED_LABEL}`)) as List;
for (const namespace of namespaces.items.splice(0)) select(namespace);
const sinceList = { labelSelector: SELECTED_LABEL, resourceVersion: namespaces.metadata.resourceVersion };
await wire.watch('/api/v1/namespaces', sinceList, ({ type, object }) => {
  const tenant = select(object);
  if (type === 'DELETED') tenants.delete(tenant.namespace);
  if (started && type !== 'MODIFIED') write(type === 'ADDED' ? 'create' : 'delete', [tenant]);
});

for (const path of new Set([...objectsOf([tenantOf(0)])].map((object) => collectionPath(object)))) {
  await wire.watch(path, { labelSelector: MANAGED_LABEL }, ({ type, object }) => {
    if (type !== 'DELETED') repairIfEdited(object);
  });
}

await wire.watch(CONFIGS, cue, ({ type }) => {
  if (type === 'ADDED' && !started) write('create');
  else if (type === 'MODIFIED') change();
  else if (type === 'DELETED') write('delete');
  started = type !== 'DELETED';
});

if (original) {
  await wire.watch(collectionPath(original, original.metadata.namespace), {}, ({ type }) => {
    if (type === 'MODIFIED') change();
  });
}

const [host, port] = values['health-probe-bind-address'].split(':');
createServer((_, response) => response.end()).listen(Number(port), host);
