import { beforeAll, describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { actionLines, nco } from '../../support/command.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  namespace,
  namespaceConfig,
  template,
} from '../../support/manifests.ts';
import { startOperator } from '../../support/operator.ts';
import { MANAGED, RECORD, scenariosOn } from '../../support/scenario.ts';
import { shell } from '../../support/shell.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, ready, objectReports, present, gone } = cluster;
const { scenario, survive, released } = scenariosOn(cluster);

const KEEP = { prune: { keepOnDelete: true } };
const DEFAULTS = ['--prune-delay-seconds=3600', '--prune-max-pending=2', '--keep-on-delete'];

const configMaps = (name, count) => Array.from({ length: count }, (_, index) => configMap(`${name}/n${index}`));
const liveOf = (objects) => Promise.all(objects.map((object) => present(object)));
const markersOf = ({ metadata }) => [metadata.labels?.[MANAGED], metadata.annotations?.[RECORD]];

/** Runs an operator for the tests of the enclosing block. */
function useOperator(...args) {
  beforeAll(async () => {
    const operator = await startOperator(cluster, { args });
    return () => operator.kill();
  });
}

async function expectLeftBehind(config, objects) {
  await gone(config);
  await survive(...objects);
  expect((await liveOf(objects)).map(markersOf)).toEqual(objects.map(markersOf));
}

describe('deleting a config', () => {
  useOperator();

  test.concurrent('with keepOnDelete leaves its objects, with their markers, whatever their policy', async () => {
    const config = groupConfig(
      'kept',
      { team: 'kept' },
      [
        namespace('{{ .Name }}'),
        binding('{{ .Name }}/viewers', 'view', 'ann'),
        template(configMap('{{ .Name }}/delete'), { deletionPolicy: 'Delete' }),
        template(configMap('{{ .Name }}/orphan'), { deletionPolicy: 'Orphan' }),
      ],
      { prune: { keepOnDelete: true, delaySeconds: 3600 } },
    );
    await admin.applyAll(group('kept', { team: 'kept' }), config);
    await ready(config);
    const contents = await liveOf([binding('kept/viewers'), configMap('kept/delete'), configMap('kept/orphan')]);
    const home = await present(namespace('kept'));
    await admin.delete(config);
    await expectLeftBehind(config, [home, ...contents]);
  });

  test.concurrent('with keepOnDelete lets a config of another name take its objects up, as made or as adopted', async () => {
    const { config, enforce, select } = await scenario('renamed');
    const objects = [configMap('renamed/made', { a: '1' }), configMap('renamed/adopted', { a: '1' })];
    await admin.create(objects[1]);
    await enforce(objects, KEEP);
    const [made, adopted] = await liveOf(objects);
    await admin.delete(config);
    await gone(config);

    await ready(await admin.apply(namespaceConfig('successor', { scenario: 'renamed' }, objects)));
    await survive(made, adopted);
    for (const live of await liveOf(objects))
      expect(JSON.parse(live.metadata.annotations[RECORD]).config).toBe('NamespaceConfig/successor');
    await select(false);
    await Promise.all([gone(made), released(adopted)]);
  });

  test.concurrent("with keepOnDelete loses nothing to a forced replace, as Argo CD's is", async () => {
    const { config, enforce, select } = await scenario('forced');
    const objects = [configMap('forced/made', { a: '1' })];
    await enforce(objects, KEEP);
    const [made] = await liveOf(objects);
    await shell(cluster, 'kubectl get namespaceconfig forced -o json | kubectl replace --force -f -');
    await ready(config);
    await survive(made);
    await select(false);
    await gone(made);
  });

  test.concurrent('with keepOnDelete prunes once the config has been emptied', async () => {
    const { enforce } = await scenario('emptied');
    await enforce([configMap('emptied/one')], KEEP);
    await enforce([], KEEP);
    await gone(configMap('emptied/one'));
  });

  test.concurrent.for([
    { name: 'slow-collector', when: "after the operator's", finalizersLeft: ['orphan'] },
    { name: 'quick-collector', when: 'at once', finalizersLeft: expect.arrayContaining(['orphan']) },
  ])('with --cascade=orphan leaves its objects, when that finalizer goes $when', async ({ name, finalizersLeft }) => {
    const { config, enforce } = await scenario(name);
    await enforce(configMaps(name, 3));
    const objects = await liveOf(configMaps(name, 3));
    await admin.request('DELETE', `${await admin.pathOf(config)}?propagationPolicy=Orphan`);

    // The garbage collector's part. A real one would first take up to 30 s to discover the kind.
    await eventually(async () => {
      const { finalizers, resourceVersion } = (await admin.get(config)).metadata;
      expect(finalizers).toEqual(finalizersLeft);
      const others = finalizers.filter((finalizer) => finalizer !== 'orphan');
      await admin.patch(config, { metadata: { resourceVersion, finalizers: others } });
    });
    await expectLeftBehind(config, objects);
  });
});

