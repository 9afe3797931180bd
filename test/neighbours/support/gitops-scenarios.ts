import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Cluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import {
  configMap,
  group,
  groupConfig,
  type Manifest,
  namespace,
  namespaceConfig,
  objectConfig,
  template,
  userConfig,
  withMetadata,
} from '../../support/manifests.ts';
import type { Operator } from '../../support/operator.ts';
import { repoPath } from '../../support/repo.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { conditionOf } from '../../support/waits.ts';
import { type Application, becomes, type Health, is } from './gitops.ts';

export const KEEP = { prune: { keepOnDelete: true } };

export interface GitOpsTool {
  application(name: string): Promise<Application>;
  readonly whenSuspended: Health['state'];
  /** Finds, in the manual, the annotation that keeps the tool from deleting a config. */
  readonly spares: RegExp;
}

/** A config that gives the namespace of its own name a ConfigMap. */
export function configFor(name: string, spec?: object, templateFields?: object): Manifest {
  return namespaceConfig(name, { test: name }, [template(settingsOf('{{ .Name }}'), templateFields)], spec);
}

export function settingsOf(name: string): Manifest {
  return configMap(`${name}/settings`, { owner: name });
}

/** Commits a config for a new namespace, waits for health, and gives the ConfigMap. */
export async function rollOut({ admin }: Cluster, application: Application, config: Manifest): Promise<Manifest> {
  const { name } = config.metadata;
  await admin.create(namespace(name, { test: name }));
  await application.commit(config);
  await becomes(application, 'healthy');
  return admin.get(settingsOf(name));
}

/** Commits a broken config while the operator is frozen. The tool must wait, and fail once the operator has looked. */
export async function commitUnseen(
  cluster: Cluster,
  operator: Operator,
  application: Application,
  name: string,
): Promise<void> {
  const broken = namespaceConfig(name, { test: name }, ['{{ .Nmae }}']);
  await cluster.admin.create(namespace(name, { test: name }));
  operator.process.kill('SIGSTOP');
  try {
    await application.commit(broken);
    await cluster.present(broken);
    await becomes(application, 'progressing');
    await consistently(() => is(application, 'progressing'), 6_000);
  } finally {
    operator.process.kill('SIGCONT');
  }
  await becomes(application, 'failed');
}

/** Commits a config, and then a broken edit that waits at a manual wave. Gives the first, to revert to. */
export async function awaitPromotion(cluster: Cluster, application: Application, name: string): Promise<Manifest> {
  const spec = { rollout: { waves: [{ name: 'all', manual: true }] } };
  const first = configFor(name, spec);
  await rollOut(cluster, application, first);
  await application.commit(configFor(name, spec, { objectTemplate: '{{ .Nmae }}' }));
  await eventually(async () => expect((await cluster.statusOf(first)).rollout).toMatchObject({ wave: 'all' }));
  await becomes(application, 'progressing');
  await consistently(() => is(application, 'progressing'), 6_000);
  return first;
}

