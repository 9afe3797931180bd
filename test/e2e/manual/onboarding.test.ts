import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  identity,
  namespace,
  namespaceConfig,
  user,
  userConfig,
} from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { conditionOf } from '../../support/waits.ts';

const cluster = await useCluster({ controllers: ['namespace'] });
const { admin, audit, ready, objectReports, present, gone } = cluster;
const { matches } = scenariosOn(cluster);
const operator = await cluster.startOperator();

/** Waits for a config's final status. Status is paced, and one still on its way would disturb the test of rest. */
const settled = (config, objects) =>
  eventually(async () => expect(await ready(config)).toMatchObject({ objects, inSync: objects, pendingPrune: 0 }));

test.concurrent('a GroupConfig follows its Group and its templates while someone else keeps editing it', async () => {
  const teamBinding = binding('{{ .Name }}-build/admin', 'admin', group('{{ .Name }}'));
  const onboarding = (annotations) =>
    groupConfig('onboarding', { type: 'devteam' }, [
      namespace('{{ .Name }}-build', undefined, annotations),
      teamBinding,
    ]);
  const config = await admin.apply(onboarding());
  let isEditing = true;
  const editor = (async () => {
    for (let edit = 0; isEditing; edit++) {
      await admin.patch(config, { metadata: { annotations: { edit: `${edit}` } } });
      await sleep(25);
    }
  })();

  try {
    await admin.applyAll(group('team', { type: 'devteam' }), group('other', { type: 'ops' }));
    expect(await present(binding('team-build/admin'))).toMatchObject({
      roleRef: { kind: 'ClusterRole', name: 'admin' },
      subjects: [{ kind: 'Group', name: 'team' }],
    });

    await admin.apply(onboarding({ owner: '{{ .Name }}' }));
    await matches(namespace('team-build'), { metadata: { annotations: { owner: 'team' } } });
    const { lockedResourceStatuses } = await ready(config);
    expect(Object.keys(lockedResourceStatuses).sort()).toEqual([
      'rbac.authorization.k8s.io/v1/RoleBinding/team-build/admin',
      'v1/Namespace//team-build',
    ]);
    for (const conditions of Object.values(lockedResourceStatuses)) {
      expect(conditionOf(conditions)).toMatchObject({ status: 'True', reason: 'InSync' });
      expect(conditionOf(conditions, 'ReconcileSuccess').status).toBe('True');
    }

    await admin.delete(group('team'));
    await gone(binding('team-build/admin'));
  } finally {
    isEditing = false;
    await editor;
  }
  await gone(namespace('team-build'));
  await matches(config, { status: { sources: 0, objects: 0, failed: 0, pendingPrune: 0 } });
  await settled(config, 0);
  expect(await admin.find(namespace('other-build'))).toBeUndefined();
  expect(operator.errors).toEqual([]);
});

test.concurrent('a NamespaceConfig acts on the namespaces that a GroupConfig made', async () => {
  await admin.applyAll(
    namespaceConfig('sizes', { size: 'small' }, [configMap('{{ .Name }}/size', { team: '{{ .Labels.team }}' })]),
    groupConfig('labs', { type: 'lab' }, [namespace('{{ .Name }}-lab', { size: 'small', team: '{{ .Name }}' })]),
    group('physics', { type: 'lab' }),
  );
  expect((await present(configMap('physics-lab/size'))).data).toEqual({ team: 'physics' });
  await settled(namespaceConfig('sizes'), 1);
  await settled(groupConfig('labs'), 1);
});

test.concurrent('a UserConfig needs one Identity that has both the provider and the extra field', async () => {
  const people = {};
  for (const name of ['ann', 'twice', 'split', 'elsewhere', 'nobody']) people[name] = await admin.apply(user(name));
  const staff = { role: 'staff' };
  const config = userConfig('homes', undefined, [configMap('homes/{{ .Name }}')], {
    providerName: 'corp',
    identityExtraFieldSelector: { matchLabels: staff },
  });
  const second = identity('corp', people.twice, staff);
  await admin.applyAll(
    namespace('homes'),
    identity('corp', people.ann, staff),
    identity('corp', people.twice, staff),
    { ...second, metadata: { name: 'corp.twice-again' } },
    identity('corp', people.split, { role: 'guest' }),
    identity('social', people.split, staff),
    identity('social', people.elsewhere, staff),
    identity('corp', { metadata: { name: 'nobody', uid: 'an-earlier-user' } }, staff),
    config,
  );
  await matches(config, { status: { sources: 2, inSync: 2 } });
  const homes = await admin.list('v1', 'ConfigMap', { namespace: 'homes' });
  expect(homes.map(({ metadata }) => metadata.name)).toEqual(['ann', 'twice']);

  await admin.delete(second);
  await admin.patch(identity('corp', people.split), { extra: staff });
  await admin.delete(identity('corp', people.ann));
  await present(configMap('homes/split'));
  await gone(configMap('homes/ann'));
  await objectReports(config, configMap('homes/split'), 'InSync');
  await settled(config, 2);
  expect(audit.writes({ verb: 'delete', name: 'twice' })).toEqual([]);
});

test('the config stays as its author wrote it, and at rest nothing is written or logged', async () => {
  await admin.apply(group('quiet', { type: 'quiet' }));
  const written = await admin.apply(
    groupConfig('quiet', { type: 'quiet' }, [namespace('{{ .Name }}'), binding('{{ .Name }}/view', 'view', 'ann')]),
  );
  await ready(written);

  const since = audit.mark();
  const logged = operator.lines.length;
  await consistently(() => expect(audit.writes({ since })).toEqual([]), 3000);
  expect(operator.lines.slice(logged)).toEqual([]);

  const { metadata, spec } = await admin.get(written);
  expect(spec).toEqual(written.spec);
  expect(metadata).toMatchObject({ generation: 1, finalizers: ['groupconfig-controller'] });
  expect([metadata.labels, metadata.annotations]).toEqual([undefined, undefined]);
});
