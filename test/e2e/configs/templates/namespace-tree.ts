import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  type Manifest,
  manifest,
  namespace,
  role,
  withMetadata,
} from '../../../support/manifests.ts';
import type { Stage } from './stage.ts';

export function testNamespaceTree(stage: Stage) {
  const { admin, ready, present, gone, matches, applyTemplate, label, rejectsAndKeeps } = stage;
  const PARENT = 'namespace-tree/parent';
  const marked = (object: Manifest) => withMetadata(object, { labels: { 'namespace-tree/inherit': 'true' } });
  const config = manifest('redhatcop.redhat.io/v1alpha1', 'NamespaceConfig', 'namespace-tree');

  /** Each namespace is the parent of the next, and offers a ConfigMap named after itself. */
  async function chain(...names: string[]) {
    for (const [index, name] of names.entries()) {
      const parent = names[index - 1];
      await admin.create(namespace(name, parent ? { [PARENT]: parent } : {}));
      await admin.create(marked(configMap(`${name}/of-${name}`, { owner: name })));
    }
    await applyTemplate('namespace-tree');
  }

  const hasConfigMaps = (name: string, expected: string[]) =>
    eventually(async () => {
      const found = await admin.list('v1', 'ConfigMap', { namespace: name });
      expect(found.map(({ metadata }) => metadata.name)).toEqual(expected.toSorted());
      return found;
    });

  test('passes marked objects down four levels, without their labels and annotations', async () => {
    await chain('org', 'unit', 'squad', 'app');
    const reader = role('org/reader', [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }]);
    const tracked = withMetadata(binding('org/readers', reader, 'alice'), {
      labels: { 'namespace-tree/inherit': 'true', 'app.kubernetes.io/instance': 'org' },
      annotations: { 'argocd.argoproj.io/tracking-id': 'org' },
    });
    await admin.applyAll(configMap('org/unmarked'), marked(reader), marked(role('org/empty')), tracked);

    await present(role('app/empty'));
    await matches(role('app/reader'), { rules: reader.rules });
    const copy = await present(binding('app/readers'));
    expect(copy).toMatchObject({ subjects: tracked.subjects, metadata: { labels: { 'namespace-tree/from': 'org' } } });
    expect(JSON.stringify(copy.metadata)).not.toMatch(/argoproj|app\.kubernetes\.io|inherit/);
    await eventually(() => stage.client({ user: 'alice' }).find(manifest('v1', 'Pod', 'app/any')));
    await hasConfigMaps('app', ['of-org', 'of-unit', 'of-squad', 'of-app']);
    await hasConfigMaps('unit', ['of-org', 'of-unit']);

    const data = { script: 'a: "b" # c\n---\nkind: Secret\n', enabled: 'no', mode: '0644' };
    await admin.patch(configMap('org/of-org'), { data });
    await matches(configMap('app/of-org'), { data });
    await label(tracked, { 'namespace-tree/inherit': null });
    await gone(copy);

    // A parent's unmarked objects may be huge, and are never fetched.
    const reads = stage.audit.requests({ user: 'operator', namespace: 'org', resource: 'configmaps' });
    expect(reads).not.toEqual([]);
    expect(reads.filter(({ uri }) => !/labelSelector=|\/configmaps\/of-org/.test(uri))).toEqual([]);
  });

  test("prefers the nearest ancestor, and never overwrites a namespace's own object", async () => {
    await chain('far', 'near', 'leaf');
    await admin.create(namespace('sibling', { [PARENT]: 'near' }));
    const own = await admin.create(configMap('sibling/settings', { from: 'sibling' }));
    for (const from of ['near', 'far']) await admin.create(marked(configMap(`${from}/settings`, { from })));
    await admin.create(marked(configMap('far/last')));

    await hasConfigMaps('sibling', ['of-far', 'of-near', 'settings', 'last']);
    await matches(configMap('leaf/settings'), { data: { from: 'near' } });
    expect(await admin.get(own)).toEqual(own);

    await admin.delete(configMap('near/settings'));
    await matches(configMap('leaf/settings'), { data: { from: 'far' } });
  });

  test('moves a whole subtree to its new parent', async () => {
    await chain('new-top');
    await chain('old-top', 'branch', 'twig');
    await hasConfigMaps('twig', ['of-old-top', 'of-branch', 'of-twig']);
    await label(namespace('branch'), { [PARENT]: 'new-top' });
    await hasConfigMaps('twig', ['of-new-top', 'of-branch', 'of-twig']);
    await label(namespace('branch'), { [PARENT]: '' });
    await hasConfigMaps('twig', ['of-branch', 'of-twig']);
  });

  test('keeps the copies while the parents form a cycle', async () => {
    await chain('root', 'ping', 'pong');
    const before = await hasConfigMaps('pong', ['of-root', 'of-ping', 'of-pong']);
    await label(namespace('ping'), { [PARENT]: 'pong' });
    await rejectsAndKeeps(config, 'the parents form a cycle', before);
    await label(namespace('ping'), { [PARENT]: 'root' });
    await ready(config);
  });

  test('keeps the copies when an ancestor is deleted, until the tree is mended', async () => {
    await chain('doomed', 'child', 'grandchild');
    const before = await hasConfigMaps('grandchild', ['of-doomed', 'of-child', 'of-grandchild']);
    await admin.delete(namespace('doomed'));
    await gone(namespace('doomed'));
    await rejectsAndKeeps(config, 'the ancestor doomed is missing', before);

    await label(namespace('child'), { [PARENT]: null });
    await hasConfigMaps('grandchild', ['of-child', 'of-grandchild']);
    await ready(config);
  });
}
