import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  crd,
  manifest,
  namespace,
  secret,
  template,
  withMetadata,
} from '../../../support/manifests.ts';
import { CONFIG_MAPS, type Stage } from './stage.ts';

export function testPruning(stage: Stage) {
  const { admin, proxy, play, label, counts, present, gone, reports, objectReports, survive, released } = stage;

  test('prunes nothing after a change of selector or source until the new list is whole', async () => {
    const { config, labels, source, noteFor, configure } = await play('moved');
    await Promise.all([source('moved/a', { ...labels, next: 'yes' }), source('moved/b')]);
    await counts(await configure(), { inSync: 2 });
    const [kept, dropped] = await Promise.all([present(noteFor('moved/a')), present(noteFor('moved/b'))]);

    const outage = proxy.inject(/labelSelector=next%3Dyes/, { code: 500 });
    await configure({ labelSelector: { matchLabels: { next: 'yes' } } });
    await reports(config, 'SourceAPIUnavailable');
    await survive(kept, dropped);
    outage.lift();
    await gone(dropped);

    await admin.create(withMetadata(manifest('v1', 'ServiceAccount', 'moved/a'), { labels }));
    await configure({ source: { apiVersion: 'v1', kind: 'ServiceAccount' } }, [
      configMap('{{ .Namespace }}/{{ .Name }}-moved'),
    ]);
    await counts(config, { sources: 1, inSync: 1 });
    await survive(kept);
  });

  test('prunes nothing when its sources go with their CRD', async () => {
    const { config, labels, noteFor, configure } = await play('widgets');
    const definition = crd('sources.example.com', 'Widget');
    await admin.applyAll(definition);
    const widget = (name) => manifest('sources.example.com/v1', 'Widget', `widgets/${name}`, { metadata: { labels } });
    await admin.applyAll(widget('a'), widget('b'));
    const source = { apiVersion: 'sources.example.com/v1', kind: 'Widget' };
    await counts(await configure({ source }, [configMap('{{ .Namespace }}/{{ .Name }}-widgets')]), { inSync: 2 });
    await admin.delete(widget('b'));
    await gone(noteFor('widgets/b'));

    const note = await admin.get(noteFor('widgets/a'));
    await admin.delete(definition);
    await Promise.all([gone(definition), reports(config, 'SourceAPIUnavailable')]);
    await admin.applyAll(definition);
    await eventually(async () =>
      expect((await objectReports(config, note, 'PruneHeld')).message).toContain('restored'),
    );
    await survive(note);
  });

  test('asks the server before a prune, in case the watch on its sources is behind', async () => {
    const { config, source, noteFor, configure, reads } = await play('behind');
    await source('behind/a');
    await counts(await configure(), { inSync: 1 });
    const note = await admin.get(noteFor('behind/a'));
    await eventually(() => proxy.streaming(reads(true)) === 1);

    proxy.mute(reads(true));
    await admin.patch(secret('behind/a'), { metadata: { annotations: { wanted: 'yes' } } });
    await configure({ annotationSelector: { matchLabels: { wanted: 'yes' } } });
    await objectReports(config, note, 'PruneHeld');
    proxy.cut(reads(true));
    await counts(config, { sources: 1, inSync: 1 });
    await survive(note);
  });

  test('asks the server before a prune, in case the watch on Namespaces is behind', { concurrent: false }, async () => {
    const { config, source, noteFor, configure } = await play('tiers');
    await Promise.all([source('tiers/a'), label(namespace('tiers'), { tier: 'old' })]);
    await counts(await configure({ namespaceSelector: { matchLabels: { tier: 'old' } } }), { inSync: 1 });
    const note = await admin.get(noteFor('tiers/a'));

    const resume = proxy.silenceWatches('namespaces');
    await label(namespace('tiers'), { tier: 'new' });
    await configure({ namespaceSelector: { matchLabels: { tier: 'new' } } });
    await objectReports(config, note, 'PruneHeld').finally(resume);
    await counts(config, { sources: 1, inSync: 1 });
    await survive(note);
  });

  test('never deletes or recreates an object that is its own source', async () => {
    const { config, labels, configure } = await play('own');
    const theirs = await admin.create(withMetadata(binding('own/theirs', 'view', 'ann'), { labels }));
    const source = { apiVersion: theirs.apiVersion, kind: theirs.kind };
    const itself = (role) => template(binding('own/theirs', role, 'ann'), { deletionPolicy: 'Delete' });
    await counts(await configure({ source }, [itself('view')]), { inSync: 1 });
    await configure({ source }, [itself('edit')]);
    expect((await objectReports(config, theirs, 'Immutable')).message).toContain('a source is never recreated');
    await configure({ source: CONFIG_MAPS }, [itself('view')]);
    expect(await released(theirs)).toMatchObject({ subjects: [{ name: 'ann' }] });
  });

  test('reads its sources as its service account, and prunes nothing while that may not', async () => {
    const { config, source, noteFor, configure } = await play('account');
    await source('account/a');
    await counts(await configure(), { inSync: 1 });
    const note = await admin.get(noteFor('account/a'));
    await configure({ serviceAccount: { namespace: 'account', name: 'robot' } });
    const { message } = await reports(config, 'SourceAPIUnavailable');
    expect(message).toContain(
      'grant system:serviceaccount:account:robot the verbs list and watch on the resource secrets',
    );
    await label(secret('account/a'), { test: null });
    await survive(note);
    await admin.apply(binding('robot', 'cluster-admin', manifest('v1', 'ServiceAccount', 'account/robot')));
    await gone(note);
  });
}
