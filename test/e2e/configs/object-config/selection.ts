import { expect, test } from 'vitest';
import { nco } from '../../../support/command.ts';
import { consistently, eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  namespace,
  namespaceConfig,
  objectConfig,
  parseManifests,
  secret,
  serviceAccount,
} from '../../../support/manifests.ts';
import { blocks } from '../../../support/manual.ts';
import { RECORD } from '../../../support/scenario.ts';
import { SECRETS, type Stage } from './stage.ts';

export function testSelection(stage: Stage) {
  const { admin, audit, proxy, play, label, counts, present, gone, matches, reports, survive } = stage;

  test('follows its sources, asks the server only for those, and is silent when nothing rendered changes', async () => {
    const { config, source, noteFor, configure, reads } = await play('follow');
    const [first] = await Promise.all([source('follow/a'), source('follow/b', {}), source('kube-system/a')]);
    await counts(await configure(), { sources: 1, inSync: 1 });
    const note = await matches(noteFor('follow/a'), { data: { type: 'Opaque' } });
    expect(JSON.parse(note.metadata.annotations[RECORD])).toMatchObject({ source: 'follow/a' });
    await eventually(() => proxy.streaming(reads(true)) === 1);

    const since = audit.mark();
    await admin.patch(first, { stringData: { unread: 'changed' } });
    await consistently(() =>
      expect([...audit.requests({ since, namespace: 'follow' }), ...audit.requests({ since, name: 'follow' })]).toEqual(
        [],
      ),
    );

    await label(secret('follow/b'), { test: 'follow' });
    await admin.delete(first);
    await Promise.all([present(noteFor('follow/b')), gone(note)]);
    await admin.delete(config);
    await Promise.all([gone(config), gone(noteFor('follow/b'))]);
    await eventually(() => proxy.streaming(reads(true)) === 0);
  });

  test('selects by name, and by the labels of the Namespace as they change', async () => {
    const { source, noteFor, configure } = await play('labels');
    await Promise.all(['app-1', 'app-old', 'other'].map((name) => source(`labels/${name}`)));
    const config = await configure({
      namespaceSelector: { matchLabels: { tier: 'gold' } },
      nameSelector: { include: ['app-*'], exclude: ['*-old'] },
    });
    await counts(config, { sources: 0 });
    await label(namespace('labels'), { tier: 'gold' });
    await counts(config, { sources: 1, inSync: 1 });
    await present(noteFor('labels/app-1'));
    await label(namespace('labels'), { tier: null });
    await gone(noteFor('labels/app-1'));
  });

  test('works as the manual shows it', async () => {
    const [config] = blocks('docs/reference/object-config.md', 'yaml').flatMap(parseManifests);
    const account = serviceAccount('manual/ci', { metadata: { labels: { viewer: 'true' } } });
    await admin.applyAll(namespace('manual', { environment: 'dev' }), account, config);
    await matches(binding('manual/ci-viewer'), { subjects: [{ kind: 'ServiceAccount', name: 'ci' }] });
  });

  test('shares nameSelector with the other kinds', async () => {
    await admin.applyAll(namespace('named-dev'), namespace('named-prod'));
    const nameSelector = { include: ['named-*'], exclude: ['*-prod'] };
    const config = namespaceConfig('named', undefined, [configMap('{{ .Name }}/named')], { nameSelector });
    await counts(await admin.apply(config), { sources: 1, inSync: 1 });
    await present(configMap('named-dev/named'));
  });

  test('names the cause of bad input, and changes nothing', async () => {
    const { source, noteFor, configure } = await play('bad');
    await source('bad/a');
    await counts(await configure(), { inSync: 1 });
    const note = await admin.get(noteFor('bad/a'));
    const cases = [
      [{ source: { ...SECRETS, kind: 'Secrett' } }, 'SourceAPIUnavailable', 'does not serve the kind Secrett in v1'],
      [{ source: { ...SECRETS, apiVersion: 'V 1' } }, 'InvalidConfig', '"V 1" is not an apiVersion'],
      [{ source: { ...SECRETS, kind: 'Binding' } }, 'InvalidConfig', 'Binding cannot be listed'],
      [{ source: { ...SECRETS, kind: 'Node' }, namespaceSelector: {} }, 'InvalidConfig', 'a Node has no namespace'],
      [{ nameSelector: { include: ['bad/a'] } }, 'InvalidConfig', 'no name can match "bad/a"'],
    ];
    for (const [spec, reason, cause] of cases)
      expect((await reports(await configure(spec), reason)).message).toContain(cause);
    await survive(note);
    await counts(await configure(), { inSync: 1 });
    expect(await admin.get(note)).toEqual(note);
  });

  test("is previewed by nco diff, with a Secret source's values hidden", async () => {
    const { labels, source } = await play('previewed');
    await source('previewed/a', labels, { password: 'hunter2-preview' });
    const leak = configMap('{{ .Namespace }}/{{ .Name }}-previewed', { url: 'db:{{ .data.password | b64dec }}' });
    const config = objectConfig('previewed', labels, [leak], { source: SECRETS });
    const { code, stdout } = await nco(['diff', '--kubeconfig', stage.kubeconfig({ user: 'admin' })], config);
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining('previewed/a-previewed') });
    expect(stdout).toContain('<hidden>');
    expect(stdout).not.toContain('hunter2');
  });
}
