import { describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { binding, configMap, namespace, namespaceConfig, secret, template } from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const { admin, ready, reports, objectReports, present, gone, eventsOf } = cluster;
const { scenario, matches, holds, survive, released } = scenariosOn(cluster);
await cluster.startOperator();

const textOf = (object) => template(object).objectTemplate;

describe.concurrent('an object is pruned', () => {
  test('when its source is unlabelled', async () => {
    const { enforce, select, config } = await scenario('unlabelled');
    await enforce([configMap('unlabelled/settings')]);
    await select(false);
    await gone(configMap('unlabelled/settings'));
    await eventually(async () => expect((await eventsOf(config, 'Pruned'))[0].message).toContain('settings'));
  });

  test('when its template is removed, with the last use of its kind', async () => {
    const { enforce, config } = await scenario('removed');
    await enforce([secret('removed/old'), configMap('removed/kept')]);
    const kept = await admin.get(configMap('removed/kept'));
    await enforce([configMap('removed/kept')]);
    await gone(secret('removed/old'));
    await survive(kept);
    await holds(config, 'status.managedKinds', [{ apiVersion: 'v1', kind: 'ConfigMap' }]);
  });

  test('when its template renders nothing, which leaves the sibling templates alone', async () => {
    const { enforce, source } = await scenario('blank');
    const optional = configMap('blank/optional');
    await enforce([`# optional\n{{ if not .Labels.off }}\n${textOf(optional)}{{ end }}`, configMap('blank/kept')]);
    const kept = await admin.get(configMap('blank/kept'));
    await admin.patch(source, { metadata: { labels: { off: 'yes' } } });
    await gone(optional);
    await survive(kept);
  });

  test('when it is renamed, after its successor is written', async () => {
    const { enforce, writes } = await scenario('renamed');
    await enforce([configMap('renamed/old')]);
    await enforce([configMap('renamed/new')]);
    await eventually(() =>
      expect(writes().map(({ verb, name }) => `${verb} ${name}`)).toEqual(['create old', 'create new', 'delete old']),
    );
  });

  test('before its deleted config goes, whatever the delay and the limit', async () => {
    const { enforce, config } = await scenario('deleted');
    const objects = [configMap('deleted/a'), configMap('deleted/b')];
    await enforce(objects, { prune: { delaySeconds: 3600, maxPending: 1 } });
    await admin.delete(config);
    await gone(config);
    expect(await admin.list('v1', 'ConfigMap', { namespace: 'deleted' })).toEqual([]);
  });

  test('when a config is deleted that no longer parses', async () => {
    const { enforce, configure, config } = await scenario('broken');
    await enforce([configMap('broken/settings')]);
    await reports(await configure(['{{ if }}']), 'RenderFailed');
    await admin.delete(config);
    await gone(config);
    expect(await admin.find(configMap('broken/settings'))).toBeUndefined();
  });

  test("when a config is deleted that has upstream's older finalizer", async () => {
    const { enforce, config } = await scenario('legacy');
    await enforce([configMap('legacy/settings')]);
    await admin.patch(config, [{ op: 'add', path: '/metadata/finalizers/-', value: 'namespace-config-operator' }]);
    await admin.delete(config);
    await gone(config);
    expect(await admin.find(configMap('legacy/settings'))).toBeUndefined();
  });

  test('for one source while another fails to render', async () => {
    const settings = configMap('{{ .Name }}/settings', { size: '{{ required "needs a size" .Labels.size }}' });
    const config = namespaceConfig('partial', { partial: 'yes' }, [settings]);
    const sized = { partial: 'yes', size: 's' };
    await admin.applyAll(namespace('partial-a', sized), namespace('partial-b', sized), config);
    const kept = await present(configMap('partial-a/settings'));
    await present(configMap('partial-b/settings'));
    await admin.apply(namespace('partial-a', { partial: 'yes' }));
    await reports(config, 'RenderFailed');
    await admin.apply(namespace('partial-b'));
    await gone(configMap('partial-b/settings'));
    await survive(kept);
  });
});

describe.concurrent('nothing is pruned, and the status says why,', () => {
  const data = namespace('{{ .Name }}-data');
  const badSelector = { matchExpressions: [{ key: 'scenario', operator: 'Is', values: ['x'] }] };

  test.for([
    ['unparsed', ['metadata: {{ .Name'], {}, 'RenderFailed', /unclosed|unterminated|unexpected/i],
    ['not-yaml', ['kind: [Namespace'], {}, 'RenderFailed', /YAML|flow/i],
    ['misspelt', [{ ...data, kind: 'Namespce' }], {}, 'KindNotServed', /Namespce/],
    ['no-value', [namespace('{{ .Labels.team }}-data')], {}, 'Refused', /<no value>/],
    ['invalid', [namespace('{{ .Name }}_DATA')], {}, 'Invalid', /_DATA/],
    ['no-home', [configMap('nowhere/settings')], {}, 'NamespaceMissing', /nowhere/],
    ['selector', [data], { labelSelector: badSelector }, 'InvalidConfig', /"Is"/],
    ['no-delay', [], { prune: { maxPending: 5 } }, 'InvalidConfig', /delaySeconds/],
  ])('after a mistake: %s', async ([name, templates, spec, reason, cause]) => {
    const { enforce, configure, config } = await scenario(name);
    await enforce([data]);
    const before = await admin.get(namespace(`${name}-data`));
    await configure(templates, spec);
    expect((await reports(config, reason)).message).toMatch(cause);
    await survive(before);
    await enforce([data]);
    expect((await admin.get(before)).metadata).not.toHaveProperty('deletionTimestamp');
  });
});

describe.concurrent('deletionPolicy: Orphan', () => {
  const orphan = (object) => template(object, { deletionPolicy: 'Orphan' });

  test('is remembered after the template is removed', async () => {
    const { enforce, config } = await scenario('remembered');
    await enforce([configMap('remembered/data', { a: '1' })]);
    await enforce([orphan(configMap('remembered/data', { a: '1' }))]);
    const before = await admin.get(configMap('remembered/data'));
    await enforce([]);
    expect((await released(before)).data).toEqual({ a: '1' });
    expect(await eventsOf(config, 'Released')).toHaveLength(1);
  });

  test.for(['unselected', 'deleted'])(
    'spares the Namespace around the object too, even under Delete: %s',
    async (how) => {
      const { enforce, select, config } = await scenario(`around-${how}`);
      const home = `around-${how}-home`;
      await enforce([
        template(namespace(home), { deletionPolicy: 'Delete' }),
        orphan(configMap(`${home}/data`)),
        binding(`${home}/admins`, 'admin', 'ann'),
      ]);
      const kept = [await admin.get(namespace(home)), await admin.get(configMap(`${home}/data`))];
      await (how === 'deleted' ? admin.delete(config) : select(false));
      await gone(binding(`${home}/admins`));
      await Promise.all(kept.map(released));
    },
  );
});

describe.concurrent('suspend', () => {
  test('stops creating, repairing and pruning, until it is lifted', async () => {
    const { enforce, configure, config, staysAtRest } = await scenario('paused');
    const [edited, old, added] = ['edited', 'old', 'added'].map((name) => configMap(`paused/${name}`, { a: '1' }));
    await enforce([edited, old]);
    await configure([edited, added], { suspend: true });
    await reports(config, 'Suspended');
    await admin.patch(edited, { data: { a: 'x' } });
    await staysAtRest();
    expect(await admin.list('v1', 'ConfigMap', { namespace: 'paused' })).toMatchObject([
      { metadata: { name: 'edited' }, data: { a: 'x' } },
      { metadata: { name: 'old' } },
    ]);

    await enforce([edited, added]);
    await holds(edited, 'data', { a: '1' });
    await present(added);
    await gone(old);
  });

  test('makes deleting the config release its objects', async () => {
    const { enforce, configure, config } = await scenario('retired');
    const viewers = binding('retired/viewers', 'view', 'ann');
    await enforce([viewers]);
    const before = await admin.get(viewers);
    await configure([viewers], { suspend: true });
    await admin.delete(config);
    await gone(config);
    expect((await released(before)).subjects).toEqual(viewers.subjects);
  });
});

describe.concurrent('prune.delaySeconds', () => {
  test('spares an object that is rendered again, and a shorter delay applies to those that wait', async () => {
    const { enforce, configure, select, config } = await scenario('waiting');
    const settings = configMap('waiting/settings', { a: '1' });
    await enforce([settings], { prune: { delaySeconds: 3600 } });
    const before = await admin.get(settings);
    await select(false);
    await objectReports(config, settings, 'PrunePending');
    await matches(config, { status: { pendingPrune: 1 } });
    await select(true);
    await objectReports(config, settings, 'InSync');
    expect((await ready(config)).pendingPrune).toBe(0);
    expect((await admin.get(settings)).metadata.annotations).toEqual(before.metadata.annotations);

    await select(false);
    await objectReports(config, settings, 'PrunePending');
    await survive(before);
    await configure([settings], { prune: { delaySeconds: 1 } });
    await gone(settings);
  });
});
