import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { configMap, group, groupConfig, namespace, namespaceConfig } from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready, reports, objectReports, present, gone, eventsOf } = cluster;
const { matches, holds } = scenariosOn(cluster);

async function namespacesWith(name) {
  const found = await admin.list('v1', 'ConfigMap', { fieldSelector: `metadata.name=${name}` });
  return found.map(({ metadata }) => metadata.namespace).sort();
}

test('both selectors must match, and a change of either is followed', async () => {
  await cluster.startOperator();
  const config = namespaceConfig('both', undefined, [configMap('{{ .Name }}/both')], {
    labelSelector: { matchExpressions: [{ key: 'tier', operator: 'In', values: ['gold', 'silver'] }] },
    annotationSelector: { matchLabels: { owner: 'Ann Lee' } },
  });
  await admin.applyAll(
    namespace('both', { tier: 'gold' }, { owner: 'Ann Lee' }),
    namespace('label-only', { tier: 'silver' }),
    namespace('annotation-only', { tier: 'tin' }, { owner: 'Ann Lee' }),
    config,
  );
  await ready(config);
  expect(await namespacesWith('both')).toEqual(['both']);
  await admin.patch(namespace('label-only'), { metadata: { annotations: { owner: 'Ann Lee' } } });
  await admin.patch(namespace('both'), { metadata: { annotations: null } });
  await present(configMap('label-only/both'));
  await gone(configMap('both/both'));
});

test('a config with no selector gets one Warning per generation, whatever restarts', async () => {
  const first = await cluster.startOperator();
  const config = await admin.apply(groupConfig('everyone'));
  const warnings = (count) => async () =>
    expect(await eventsOf(config, 'NoSelector')).toMatchObject(Array(count).fill({ type: 'Warning' }));
  await ready(config);
  await eventually(warnings(1));
  await first.stop();
  await cluster.startOperator();
  await admin.apply(group('newcomer'));
  await matches(config, { status: { sources: 1 } });
  await warnings(1)();
  await ready(await admin.patch(config, { spec: { templateEngine: 'Go' } }));
  await eventually(warnings(2));
  expect(await eventsOf(namespaceConfig('both'), 'NoSelector')).toEqual([]);
});

test('a config that selects its own output stops after five rounds, also after a restart', async () => {
  const first = await cluster.startOperator();
  const config = namespaceConfig('growing', { grow: 'yes' }, [namespace('{{ .Name }}-x', { grow: 'yes' })]);
  const stopsAtSix = async () => expect(await admin.list('v1', 'Namespace', { labelSelector: 'grow' })).toHaveLength(6);
  await admin.applyAll(namespace('seed', { grow: 'yes' }), config);
  await reports(config, 'SelfSelecting');
  await stopsAtSix();
  await first.kill();
  await admin.patch(config, { spec: { templateEngine: 'Go' } });
  await cluster.startOperator();
  await reports(config, 'SelfSelecting');
  await consistently(stopsAtSix, 1000);
});

describe('system namespaces', () => {
  const system = ['default', 'kube-public', 'openshift-config'];
  const selecting = namespaceConfig('selecting', { wanted: 'yes' }, [configMap('{{ .Name }}/selected')]);
  const computed = configMap('{{ .Name }}-system/computed');
  const writing = groupConfig('writing', { type: 'sly' }, [computed, configMap('kube-public/spelt-{{ .Name }}')]);
  const applyBoth = () =>
    admin.applyAll(
      ...[...system, 'kubeflow'].map((name) => namespace(name, { wanted: 'yes' })),
      group('kube', { type: 'sly' }),
      selecting,
      writing,
    );

  test('are not selected, and are written only by a template that spells the name out', async () => {
    await applyBoth();
    await cluster.startOperator();
    await ready(selecting);
    expect(await namespacesWith('selected')).toEqual(['kubeflow']);
    const refusal = await objectReports(writing, configMap('kube-system/computed'), 'Refused');
    expect(refusal.message).toContain('ALLOW_SYSTEM_NAMESPACES');
    await present(configMap('kube-public/spelt-kube'));
    expect(audit.writes({ namespace: 'kube-system' })).toEqual([]);
  });

  test('are ordinary with ALLOW_SYSTEM_NAMESPACES', async () => {
    await applyBoth();
    await cluster.startOperator({ env: { ALLOW_SYSTEM_NAMESPACES: 'true' } });
    await holds(selecting, 'status.inSync', 4);
    expect(await namespacesWith('selected')).toEqual([...system, 'kubeflow'].sort());
    await present(configMap('kube-system/computed'));
  });
});
