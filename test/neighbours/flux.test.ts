import { once } from 'node:events';
import { expect, test } from 'vitest';
import { useCluster } from '../support/cluster.ts';
import { consistently, eventually } from '../support/eventually.ts';
import { readManifests } from '../support/manifests.ts';
import { repoPath } from '../support/repo.ts';
import { scenariosOn } from '../support/scenario.ts';
import { fluxApplication, startController, startFlux } from './support/flux.ts';
import { becomes, is } from './support/gitops.ts';
import { awaitPromotion, commitUnseen, configFor, gitOpsScenarios, KEEP, rollOut } from './support/gitops-scenarios.ts';

const cluster = await useCluster({ crds: false, controllers: ['namespace', 'garbagecollector'] });
const { admin } = cluster;
const controller = await startFlux(cluster);

const operator = await gitOpsScenarios(cluster, {
  application: (name) => fluxApplication(cluster, name),
  whenSuspended: 'healthy',
  spares: /kustomize\.toolkit\.fluxcd\.io\/prune: \w+/,
});

test.concurrent('force deletes a config whose edit the server refuses, and keepOnDelete saves its objects', async () => {
  const application = await fluxApplication(cluster, 'forced', { force: true });
  const config = configFor('forced', KEEP);
  const settings = await rollOut(cluster, application, config);
  await application.commit(configFor('forced', KEEP, { mode: 'Misspelt' }));
  await cluster.gone(config);
  await application.commit(config);
  await becomes(application, 'healthy');
  await scenariosOn(cluster).survive(settings);
});

test.concurrent('while a rollout waits, a revert is applied only once the timeout has passed', async () => {
  const application = await fluxApplication(cluster, 'late', { timeout: '30s' });
  await application.commit(await awaitPromotion(cluster, application, 'late'));
  await consistently(() => is(application, 'unsynced'), 10_000);
  await becomes(application, 'healthy');
});

test('with wait alone, a new broken config never looks healthy', async () => {
  const application = await fluxApplication(cluster, 'plain', { healthCheckExprs: [] });
  await commitUnseen(cluster, operator, application, 'plain');
});

test("nor does it under the bundle's CRDs, which give status no default", async () => {
  const crds = readManifests(repoPath('config/bundle/manifests')).filter(({ kind }) => kind.startsWith('Custom'));
  for (const { spec, ...crd } of crds) await admin.patch(crd, { spec });
  await eventually(async () => {
    const path = '/apis/redhatcop.redhat.io/v1alpha1/namespaceconfigs?dryRun=All';
    expect(await admin.request('POST', path, configFor('bundled'))).not.toHaveProperty('status');
  });
  await commitUnseen(cluster, operator, await fluxApplication(cluster, 'bundled'), 'bundled');
});

test('while a rollout waits, a revert is applied at once with CancelHealthCheckOnNewRevision', async () => {
  controller.kill();
  await once(controller, 'exit');
  await startController(cluster, '--feature-gates=CancelHealthCheckOnNewRevision=true');
  // Its timeout is over nine minutes.
  const application = await fluxApplication(cluster, 'prompt');
  await application.commit(await awaitPromotion(cluster, application, 'prompt'));
  await becomes(application, 'healthy');
});
