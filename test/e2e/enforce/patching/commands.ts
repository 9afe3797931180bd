import { expect, test } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { nco } from '../../../support/command.ts';
import {
  configMap,
  manifest,
  namespace,
  namespaceConfig,
  objectConfig,
  parseManifests,
  template,
} from '../../../support/manifests.ts';
import { scenariosOn } from '../../../support/scenario.ts';

const patch = (object, fields?) => template(object, { mode: 'Patch', ...fields });

export function testCommands(cluster: Cluster) {
  const { admin, audit, reports, objectReports, gone } = cluster;
  const { scenario } = scenariosOn(cluster);
  const ask = (words, ...configs) =>
    nco([...words.split(' '), '--kubeconfig', cluster.kubeconfig({ user: 'admin' })], ...configs);

  test('render merges the patches on one object, reports a conflict, and suggests mode Once for a Job', async () => {
    const job = (name) => manifest('batch/v1', 'Job', `offline/${name}`, { spec: { ttlSecondsAfterFinished: 60 } });
    const labels = { offline: 'yes' };
    const { code, stdout, stderr } = await nco(
      ['render'],
      namespace('offline', labels),
      namespaceConfig('a', labels, [patch(namespace('{{ .Name }}', { a: '1', tier: 'a' })), job('endless')]),
      namespaceConfig(
        'b',
        labels,
        [patch(namespace('{{ name }}', { b: '2', tier: 'b' })), template(job('single'), { mode: 'Once' })],
        { templateEngine: 'Nunjucks' },
      ),
    );
    const namespaces = parseManifests(stdout).filter(({ kind }) => kind === 'Namespace');
    expect(namespaces).toEqual([namespace('offline', { a: '1', b: '2', tier: 'a' })]);
    expect(stderr.trim().split('\n')).toEqual([
      expect.stringMatching(/^warning: .*Job offline\/endless: .*set mode: Once/),
      expect.stringMatching(/^error: .*NamespaceConfig b: .*Conflict: .*holds \.metadata\.labels\.tier/),
    ]);
    expect(code).toBe(1);
  });

  test('diff shows what is missing, what is not made again and what is withdrawn', async () => {
    const { enforce, config } = await scenario('shown');
    await admin.create(configMap('shown/rules', { level: 'old' }));
    const waiting = [
      patch(configMap('{{ name }}/absent', { a: '1' })),
      template(configMap('shown/once'), { mode: 'Once' }),
    ];
    const patches = [
      patch(configMap('{{ name }}/rules', { level: 'new' })),
      patch(namespace('{{ name }}', { a: '1' })),
    ];
    const spec = { templateEngine: 'Nunjucks' };
    await enforce([...patches, ...waiting], spec);
    await admin.delete(configMap('shown/once'));
    await objectReports(config, configMap('shown/once'), 'MadeOnce');

    const diff = await ask('diff', namespaceConfig('shown', { scenario: 'shown' }, waiting, spec));
    expect(diff.stdout).toMatch(/update ConfigMap shown\/rules.*- +level: new\n +\+ +level: old/s);
    expect(diff.stdout).toContain('note: NamespaceConfig/shown: objects to patch that do not exist: 1');
    expect(diff.stdout).toMatch(/^2 to update\.$/m);
  });

  test('bad input gets a message that names the cause, and changes nothing', async () => {
    const labels = { scenario: 'bad' };
    const target = (value) => configMap('bad/target', { key: value });
    await admin.applyAll(namespace('bad', labels), target('theirs'));
    const bad = (name, input) => namespaceConfig(`bad-${name}`, labels, [input]);
    const cases = [
      [
        objectConfig('bad-kind', labels, [configMap('bad/made')], { source: { apiVersion: 'v1', kind: 'Secrit' } }),
        'SourceAPIUnavailable',
        'Secrit',
      ],
      [bad('policy', patch(target('ours'), { deletionPolicy: 'Delete' })), 'InvalidConfig', 'cannot be Delete'],
      [bad('time', patch(target('{{ before "soon" }}'))), 'RenderFailed', '"soon" is not a time'],
      [bad('value', patch(target('{{ randAlpha 9 }}'))), 'RenderFailed', 'data.key holds a generated value'],
      [
        bad('name', template(configMap('bad/{{ randAlpha 9 }}'), { mode: 'Once' })),
        'RenderFailed',
        'metadata.name holds a generated value',
      ],
    ];
    const configs = cases.map(([config]) => config);
    const offline = await nco(['render'], namespace('bad', labels), ...configs);
    expect(offline).toMatchObject({ code: 1, stdout: '' });
    await admin.applyAll(...configs);
    for (const [config, reason, cause] of cases) {
      expect(offline.stderr).toContain(cause);
      expect((await reports(config, reason)).message).toContain(cause);
    }
    for (const config of configs) await admin.delete(config).then(() => gone(config));
    expect(audit.writes({ namespace: 'bad' })).toEqual([]);
  });
}
