import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { configMap, deployment, manifest, namespace, secret, serviceAccount } from '../../../support/manifests.ts';
import type { Stage } from './stage.ts';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const WARN = 'pod-security.kubernetes.io/warn';

export function testPatches(stage: Stage) {
  const { admin, ready, gone, matches, holds, applyTemplate, label, failsAndKeeps } = stage;
  const hasLabels = (object, labels) => matches(object, { metadata: { labels } });

  test('pod-security and cost-labels label one namespace together, and each takes its own labels back', async () => {
    const table = configMap('finance/cost-centers', { sales: '4711' });
    await admin.applyAll(namespace('finance'), table);
    const lax = await admin.create(namespace('lax', { team: 'sales', [ENFORCE]: 'privileged' }));
    const strict = await admin.create(namespace('strict', { 'pod-security': 'standard', [ENFORCE]: 'restricted' }));
    await label(lax, { 'pod-security': 'standard' });
    const [, costs] = await Promise.all(['pod-security', 'cost-labels'].map(applyTemplate));
    await hasLabels(lax, { [ENFORCE]: 'baseline', [WARN]: 'restricted', 'cost-center': '4711' });
    await hasLabels(strict, { [ENFORCE]: 'restricted', [WARN]: 'restricted' });

    const spec = { hostNetwork: true, containers: [{ name: 'web', image: 'web:1' }] };
    await admin.create(serviceAccount('lax/default'));
    await eventually(() =>
      expect(admin.create(manifest('v1', 'Pod', 'lax/host', { spec }))).rejects.toThrow('violates PodSecurity'),
    );
    for (const edited of [lax, strict]) {
      await label(edited, { [ENFORCE]: 'privileged' });
      await hasLabels(edited, { [ENFORCE]: 'baseline' });
    }
    await admin.patch(table, { data: { sales: '815' } });
    await hasLabels(lax, { 'cost-center': '815' });

    await label(lax, { 'pod-security': null });
    await eventually(async () => expect(JSON.stringify(await admin.get(lax))).not.toContain('Config/pod-security'));
    const optedOut = await hasLabels(lax, { [ENFORCE]: 'privileged', 'cost-center': '815' });
    await admin.delete(table);
    await failsAndKeeps(costs, 'finance/cost-centers', [optedOut]);
    await admin.delete(costs);
    await gone(costs);
    await holds(lax, 'metadata.labels', lax.metadata.labels);
  });

  test("default-pull-secret waits for the default account, and leaves the team's own pull secret", async () => {
    const home = await admin.create(namespace('pulling', { 'pull-secret': 'true' }));
    await ready(await applyTemplate('default-pull-secret'));
    const own = { name: 'own' };
    const account = await admin.create(serviceAccount('pulling/default', { imagePullSecrets: [own] }));
    await holds(account, 'imagePullSecrets', [own, { name: 'shared-pull-secret' }]);
    await label(home, { 'pull-secret': null });
    await holds(account, 'imagePullSecrets', [own]);
  });

  test("restart-on-secret-change changes the pod template with a Secret's data, and for nothing else", async () => {
    const login = secret('rolling/login', { password: 'first' });
    await admin.applyAll(namespace('rolling'), login);
    const wanted = deployment('rolling/web', {}, { envFrom: [{ secretRef: { name: 'login' } }] });
    // The server takes any text as the name of a volume's Secret.
    wanted.spec.template.spec.volumes = [{ name: 'odd', secret: { secretName: '../%zz', optional: true } }];
    const web = await admin.create(wanted);
    await label(web, { 'restart-on-secret-change': 'true' });
    const config = await applyTemplate('restart-on-secret-change');
    const annotated = { annotations: { 'restart-on-secret-change/checksum': expect.stringMatching(/^[0-9a-f]{64}$/) } };
    const first = await matches(web, { spec: { template: { metadata: annotated } } });

    await label(login, { unread: 'yes' });
    await admin.patch(login, { stringData: { password: 'second' } });
    const second = await matches(web, { metadata: { generation: first.metadata.generation + 1 } });
    expect(second.spec.template).not.toEqual(first.spec.template);
    await admin.delete(login);
    await stage.rejectsAndKeeps(config, 'does not exist', [second]);

    await label(web, { 'restart-on-secret-change': null });
    await holds(web, 'spec', web.spec);
  });
}
