import { type ChildProcess, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import type { Cluster } from '../../support/cluster.ts';
import { type Manifest, manifest, namespace, readManifests } from '../../support/manifests.ts';
import { snippet } from '../../support/manual.ts';
import { repoPath } from '../../support/repo.ts';
import { shell } from '../../support/shell.ts';
import { conditionOf } from '../../support/waits.ts';
import { type Application, type Health, writeConfigs } from './gitops.ts';
import { KUSTOMIZE_CONTROLLER } from './go-programs.ts';
import { markAvailable } from './kubelet.ts';
import { looseCrd, startProgram } from './programs.ts';

const SOURCE_API = 'source.toolkit.fluxcd.io/v1';
const ARTIFACT_PORT = 9090;

const artifacts = new Map<string, Buffer>();

const kustomization = (name: string, fields?: object): Manifest =>
  manifest('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', `flux-system/${name}`, fields);

/** Starts kustomize-controller, and has it install the operator's manifests by the manual's two Kustomizations. */
export async function startFlux(cluster: Cluster): Promise<ChildProcess> {
  const { admin } = cluster;
  await admin.applyAll(
    namespace('flux-system'),
    ...readManifests(join(KUSTOMIZE_CONTROLLER.source, 'config/crd/bases')),
    looseCrd(SOURCE_API, 'GitRepository', { plural: 'gitrepositories' }),
    looseCrd(SOURCE_API, 'OCIRepository', { plural: 'ocirepositories' }),
    looseCrd(SOURCE_API, 'Bucket'),
    looseCrd(SOURCE_API, 'ExternalArtifact'),
  );
  const server = createServer(({ url = '' }, response) => response.end(artifacts.get(url.slice(1))));
  await once(server.listen(ARTIFACT_PORT, '127.0.0.1').unref(), 'listening');
  const controller = await startController(cluster);

  const folder = mkdtempSync(join(cluster.directory, 'repository-'));
  cpSync(repoPath('config/default'), join(folder, 'operator'), { recursive: true });
  writeConfigs(folder, []);
  writeFileSync(join(folder, 'flux.yaml'), snippet('docs/guides/gitops.md', 'healthCheckExprs'));
  writeFileSync(join(folder, 'kustomization.yaml'), 'resources: [flux.yaml]');
  await publish(cluster, 'flux-system', folder);
  await shell(cluster, 'kubectl apply -k .', { cwd: folder });
  const deployment = manifest('apps/v1', 'Deployment', 'namespace-configuration-operator/namespace-config-operator');
  await markAvailable(admin, await cluster.present(deployment));
  await cluster.ready(kustomization('namespace-configs'));
  return controller;
}

export function startController(cluster: Cluster, ...flags: string[]): Promise<ChildProcess> {
  const command = [KUSTOMIZE_CONTROLLER.binary, '--concurrent=20', '--requeue-dependency=1s', ...flags];
  return startProgram(cluster, { name: 'flux', command, port: 9440 });
}

/** Does source-controller's part, and gives the revision. */
async function publish({ admin }: Cluster, name: string, folder: string): Promise<string> {
  const tarball = execFileSync('tar', ['-cz', '.'], { cwd: folder });
  const revision = `sha256:${createHash('sha256').update(tarball).digest('hex')}`;
  artifacts.set(revision, tarball);
  const artifact = { url: `http://127.0.0.1:${ARTIFACT_PORT}/${revision}`, revision, digest: revision };
  await admin.apply(manifest(SOURCE_API, 'GitRepository', `flux-system/${name}`, { status: { artifact } }));
  return revision;
}

/** A copy of the manual's Kustomization for configs, with a repository of its own. */
export async function fluxApplication(cluster: Cluster, name: string, overrides: object = {}): Promise<Application> {
  const { admin } = cluster;
  const { spec } = await admin.get(kustomization('namespace-configs'));
  const own = kustomization(name, { spec: { ...spec, sourceRef: { kind: 'GitRepository', name }, ...overrides } });
  const folder = mkdtempSync(join(cluster.directory, 'repository-'));
  let revision = '';
  return {
    commit: async (...configs) => {
      writeConfigs(folder, configs);
      revision = await publish(cluster, name, folder);
      await admin.apply(own);
    },
    health: async (): Promise<Health> => {
      const { status = {} } = await admin.get(own);
      const ready = conditionOf(status.conditions);
      if (status.lastAttemptedRevision !== revision || !ready) return { state: 'unsynced' };
      const states = { True: 'healthy', False: 'failed', Unknown: 'progressing' };
      return { state: states[ready.status], message: ready.message };
    },
    remove: () => admin.delete(own),
  };
}
