import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  configMap,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  quota,
  role,
  template,
  withMetadata,
} from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';
import { conditionOf } from '../../support/waits.ts';

const cluster = await useCluster({ controllers: ['clusterrole-aggregation'] });
const { admin, audit, ready, statusOf, reports, objectReports, present } = cluster;
const { scenario, matches, holds, survive } = scenariosOn(cluster);
let operator = await cluster.startOperator();

const readiness = async (config) => conditionOf((await statusOf(config)).conditions);

/** A config that copies the data of the ConfigMap `original`. */
async function copying(name) {
  const { config, enforce } = await scenario(name);
  const original = await admin.create(configMap(`${name}/original`, { ca: 'first' }));
  await enforce([
    `apiVersion: v1
kind: ConfigMap
metadata: {name: copy, namespace: ${name}}
data: {{ (lookup "v1" "ConfigMap" .Name "original").data | toJson }}`,
  ]);
  return { config, original, copy: configMap(`${name}/copy`) };
}

async function expectKept({ config, copy }) {
  await objectReports(config, copy, 'LookupMissing');
  expect((await readiness(config)).status).toBe('False');
  await consistently(async () => expect((await admin.get(copy)).data).toEqual({ ca: 'first' }));
}

describe.concurrent('when a looked-up object vanishes', () => {
  const unlessOverridden = (object, otherwise) =>
    `{{ if lookup "v1" "ResourceQuota" .Name "override" }}${otherwise ? JSON.stringify(otherwise) : ''}` +
    `{{ else }}${JSON.stringify(object)}{{ end }}`;
  const DELAYED = { prune: { delaySeconds: 3600 } };

  test('a copy keeps its values and reports it, until the original is back', async () => {
    const { config, original, copy } = await copying('vanished');
    await admin.delete(original);
    await expectKept({ config, copy });
    await admin.create(configMap('vanished/original', { ca: 'second' }));
    await holds(copy, 'data', { ca: 'second' });
    await ready(config);
  });

  test('what the new rendering adds does not wait for the prune delay', async () => {
    const { enforce } = await scenario('adding');
    const override = await admin.create(quota('adding/override', { pods: '100' }));
    const standard = quota('adding/standard', { pods: '10' });
    await enforce([unlessOverridden(standard)], DELAYED);
    expect(await admin.find(standard)).toBeUndefined();
    await admin.delete(override);
    await present(standard);
  });

  test('what the new rendering loses waits, and the status says for what', async () => {
    const { config, enforce } = await scenario('losing');
    const override = await admin.create(quota('losing/override', { pods: '100' }));
    const standard = quota('losing/standard', { pods: '10' });
    await enforce([unlessOverridden(standard, configMap('losing/exempt'))], DELAYED);
    const exempt = await admin.get(configMap('losing/exempt'));
    await admin.delete(override);
    await eventually(async () => {
      const { message } = await readiness(config);
      for (const part of ['prune.delaySeconds', 'override']) expect(message).toContain(part);
    });
    await present(standard);
    await survive(exempt);
  });
});

describe.concurrent('configs that share an object', () => {
  const labelling = (name, source, labels, annotations) =>
    namespaceConfig(name, { scenario: source }, [namespace('{{ .Name }}', labels, annotations)]);

  test('each get their labels and annotations written', async () => {
    const { source } = await scenario('both');
    const first = labelling('both-a', 'both', { cost: 'a' }, { owner: 'a' });
    const second = labelling('both-b', 'both', { zone: 'b' }, { contact: 'b' });
    for (const config of [first, second]) await ready(await admin.apply(config));
    await matches(source, {
      metadata: { labels: { cost: 'a', zone: 'b' }, annotations: { owner: 'a', contact: 'b' } },
    });
    await consistently(() => Promise.all([first, second].map((config) => ready(config, { timeout: 0 }))));
  });

  test("get the holder's value where they differ, and the other says so and stays Ready", async () => {
    const { source } = await scenario('differing');
    const holder = labelling('differing-a', 'differing', { tier: 'gold' });
    const other = labelling('differing-b', 'differing', { tier: 'silver', zone: 'b' });
    for (const config of [holder, other]) await ready(await admin.apply(config));
    expect((await objectReports(other, source, 'Overridden')).message).toContain('tier');
    await matches(source, { metadata: { labels: { tier: 'gold', zone: 'b' } } });
    await Promise.all([ready(holder), ready(other)]);
  });

  test('are shown by `nco diff` to add their labels', async () => {
    await scenario('diffed');
    await ready(await admin.apply(labelling('diffed-a', 'diffed', { cost: 'a' })));
    const args = ['diff', `--kubeconfig=${cluster.kubeconfig()}`];
    const { stdout } = await nco(args, labelling('diffed-b', 'diffed', { zone: 'b' }));
    expect(stdout).toMatch(/^\s*\+\s+zone: b$/m);
  });

  test('are printed by `nco render` as one object with the labels of both', async () => {
    const { code, stdout } = await nco(
      ['render', '-o', 'json'],
      namespace('printed', { scenario: 'printed' }),
      labelling('a', 'printed', { cost: 'a', tier: 'gold' }),
      labelling('b', 'printed', { zone: 'b', tier: 'silver' }),
    );
    expect(JSON.parse(stdout).items).toMatchObject([{ metadata: { labels: { cost: 'a', zone: 'b', tier: 'gold' } } }]);
    expect(code).toBe(0);
  });
});