describe('under operator-wide defaults', () => {
  useOperator(...DEFAULTS);

  async function deselected(name, count, prune) {
    const { config, enforce, select } = await scenario(name);
    await enforce(configMaps(name, count), { prune });
    const objects = await liveOf(configMaps(name, count));
    await select(false);
    return { config, objects };
  }

  test.concurrent.for([
    { name: 'default-delay', count: 2, prune: undefined, reason: 'PrunePending' },
    { name: 'default-limit', count: 3, prune: undefined, reason: 'PruneBlocked' },
    { name: 'own-delay-default-limit', count: 3, prune: { delaySeconds: 1 }, reason: 'PruneBlocked' },
    { name: 'own-limit-default-delay', count: 3, prune: { maxPending: 3 }, reason: 'PrunePending' },
    { name: 'own-limit-of-zero', count: 1, prune: { maxPending: 0 }, reason: 'PruneBlocked' },
  ])('$name: $count unwanted objects report $reason', async ({ name, count, prune, reason }) => {
    const { config, objects } = await deselected(name, count, prune);
    for (const object of objects) await objectReports(config, object, reason);
    await survive(...objects);
    expect((await admin.get(config)).spec.prune).toEqual(prune);
  });

  test.concurrent.for([0, 1])("a config's own delay of %i s wins", async (delaySeconds) => {
    const { objects } = await deselected(`own-delay-${delaySeconds}`, 1, { delaySeconds });
    await gone(objects[0]);
  });

  test.concurrent('a deleted config leaves its objects', async () => {
    const { config, enforce } = await scenario('default-keep');
    await enforce(configMaps('default-keep', 1));
    const objects = await liveOf(configMaps('default-keep', 1));
    await admin.delete(config);
    await expectLeftBehind(config, objects);
  });

  test.concurrent('a deleted config with keepOnDelete: false prunes, with no delay or limit', async () => {
    const { config, enforce } = await scenario('own-keep');
    await enforce(configMaps('own-keep', 3), { prune: { keepOnDelete: false } });
    await admin.delete(config);
    await gone(config);
    expect(await admin.list('v1', 'ConfigMap', { namespace: 'own-keep' })).toEqual([]);
  });
});

test('what a deleted config left behind outlasts a restart, under a config that manages the same kind', async () => {
  const first = await cluster.startOperator();
  const [left, late] = [await scenario('left'), await scenario('deleted-meanwhile')];
  await left.enforce([configMap('left/one')], KEEP);
  await late.enforce([configMap('deleted-meanwhile/one')], KEEP);
  const objects = await liveOf([configMap('left/one'), configMap('deleted-meanwhile/one')]);
  await admin.delete(left.config);
  await gone(left.config);
  await first.kill();

  await admin.delete(late.config);
  await cluster.startOperator();
  await (await scenario('bystander')).enforce([configMap('bystander/one')]);
  await expectLeftBehind(late.config, objects);
});

describe('the flags', () => {
  const diff = (flags, ...configs) => nco(['diff', `--kubeconfig=${cluster.kubeconfig()}`, ...flags], ...configs);
  const linesAbout = (name, result) => actionLines(result).filter((line) => line.includes(` ConfigMap ${name}/`));

  /** Configs with three objects each, enforced by an operator that has since stopped. */
  async function enforced(prunes) {
    const operator = await cluster.startOperator();
    for (const [name, prune] of Object.entries(prunes))
      await (await scenario(name)).enforce(configMaps(name, 3), { prune });
    await operator.kill();
  }

  test('of the delay and the limit apply in `nco diff`, unless a config sets its own', async () => {
    await enforced({ unset: undefined, immediate: undefined, generous: undefined });
    const emptied = (name, prune) => namespaceConfig(name, { scenario: name }, [], { prune });
    const three = (pattern) => Array(3).fill(expect.stringMatching(pattern));

    const delayed = await diff([DEFAULTS[0]], emptied('unset'), emptied('immediate', { delaySeconds: 0 }));
    expect(linesAbout('unset', delayed)).toEqual(three(/prune later/));
    expect(linesAbout('immediate', delayed)).toEqual(three(/delete/));

    const limited = await diff(DEFAULTS, emptied('unset'), emptied('generous', { maxPending: 3 }));
    expect(linesAbout('unset', limited)).toEqual(three(/prune later.*more than 2/));
    expect(linesAbout('generous', limited)).toEqual(three(/prune later(?!.*more than)/));
  });

  test('`--keep-on-delete` applies in `nco diff`, unless a config sets its own', async () => {
    await enforced({ going: undefined, 'going-own': { keepOnDelete: false } });
    for (const name of ['going', 'going-own']) await admin.delete(namespaceConfig(name));
    expect(linesAbout('going', await diff([]))).toHaveLength(3);
    const keeping = await diff(['--keep-on-delete']);
    expect(linesAbout('going', keeping)).toEqual([]);
    expect(linesAbout('going-own', keeping)).toHaveLength(3);
  });

  test.concurrent.for([
    { flags: '--prune-max-pending=5', cause: '--prune-delay-seconds' },
    { flags: '--prune-max-pending=5 --prune-delay-seconds=0', cause: '--prune-delay-seconds' },
    { flags: '--prune-delay-seconds=1h', cause: 'whole number' },
  ])('$flags ends `nco run` and `nco diff` with code 2', async ({ flags, cause }, { task }) => {
    const operator = await cluster.startOperator({ args: flags.split(' '), wait: false }, task);
    await eventually(() => !operator.running);
    const refusal = { code: 2, stderr: expect.stringContaining(cause) };
    expect({ code: await operator.exited, stderr: operator.output }).toEqual(refusal);
    expect(await diff(flags.split(' '))).toMatchObject(refusal);
  });
});
