import { expect, test } from 'vitest';
import { consistently } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  deployment,
  manifest,
  namespace,
  quota,
  readManifests,
} from '../../../support/manifests.ts';
import { repoPath } from '../../../support/repo.ts';
import type { Stage } from './stage.ts';

export function testReadyMade(stage: Stage) {
  const { admin, audit, label, counts, present, gone, matches, survive } = stage;
  const applyTemplate = (name) => admin.apply(readManifests(repoPath(`templates/${name}.yaml`))[0]);

  test('disruption-budgets gives a labelled Deployment a budget for its pods', async () => {
    await admin.applyAll(namespace('budgets'), deployment('budgets/web'));
    await applyTemplate('disruption-budgets');
    await label(deployment('budgets/web'), { 'disruption-budget': 'true' });
    const budget = manifest('policy/v1', 'PodDisruptionBudget', 'budgets/web');
    await matches(budget, { spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } } });
    await admin.delete(deployment('budgets/web'));
    await gone(budget);
  });

  test("disruption-budgets leaves a team's own budget alone, and makes one when that goes", async () => {
    const budget = manifest('policy/v1', 'PodDisruptionBudget', 'own-budget/web', { spec: { maxUnavailable: 3 } });
    await admin.applyAll(namespace('own-budget'), deployment('own-budget/web'));
    const theirs = await admin.create(budget);
    const config = await applyTemplate('disruption-budgets');
    await label(deployment('own-budget/web'), { 'disruption-budget': 'true' });
    await stage.objectReports(config, budget, 'Original');
    await stage.ready(config);
    expect(await admin.get(theirs)).toEqual(theirs);

    await admin.delete(theirs);
    await stage.objectReports(config, budget, 'InSync');
    const ours = await matches(budget, { spec: { maxUnavailable: 1 } });
    await consistently(async () => expect(await admin.get(ours)).toEqual(ours));
    await label(deployment('own-budget/web'), { 'disruption-budget': null });
    await gone(ours);
  });

  test.for(['Secret', 'ConfigMap'])('sharing a %s takes both sides, and overwrites nothing', async (kind) => {
    const prefix = kind.toLowerCase();
    const [owner, willing, silent, taken] = ['owner', 'willing', 'silent', 'taken'].map((name) => `${prefix}-${name}`);
    const db = (home, fields = {}) => manifest('v1', kind, `${home}/db`, fields);
    const offer = (...homes) => ({ labels: { share: 'true' }, annotations: { 'share/with': homes.join() } });
    const consent = (home, from) => configMap(`${home}/share-consent`, { [from]: 'db' });
    await admin.applyAll(...[owner, willing, silent, taken].map((name) => namespace(name)));
    await admin.applyAll(consent(willing, owner), consent(taken, owner), consent(owner, willing));
    const theirs = await admin.create(db(taken, { data: { key: 'bWluZQ==' } }));
    await admin.create(db(owner, { data: { key: 'b25l' }, metadata: offer(willing, silent, taken) }));
    const config = await applyTemplate(`share-${prefix}s`);
    await matches(db(willing), { data: { key: 'b25l' } });

    // Offering the copy back makes no loop, and leaves the original alone.
    await admin.patch(db(willing), { metadata: offer(owner) });
    await admin.patch(db(owner), { data: { key: 'dHdv' } });
    await matches(db(willing), { data: { key: 'dHdv' } });
    await counts(config, { sources: 2, inSync: 1 });

    await admin.delete(consent(willing, owner));
    await gone(db(willing));
    expect(await admin.get(theirs)).toEqual(theirs);
    await consistently(() =>
      expect([owner, silent, taken].flatMap((home) => audit.writes({ namespace: home }))).toEqual([]),
    );
  });

  test('tenant-onboarding sets a Tenant up, and its data outlasts the Tenant and the config', async () => {
    await admin.applyAll(...readManifests(repoPath('config/tenant-api')));
    const admins = [{ kind: 'Group', name: 'oidc:Shop Team' }];
    const tenant = await admin.create(manifest('platform.example.com/v1', 'Tenant', 'shop', { spec: { admins } }));
    const config = await applyTemplate('tenant-onboarding');
    await counts(config, { sources: 1, inSync: 3 });
    await matches(binding('tenant-shop/tenant-admins'), { roleRef: { name: 'admin' }, subjects: admins });
    await admin.patch(tenant, { spec: { pods: 50 } });
    await matches(quota('tenant-shop/tenant', {}), { spec: { hard: { pods: '50' } } });

    const home = await present(namespace('tenant-shop'));
    const orders = await admin.create(configMap('tenant-shop/orders'));
    await admin.delete(tenant);
    await gone(binding('tenant-shop/tenant-admins'));
    await matches(config, { status: { retained: 1 } });
    await admin.delete(config);
    await gone(config);
    await survive(home, orders);
  });
}