describe.concurrent('what a template declares', () => {
  test.for(['Enforce', 'Exact'])("leaves an aggregated ClusterRole's rules alone in mode %s", async (mode) => {
    const name = `aggregated-${mode.toLowerCase()}`;
    const labels = { 'example.com/aggregate-to': name };
    const aggregated = { ...role(name), aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] } };
    const { config, enforce } = await scenario(name);
    await enforce([template(aggregated, { mode })]);
    const since = audit.mark();
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
    await admin.create(withMetadata(role(`${name}-part`, rules), { labels }));
    await holds(aggregated, 'rules', rules);
    await consistently(() => expect(audit.writes({ since, resource: 'clusterroles', name })).toHaveLength(0));
    await ready(config);
  });

  test('is an empty list for a Group whose users are null', async () => {
    const source = { ...group('nobody', { mirrored: 'yes' }), users: null };
    const config = groupConfig('mirror', { mirrored: 'yes' }, [
      'apiVersion: user.openshift.io/v1\nkind: Group\nmetadata: {name: mirror}\nusers: {{ toJson .Users }}',
    ]);
    await admin.create(source);
    await admin.apply(config);
    const mirror = await present(group('mirror'));
    await admin.patch(mirror, { users: ['added'] });
    await holds(mirror, 'users', []);
  });

  test('is refused by `nco render` as by the operator when a name holds <no value>', async () => {
    const { source, configure } = await scenario('unnamed');
    const config = await configure([role('unnamed/for-{{ .Labels.team }}')]);
    await reports(config, 'Refused');
    const { code, stderr } = await nco(['render'], source, namespaceConfig('unnamed', {}, [], config.spec));
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('<no value>') });
  });
});

describe('across a restart', () => {
  async function restart(meanwhile) {
    await operator.kill();
    await meanwhile?.();
    operator = await cluster.startOperator();
  }

  test('a copy keeps its values when its original went meanwhile', async () => {
    await restart();
    const scene = await copying('meanwhile');
    await restart(() => admin.delete(scene.original));
    await expectKept(scene);
  });

  test('output that comes back through a lookup stops after five generations', async () => {
    await restart();
    const { config, configure, writes } = await scenario('feedback');
    await admin.create(configMap('feedback/seed'));
    const copy = JSON.stringify(manifest('v1', 'ConfigMap', 'feedback/c-{{ .metadata.name }}'));
    await configure([`{{ range (lookup "v1" "ConfigMap" .Name "").items }}\n---\n${copy}\n{{ end }}`]);
    const expectBounded = async () => {
      const { length } = await admin.list('v1', 'ConfigMap', { namespace: 'feedback' });
      expect(length).toBeGreaterThan(1);
      expect(length).toBeLessThanOrEqual(6);
    };
    await present(configMap('feedback/c-seed'));
    await consistently(expectBounded);
    await reports(config, 'SelfSelecting');

    // A new generation, so that the status which follows is the second operator's.
    await restart(() => admin.patch(config, { spec: { templateEngine: 'Go' } }));
    await reports(config, 'SelfSelecting');
    await consistently(expectBounded);
    expect(writes({ verb: 'delete' })).toEqual([]);
  });
});
