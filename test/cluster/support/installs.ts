import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { name } from '../../../package.json' with { type: 'json' };
import { manifest, namespace, readManifests } from '../../support/manifests.ts';
import { snippet } from '../../support/manual.ts';
import { repoPath } from '../../support/repo.ts';
import { admin, options, run, shell, workFolder } from './connection.ts';

export const HOME = 'namespace-configuration-operator';
/** On every namespace that the tests make, and the only one that their configs select by. */
export const TEST_LABEL = 'nco-cluster-test';
export const CRDS = readManifests(repoPath('crds'));
export const DEPLOYMENT = manifest('apps/v1', 'Deployment', `${HOME}/${name}`);
export const OPERATOR_LABEL = `app.kubernetes.io/name=${name}`;

export function kubectl(...args: string[]): Promise<string> {
  return run('kubectl', `--namespace=${HOME}`, ...args);
}

export function helm(...args: string[]): Promise<string> {
  return run('helm', `--namespace=${HOME}`, ...args);
}

export async function rolledOut(): Promise<void> {
  await kubectl('rollout', 'status', `deployment/${name}`, '--timeout=180s');
}

export async function installByKustomize(): Promise<void> {
  const { repository: newName, tag: newTag, digest } = options.image;
  const overlay = {
    resources: ['../config/default'],
    images: [{ name: `localhost/${name}`, newName, newTag, digest }],
  };
  mkdirSync(join(workFolder, 'my-install'), { recursive: true });
  writeFileSync(join(workFolder, 'my-install/kustomization.yaml'), JSON.stringify(overlay));
  await kubectl('apply', '-k', 'my-install');
  await rolledOut();
}

/** Installs or upgrades, and waits as `helm --wait` does. */
export async function installByHelm(values: object = {}, { chart = 'config/helm', timeout = '180s' } = {}) {
  writeFileSync(join(workFolder, 'values.json'), JSON.stringify({ image: options.image, ...values }));
  await helm('upgrade', '--install', 'nco', chart, '--values=values.json', '--wait', `--timeout=${timeout}`);
}

/** The manual's way to delete the CRDs when no operator clears the finalizers. */
export async function clearFinalizers(): Promise<void> {
  await shell(snippet('docs/guides/install.md', '"finalizers":null'));
}

/** Gives each test a cluster without nco, and refuses one in which cleaning up would delete anything of its owner's. */
export function useEmptyCluster(): void {
  beforeAll(async () => {
    const found = [
      ...(await Promise.all([...CRDS, namespace(HOME)].map((object) => admin.find(object)))),
      ...(await admin.list('v1', 'Namespace', { labelSelector: TEST_LABEL })),
      ...(await admin.list('rbac.authorization.k8s.io/v1', 'ClusterRole', { labelSelector: OPERATOR_LABEL })),
      ...(await admin.list('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', { labelSelector: OPERATOR_LABEL })),
    ];
    const names = found.flatMap((object) => (object ? [`${object.kind} ${object.metadata.name}`] : []));
    if (names.length > 0) throw new Error(`These tests need a cluster without nco, but it has ${names.join(', ')}.`);
    expect(await admin.list('v1', 'Node'), 'the nodes to run pods on').not.toEqual([]);
  });

  beforeEach(async () => {
    await admin.create(namespace(HOME, { [TEST_LABEL]: 'home', 'pod-security.kubernetes.io/enforce': 'restricted' }));
  });

  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') {
      console.log(await kubectl('get', 'pods,leases,events').catch(String));
      console.log(await kubectl('logs', `--selector=${OPERATOR_LABEL}`, '--prefix', '--tail=60').catch(String));
    }
    await kubectl('delete', 'deployments', '--all', '--cascade=foreground');
    await clearFinalizers();
    await run('kubectl', 'delete', 'clusterroles,clusterrolebindings', `--selector=${OPERATOR_LABEL}`);
    await run('kubectl', 'delete', 'namespaces', `--selector=${TEST_LABEL}`);
  });
}
