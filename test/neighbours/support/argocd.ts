import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Cluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, manifest, namespace, secret } from '../../support/manifests.ts';
import { snippet } from '../../support/manual.ts';
import { shell } from '../../support/shell.ts';
import { toolPath } from '../../support/tools.ts';
import { type Application, type Health, writeConfigs } from './gitops.ts';
import { looseCrd, startProgram } from './programs.ts';

const API = 'argoproj.io/v1alpha1';
const ANY = { group: '*', kind: '*' };
const STATES = { Healthy: 'healthy', Degraded: 'failed', Progressing: 'progressing', Suspended: 'suspended' };

/** Starts Argo CD's repo server and application controller, with the manual's health check. */
export async function startArgoCd(cluster: Cluster): Promise<void> {
  const { admin, server, ca, tokens } = cluster;
  const metadata = { labels: { 'app.kubernetes.io/part-of': 'argocd' } };
  const config = JSON.stringify({ bearerToken: tokens.admin, tlsClientConfig: { caData: btoa(ca) } });
  const project = { sourceRepos: ['*'], destinations: [{ server, namespace: '*' }], clusterResourceWhitelist: [ANY] };
  await admin.applyAll(namespace('argocd'), looseCrd(API, 'Application'), looseCrd(API, 'AppProject'));
  await admin.applyAll(
    configMap('argocd/argocd-cm', { 'cluster.inClusterEnabled': 'false' }, { metadata }),
    secret('argocd/argocd-secret', { 'server.secretkey': 'unused' }, { metadata }),
    secret(
      'argocd/cluster',
      { name: 'test', server, config },
      { metadata: { labels: { 'argocd.argoproj.io/secret-type': 'cluster' } } },
    ),
    manifest(API, 'AppProject', 'argocd/default', { spec: project }),
  );
  await shell(cluster, snippet('docs/guides/gitops.md', 'argocd-cm.yaml'));

  await startProgram(cluster, { name: 'redis', command: [await toolPath('redis-server')], port: 6379 });
  const argocd = await toolPath('argocd');
  const start = (name: string, port: number, ...flags: string[]): Promise<unknown> => {
    const env = { ARGOCD_BINARY_NAME: name, ARGOCD_GPG_ENABLED: 'false' };
    return startProgram(cluster, { name, port, env, command: [argocd, '--redis=127.0.0.1:6379', ...flags] });
  };
  await start('argocd-repo-server', 8081);
  await start('argocd-application-controller', 8082, '--namespace=argocd', '--repo-server=127.0.0.1:8081');
}

/** An Application with a Git repository of its own. Each commit is synced, with pruning. */
export async function argoApplication(cluster: Cluster, name: string): Promise<Application> {
  const { admin, server } = cluster;
  const cwd = mkdtempSync(join(cluster.directory, 'repository-'));
  await shell(cluster, 'git init -q && git config user.name test && git config user.email test@example.com', { cwd });
  let revision = '';
  const own = manifest(API, 'Application', `argocd/${name}`, {
    metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io'] },
  });
  return {
    commit: async (...configs) => {
      writeConfigs(cwd, configs);
      revision = (await shell(cluster, 'git add -A && git commit -qm change && git rev-parse HEAD', { cwd })).trim();
      const source = { repoURL: `file://${cwd}`, path: 'configs', targetRevision: revision };
      await admin.apply({ ...own, spec: { project: 'default', source, destination: { server } } });
      await admin.patch(own, { operation: { sync: { revision, prune: true } } });
      await eventually(async () => !(await admin.get(own)).operation);
    },
    health: async (): Promise<Health> => {
      const { sync, health, operationState } = (await admin.get(own)).status;
      const message = operationState?.message;
      if (sync.revision !== revision || operationState?.phase !== 'Succeeded') return { state: 'unsynced', message };
      return { state: STATES[health.status] ?? health.status, message };
    },
    remove: () => admin.delete(own),
  };
}
