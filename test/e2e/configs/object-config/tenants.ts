import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { configMap, namespace, role, secret } from '../../../support/manifests.ts';
import { CONFIG_MAPS, type Stage } from './stage.ts';

export function testTenants(stage: Stage) {
  const { admin, audit, operator, play, counts, present, reports, objectReports, statusOf, eventsOf } = stage;

  test("writes nothing outside a source's namespace, unless crossNamespace says so", async () => {
    const { config, labels, source, configure } = await play('confined');
    await admin.apply(namespace('victim'));
    await source('confined/a', { ...labels, to: 'victim' });
    const templates = [configMap('{{ .Labels.to }}/planted'), role('planted')];
    await configure({}, templates);
    for (const object of [configMap('victim/planted'), role('planted')])
      expect((await objectReports(config, object, 'Refused')).message).toContain("outside its source's namespace");
    expect(audit.writes({ name: 'planted' })).toEqual([]);

    await counts(await configure({ crossNamespace: true }, templates), { inSync: 2 });
    await present(configMap('victim/planted'));
  });

  test('stops after five generations when its output is its input', async () => {
    const { config, labels, configure } = await play('loop');
    await admin.create(configMap('loop/seed', {}, { metadata: { labels } }));
    await configure({ source: CONFIG_MAPS }, [
      configMap('{{ .Namespace }}/{{ .Name }}-x', {}, { metadata: { labels } }),
    ]);
    await objectReports(config, configMap('loop/seed-x-x-x-x-x-x'), 'SelfSelecting');
    expect(await admin.list('v1', 'ConfigMap', { namespace: 'loop' })).toHaveLength(6);

    await admin.delete(configMap('loop/seed'));
    await eventually(async () => expect(await admin.list('v1', 'ConfigMap', { namespace: 'loop' })).toEqual([]));
  });

  test("keeps a Secret source's values out of its status, its Events and the log", async () => {
    const { config, labels, source, configure } = await play('masked');
    await source('masked/a', labels, { password: 'hunter2 masked!' });
    const password = '{{ .data.password | b64dec }}';
    const refused = secret('{{ .Namespace }}/{{ .Name }}-masked', {}, { metadata: { labels: { from: password } } });
    await configure({}, [refused, '{{ fail (.data.password | b64dec) }}']);
    await reports(config, 'RenderFailed');
    expect((await objectReports(config, secret('masked/a-masked'), 'Invalid')).message).toContain('<redacted>');
    expect(JSON.stringify([await statusOf(config), await eventsOf(config), operator.output])).not.toContain('hunter2');
    await admin.delete(config);
  });
}
