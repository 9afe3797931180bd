import { expect, test } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { configMap, deployment, manifest } from '../../../support/manifests.ts';
import { scenariosOn } from '../../../support/scenario.ts';
import { patch, patchWaitsOn } from './kit.ts';

const inPod = (path, spec) => patch(manifest('apps/v1', 'Deployment', path, { spec: { template: { spec } } }));
const inContainer = (path, fields) => inPod(path, { containers: [{ name: 'web', ...fields }] });

/** After a patch has changed and then been withdrawn, the target is as it was. */
export function testLeftovers(cluster: Cluster) {
  const { admin } = cluster;
  const { scenario, holds } = scenariosOn(cluster);
  const { withdrawn } = patchWaitsOn(cluster);

  test('takes along the defaults that the server added because of it', async () => {
    const { enforce, select } = await scenario('defaults');
    const web = await admin.apply(deployment('defaults/web'), 'helm');
    const agent = (updateStrategy, spec = {}) =>
      manifest('apps/v1', 'DaemonSet', 'defaults/agent', { spec: { updateStrategy, ...spec } });
    const { selector, template } = web.spec;
    const daemons = await admin.apply(agent({ type: 'OnDelete' }, { selector, template }), 'helm');
    for (const period of [{}, { periodSeconds: 5 }]) {
      const livenessProbe = { tcpSocket: { port: 80 }, ...period };
      await enforce([inContainer('defaults/web', { livenessProbe }), patch(agent({ type: 'RollingUpdate' }))]);
    }
    await select(false);
    for (const object of [web, daemons]) expect((await withdrawn(object)).spec).toEqual(object.spec);
  });

  test("keeps the owner's value while its own fields rule each other out in turn", async () => {
    const { enforce, select } = await scenario('turns');
    const owned = deployment('turns/web', {}, { env: [{ name: 'A', value: 'theirs' }] });
    owned.spec.template.spec.volumes = [{ name: 'data', secret: { secretName: 'theirs' } }];
    const web = await admin.apply(owned, 'helm');
    const valueFrom = { fieldRef: { fieldPath: 'metadata.name' } };
    for (const [variable, volume] of [
      [{ value: 'ours' }, { emptyDir: {} }],
      [{ valueFrom }, { configMap: { optional: true, name: 'ours' } }],
      [{ valueFrom }, { configMap: { name: 'ours' } }],
    ]) {
      const containers = [{ name: 'web', env: [{ name: 'A', ...variable }] }];
      await enforce([inPod('turns/web', { containers, volumes: [{ name: 'data', ...volume }] })]);
    }
    await select(false);
    expect((await withdrawn(web)).spec).toEqual(web.spec);
  });

  test("leaves a tenant's key in a map that it made, also if it held that key for a while", async () => {
    const { enforce, select } = await scenario('lodger');
    const settings = (data?) => configMap('lodger/settings', data);
    await admin.create(configMap('lodger/settings', undefined, { metadata: { labels: { a: 'b' } } }));
    await enforce([patch(settings({ ours: '1' }))]);
    await admin.patch(settings(), { data: { theirs: 'precious' } });
    await enforce([patch(settings({ ours: '1', theirs: 'held' }))]);
    await enforce([patch(settings({ ours: '1' }))]);
    await holds(settings(), 'data.theirs', 'precious');
    await select(false);
    expect((await withdrawn(settings())).data).toEqual({ theirs: 'precious' });
  });

  test("keeps the owner's value in a map that it first declared empty", async () => {
    const { enforce, select, staysAtRest } = await scenario('filled');
    const web = await admin.apply(deployment('filled/web', {}, { securityContext: { runAsUser: 1 } }), 'helm');
    for (const securityContext of [{}, { runAsUser: 2 }])
      await enforce([inContainer('filled/web', { securityContext })]);
    await staysAtRest();
    await select(false);
    expect((await withdrawn(web)).spec).toEqual(web.spec);
  });

  test('lets the owner drop a field of an object that had no field managers', async () => {
    const { enforce, select } = await scenario('untracked');
    const settings = (data?) => configMap('untracked/settings', data);
    await admin.apply(settings(), 'helm');
    await enforce([patch(settings({ a: '1' }))]);
    await admin.apply(settings({ a: '1' }), 'helm');
    await select(false);
    await withdrawn(settings());
    expect((await admin.apply(settings({ b: '1' }), 'helm')).data).toEqual({ b: '1' });
  });
}