/** Starts the operator, and declares the tests that both tools must pass. */
export async function gitOpsScenarios(cluster: Cluster, tool: GitOpsTool): Promise<Operator> {
  const { admin, gone } = cluster;
  const { survive, holds } = scenariosOn(cluster);
  const proxy = await FaultProxy.start(cluster);
  afterAll(() => proxy.close());
  const operator = await cluster.startOperator({ server: proxy.server });

  test('a new broken config never looks healthy, and a fix heals it', async () => {
    const application = await tool.application('broken');
    await commitUnseen(cluster, operator, application, 'broken');
    await application.commit(configFor('broken'));
    await becomes(application, 'healthy');
    await cluster.present(settingsOf('broken'));
  });

  test.concurrent('a new good config becomes healthy, and the operator leaves the tool nothing to undo', async () => {
    const application = await tool.application('good');
    expect((await rollOut(cluster, application, configFor('good'))).data).toEqual({ owner: 'good' });
    await application.commit(configFor('good'));
    await becomes(application, 'healthy');
    expect((await admin.get(configFor('good'))).metadata.generation).toBe(1);
  });

  test.concurrent.each([
    ['GroupConfig', groupConfig, {}],
    ['UserConfig', userConfig, {}],
    ['ObjectConfig', objectConfig, { source: { apiVersion: 'v1', kind: 'ConfigMap' } }],
  ])('the kind %s has a health check too', async (kind, configOf, spec) => {
    const name = kind.toLowerCase();
    const application = await tool.application(name);
    await application.commit(configOf(name, { test: name }, ['{{ unclosed'], spec));
    await becomes(application, 'failed');
    await application.commit(configOf(name, { test: name }, [settingsOf(name)], { ...spec, suspend: true }));
    await becomes(application, tool.whenSuspended);
    await application.commit(configOf(name, { test: name }, [settingsOf(name)], spec));
    await becomes(application, 'healthy');
  });

  test.concurrent('a suspended config does not fail', async () => {
    const application = await tool.application('suspended');
    await rollOut(cluster, application, configFor('suspended'));
    await application.commit(configFor('suspended', { suspend: true }));
    await becomes(application, tool.whenSuspended);
    await cluster.reports(configFor('suspended'), 'Suspended');
  });

  test.concurrent('a rollout is in progress until its last wave, a halt has failed, and a revert heals it', async () => {
    const application = await tool.application('waves');
    const first = await awaitPromotion(cluster, application, 'waves');
    const promoted = await nco(['rollout', 'promote', 'waves', '--kubeconfig', cluster.kubeconfig()]);
    expect(promoted.stdout).toContain('to wave all');
    await cluster.reports(first, 'RolloutHalted');
    await becomes(application, 'failed');
    await application.commit(first);
    await becomes(application, 'healthy');
  });

  test.concurrent('drift under Audit does not fail', async () => {
    const application = await tool.application('audited');
    const config = configFor('audited', {}, { mode: 'Audit' });
    await admin.create(namespace('audited', { test: 'audited' }));
    await application.commit(config);
    await cluster.reports(config, 'Drifted');
    await becomes(application, 'healthy');
  });

  test.concurrent('a short outage of the user API is waited out', async () => {
    const application = await tool.application('outage');
    const config = groupConfig('outage', { test: 'outage' }, [settingsOf('{{ .Name }}')]);
    await admin.applyAll(namespace('outage'), group('outage', { test: 'outage' }));
    await application.commit(config);
    await becomes(application, 'healthy');
    const settings = await admin.get(settingsOf('outage'));

    const outage = proxy.inject(/user\.openshift\.io/, { code: 503 });
    proxy.cut(/user\.openshift\.io/);
    await eventually(async () => conditionOf((await cluster.statusOf(config)).conditions)?.status !== 'True');
    await application.commit(config);
    await becomes(application, 'progressing');
    await consistently(() => is(application, 'progressing'), 6_000);
    outage.lift();
    await becomes(application, 'healthy');
    await survive(settings);
  });

  test.concurrent('renaming a config with keepOnDelete keeps its objects, and the new one holds them', async () => {
    const application = await tool.application('renamed');
    const config = configFor('renamed', KEEP);
    const settings = await rollOut(cluster, application, config);
    // In the worst order: the old name is gone before the new one comes.
    await application.commit();
    await gone(config);
    await survive(settings);
    await application.commit(withMetadata(config, { name: 'new-name' }));
    await becomes(application, 'healthy');
    await admin.patch(settings, { data: { owner: 'tenant' } });
    await holds(settings, 'data.owner', 'renamed');
    await survive(settings);
  });

  test.concurrent('a config that leaves Git takes its objects with it', async () => {
    const application = await tool.application('deleted');
    const settings = await rollOut(cluster, application, configFor('deleted'));
    await application.commit();
    await gone(configFor('deleted'));
    await gone(settings);
  });

  test.concurrent('a config with protect and gatePods is applied, edited and removed as any other', async () => {
    const application = await tool.application('guarded');
    const guarded = (owner: string): Manifest =>
      configFor(
        'guarded',
        { gatePods: true },
        template(configMap('{{ .Name }}/settings', { owner }), { protect: true }),
      );
    const settings = await rollOut(cluster, application, guarded('first'));
    await application.commit(guarded('second'));
    await holds(settings, 'data.owner', 'second');
    await becomes(application, 'healthy');
    await application.commit();
    await gone(configFor('guarded'));
    await gone(settings);
  });

  test.concurrent("the manual's annotation spares a config when its application is removed", async () => {
    const application = await tool.application('spared');
    const [annotation = ''] = tool.spares.exec(readFileSync(repoPath('docs/guides/gitops.md'), 'utf8')) ?? [];
    const config = withMetadata(configFor('spared'), { annotations: parse(annotation) });
    const settings = await rollOut(cluster, application, config);
    const witness = namespaceConfig('not-spared', { test: 'nothing' });
    await application.commit(config, witness);
    await cluster.ready(witness);
    await application.remove();
    await gone(witness);
    await survive(await admin.get(config), settings);
  });
  return operator;
}
