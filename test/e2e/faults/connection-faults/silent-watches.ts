import { expect, test } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { consistently, eventually } from '../../../support/eventually.ts';
import type { FaultProxy } from '../../../support/fault-proxy.ts';
import {
  configMap,
  identity,
  namespace,
  namespaceConfig,
  readManifests,
  secret,
  user,
  userConfig,
} from '../../../support/manifests.ts';
import { repoPath } from '../../../support/repo.ts';

export function testSilentWatches(cluster: Cluster, proxy: FaultProxy) {
  const { admin, audit, ready, objectReports, present } = cluster;
  const deletesIn = (name: string) => audit.writes({ verb: 'delete', namespace: name });

  // Moving to a new label is safe in either order, as long as the first step keeps the source selected.
  test.for(['namespaces', 'namespaceconfigs'])(
    'a silent watch of %s costs no object that stayed wanted',
    async (muted) => {
      const name = `stale-${muted}`;
      const object = configMap(`${name}/one`);
      const selecting = (...values: string[]) =>
        namespaceConfig(name, undefined, [object], {
          labelSelector: { matchExpressions: [{ key: name, operator: 'In', values }] },
        });
      const steps =
        muted === 'namespaces'
          ? [namespace(name, { [name]: 'old', scenario: name }), namespaceConfig(name, { scenario: name }, [object])]
          : [selecting('old', 'new'), namespace(name, { [name]: 'new' })];
      await admin.applyAll(namespace(name, { [name]: 'old' }), selecting('old'));
      await present(object);
      await ready(selecting('old'));

      const endSilence = proxy.silenceWatches(muted);
      await admin.applyAll(...steps);
      try {
        await consistently(() => expect(deletesIn(name)).toEqual([]));
      } finally {
        endSilence();
      }
      await eventually(async () => expect(await ready(selecting())).toMatchObject({ sources: 1, inSync: 1 }));
      expect(deletesIn(name)).toEqual([]);
    },
  );

  test('a silent watch of a looked-up kind costs no object that stayed wanted', async () => {
    const object = configMap('stale-lookup/one');
    const allowed = (values) => secret('stale-lookup/allowed', values);
    const text = `{{ if hasKey (lookup "v1" "Secret" .Name "allowed").data .Labels.tier }}${JSON.stringify(object)}{{ end }}`;
    const tier = (value) => namespace('stale-lookup', { scenario: 'stale-lookup', tier: value });
    const config = namespaceConfig('stale-lookup', { scenario: 'stale-lookup' }, [text]);
    await admin.applyAll(tier('old'), allowed({ old: 'x' }), config);
    await present(object);
    await ready(config);

    const endSilence = proxy.silenceWatches('secrets');
    const since = audit.mark();
    await admin.applyAll(allowed({ old: 'x', new: 'x' }), tier('new'));
    await eventually(() => audit.requests({ since, verb: 'get', name: 'allowed' }).length > 0);
    await consistently(() => expect(deletesIn('stale-lookup')).toEqual([]));
    endSilence();
  });

  test('a silent watch of Identities costs no object that stayed wanted', async () => {
    await admin.applyAll(...readManifests(repoPath('config/user-api')), namespace('stale-identity'));
    const object = configMap('stale-identity/{{ .Name }}');
    const from = (providerName) => userConfig('stale-identity', undefined, [object], { providerName });
    const person = await admin.create(user('moving'));
    await admin.applyAll(identity('old', person), from('old'));
    await present(configMap('stale-identity/moving'));
    await ready(from('old'));

    const endSilence = proxy.silenceWatches('identities');
    await admin.applyAll(identity('new', person), from('new'));
    await objectReports(from('new'), configMap('stale-identity/moving'), 'PruneHeld');
    endSilence();
    await eventually(async () => expect(await ready(from('new'))).toMatchObject({ sources: 1, inSync: 1 }));
    expect(deletesIn('stale-identity')).toEqual([]);
  });
}
