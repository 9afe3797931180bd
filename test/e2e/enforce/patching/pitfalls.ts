import { expect, test } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { consistently, eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  namespace,
  namespaceConfig,
  objectConfig,
  secret,
  template,
} from '../../../support/manifests.ts';
import { MANAGED, scenariosOn } from '../../../support/scenario.ts';
import { CONFIG_MAPS, patch, patchWaitsOn } from './kit.ts';

/** Where a patch could loop, leak, or lose what is someone else's. */
export function testPitfalls(cluster: Cluster) {
  const { admin, ready, reports, objectReports } = cluster;
  const { scenario, matches, holds } = scenariosOn(cluster);
  const { withdrawn, remove, label, quiet } = patchWaitsOn(cluster);

  test('does not feed on itself through a lookup, or through the filter on the sources of an ObjectConfig', async () => {
    const { enforce, writes } = await scenario('fed');
    const [list, plain] = [configMap('fed/list', { items: 'a' }), configMap('fed/plain')];
    await admin.create(list);
    await label(await admin.create(plain), { scenario: 'fed' });
    await enforce([
      patch(configMap('fed/list', { items: '{{ (lookup "v1" "ConfigMap" "fed" "list").data.items }},b' })),
    ]);
    const matchExpressions = [{ key: 'cost', operator: 'DoesNotExist' }];
    const spec = { source: CONFIG_MAPS, labelSelector: { matchLabels: { scenario: 'fed' }, matchExpressions } };
    const labelled = configMap('fed/{{ .Name }}', undefined, { metadata: { labels: { cost: 'x' } } });
    const config = await admin.apply(objectConfig('fed', {}, [patch(labelled)], spec));
    await matches(plain, { metadata: { labels: { cost: 'x' } } });
    await quiet({ namespace: 'fed' });
    expect(await ready(config)).toMatchObject({ sources: 1 });
    expect(writes().map(({ name }) => name)).toEqual(['list', 'plain']);

    const hidden = patch(JSON.parse(JSON.stringify(labelled).replace('cost', 'co{{ \\"st\\" }}')));
    await objectReports(await admin.apply(objectConfig('fed', {}, [hidden], spec)), plain, 'PruneHeld');
    await remove(config);
    expect((await withdrawn(plain)).metadata.labels).toEqual({ scenario: 'fed' });
  });

  test('loses no field and no object when its template changes mode', async () => {
    const { configure, enforce, config, writes } = await scenario('moded');
    const rules = await admin.create(configMap('moded/rules', { level: 'old' }));
    const wanted = configMap('moded/rules', { level: 'new' }, { metadata: { labels: { ours: 'yes' } } });
    await enforce([patch(wanted)]);
    await configure([template(wanted, { mode: 'Audit' })]);
    await eventually(async () => expect(JSON.stringify((await admin.get(config)).status)).toContain('mode Audit'));
    expect(writes()).toHaveLength(1);

    await enforce([template(wanted, { mode: 'CreateOnly' }), configMap('moded/made', { a: '1' })]);
    expect(await withdrawn(rules)).toMatchObject(wanted);
    const made = await admin.get(configMap('moded/made'));
    await enforce([patch(configMap('moded/made', { b: '2' }))]);
    await holds(made, ['metadata', 'labels', MANAGED], undefined);
    await matches(made, { metadata: { uid: made.metadata.uid }, data: { a: '1', b: '2' } });
  });

  test('is not put back by the template that manages the object, and takes no field from one that fails', async () => {
    const { enforce, configure } = await scenario('beside');
    const names = Array.from({ length: 8 }, (_, i) => `beside/viewers-${i}`);
    await enforce([
      configMap('beside/settings', { a: 'managed' }),
      ...names.map((name) => binding(name, 'view', 'ann')),
    ]);
    const config = (name, objects) =>
      admin.apply(
        namespaceConfig(
          name,
          { scenario: 'beside' },
          objects.map((each) => patch(each)),
        ),
      );
    const granting = (user) =>
      config(
        `beside-${user}`,
        names.map((name) => binding(name, 'view', user)),
      );
    await ready(await granting('bob'));
    const eve = await granting('eve');
    await ready(eve);
    await remove(eve);
    for (const name of names) await matches(binding(name), { subjects: [{ name: 'ann' }, { name: 'bob' }] });

    await reports(await configure([configMap('beside/settings', { a: '{{ fail "broken" }}' })]), 'RenderFailed');
    const rival = await config('beside-rival', [configMap('beside/settings', { a: 'patched', b: 'free' })]);
    expect((await reports(rival, 'Conflict')).message).toContain('which is failing, holds .data.a');
    await holds(configMap('beside/settings'), 'data', { a: 'managed', b: 'free' });
  });

  test('does not undo an edit that changes what its template renders', async () => {
    const text = `{apiVersion: v1, kind: Namespace, metadata: {name: '{{ .Name }}', labels: {
      {{- if ne (index .Labels "level") "strict" }} level: usual {{ end -}} }}}`;
    const sources = await Promise.all(
      [1, 2, 3, 4].map((i) => admin.create(namespace(`own-${i}`, { scenario: 'own' }))),
    );
    await ready(await admin.apply(namespaceConfig('own', { scenario: 'own' }, [patch(text)])));
    for (const source of sources) await label(source, { level: 'strict' });
    await consistently(async () => {
      for (const source of sources) expect((await admin.get(source)).metadata.labels.level).toBe('strict');
    });
  });

  test('takes sources that come one by one to one object for no fight', async () => {
    await admin.create(namespace('registry'));
    const registry = await admin.create(configMap('registry/all'));
    const templates = [patch(configMap('registry/all', { '{{ .Name }}': 'yes' }))];
    const config = await admin.apply(objectConfig('registry', { listed: 'yes' }, templates, { source: CONFIG_MAPS }));
    for (let i = 0; i < 10; i++) {
      await admin.create(configMap(`registry/m${i}`, {}, { metadata: { labels: { listed: 'yes' } } }));
      await holds(registry, `data.m${i}`, 'yes');
    }
    await eventually(async () => expect((await admin.get(config)).status.sources).toBe(10));
    expect((await admin.get(config)).status.drifted).toBe(0);
  });

  test('says when its record does not fit, and quotes nothing of an object that refuses it', async () => {
    const { configure } = await scenario('unfit');
    const large = await admin.create(configMap('unfit/large', { a: 'x'.repeat(300_000) }));
    const login = await admin.create(secret('unfit/login', {}, { metadata: { annotations: { token: 'theirs' } } }));
    const config = await configure([
      patch(configMap('unfit/large', { a: 'small' })),
      patch(secret('unfit/login', undefined, { immutable: 'yes' })),
    ]);
    await objectReports(config, large, 'Unrecorded');
    const { message } = await objectReports(config, login, 'Invalid');
    expect(message).toBe('a value at immutable must be true or false, not a string');
  });
}
