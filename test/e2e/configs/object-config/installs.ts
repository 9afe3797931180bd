import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { configMap, namespace } from '../../../support/manifests.ts';
import type { Stage } from './stage.ts';

export function testInstalls(stage: Stage) {
  const { admin, audit, proxy, play, scenario, counts, present, gone, survive, startOperator } = stage;

  test('with WATCH_NAMESPACE reads sources only there, and keeps what those outside have', async () => {
    const { config, source, noteFor, configure } = await play('scoped');
    await admin.applyAll(namespace('scoped-too'), namespace('beyond'));
    await Promise.all(['scoped/a', 'scoped-too/b', 'beyond/c'].map((path) => source(path)));
    await counts(await configure({ crossNamespace: true }, [configMap('scoped/{{ .Name }}-scoped')]), { inSync: 3 });
    const ofOutsider = await admin.get(noteFor('scoped/c'));
    await stage.operator.kill();

    const since = audit.mark();
    await admin.delete(await source('scoped-too/b'));
    await startOperator({ env: { WATCH_NAMESPACE: 'scoped,scoped-too' } });
    await gone(noteFor('scoped/b'));
    await counts(config, { sources: 1, inSync: 1 });
    await survive(ofOutsider);
    expect(audit.requests({ since, resource: 'secrets', namespace: undefined })).toEqual([]);
  });

  test('that may not list ObjectConfigs is not ready until it may, and says what to run', async () => {
    const refusal = proxy.inject(/v1alpha1\/objectconfigs\b/, { code: 403 });
    const operator = await startOperator({ server: proxy.server, wait: false });
    await eventually(() => expect(operator.output).toContain('nco rbac'));
    expect(await operator.probe('/readyz')).not.toBe(200);
    refusal.lift();
    await operator.ready();
  });

  test('whose cluster does not serve ObjectConfigs repairs and prunes, and says so once', async () => {
    const refusal = proxy.inject(/v1alpha1\/objectconfigs\b/, { code: 404 });
    const ofObjectConfig = await admin.get(configMap('scoped/a-scoped'));
    const operator = await startOperator({ server: proxy.server });
    const { enforce, select } = await scenario('unserved');
    const object = configMap('unserved/kept');
    await enforce([object]);
    await admin.delete(object);
    await present(object);
    await select(false);
    await gone(object);
    expect(await admin.get(ofObjectConfig)).toEqual(ofObjectConfig);
    expect(refusal.hits.length).toBeGreaterThan(1);
    expect(operator.logs.filter(({ kind }) => kind === 'ObjectConfig')).toMatchObject([{ level: 'warn' }]);
    refusal.lift();
  });
}
