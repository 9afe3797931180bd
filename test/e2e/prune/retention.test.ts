import { describe, expect, test } from 'vitest';
import { APPROVAL_ANNOTATION, encodeApproval } from '../../../src/api/interventions.ts';
import { approvalToken } from '../../../src/controller/decide/prune/approval.ts';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import {
  binding,
  configMap,
  manifest,
  namespace,
  role,
  secret,
  template,
  volumeClaim,
} from '../../support/manifests.ts';
import { RECORD } from '../../support/scenario.ts';
import { expiring, inSeconds, testAccess } from './retention/access.ts';
import { testCommands } from './retention/commands.ts';
import { testNamespaces, testOtherKinds } from './retention/data.ts';
import { checkChangesWhileDown, testGrants } from './retention/grants.ts';
import { ORPHAN, password, retentionOn } from './retention/kit.ts';
import { checkAccessUnderEdits, testLingeringAccess } from './retention/lingering.ts';
import { testOrphans, testOthersObjects } from './retention/policies.ts';

const cluster = await useCluster();
const kit = retentionOn(cluster);
const { admin, team, scenario, ready, gone, objectReports, retained, orphaned, deleted, survive, annotate, run } = kit;
await admin.applyAll(namespace('home'), secret('home/original', { token: 'the-original-token' }));
const first = await cluster.startOperator({ env: { ALLOW_SYSTEM_NAMESPACES: 'true' } });

describe.concurrent('with default settings', () => {
  describe('a Namespace', () => testNamespaces(kit));
  describe('which objects hold data:', () => testOtherKinds(kit));
  describe('an Orphan', () => testOrphans(kit));
  describe("among others' objects,", () => testOthersObjects(kit));
  describe('access', () => testAccess(kit));
  describe('access', () => testLingeringAccess(kit));
  describe('access', () => testGrants(kit));
  describe('what is retained', () => testCommands(kit, first));
});

test('a restart forgets no policy, wait or expiry, and a narrower scope prunes nothing', async () => {
  const recordOn = async (object) => (await admin.get(object)).metadata.annotations[RECORD];
  const pause = async (name) => expect((await run(`pause cm/${name} -n home --for 1h`)).code).toBe(0);
  const resume = (config) => annotate(config, pausesOff(config));
  const pausesOff = ({ metadata }) =>
    Object.fromEntries(
      Object.keys(metadata.annotations).flatMap((key) => (key.includes('pause') ? [[key, null]] : [])),
    );
  const [notes, approved] = [configMap('home/set-in-pause'), configMap('home/approved')];
  const [system, editors] = [configMap('openshift-tools/settings'), binding('lapsed/editors')];

  const setInPause = async () => {
    const started = await team('set-in-pause', [notes]);
    await pause('set-in-pause');
    await ready(await started.configure([template(notes, ORPHAN)]));
    await objectReports(await started.configure([]), notes, 'Paused');
    return started;
  };
  const approvedEarlier = async () => {
    const started = await team('approved', [approved], { prune: { delaySeconds: 3600 } });
    await started.select(false);
    await objectReports(started.config, approved, 'PrunePending');
    await pause('approved');
    const [{ uid }, since] = [
      (await admin.get(approved)).metadata,
      /"unwantedSince":"(.*?)"/.exec(await recordOn(approved)),
    ];
    await annotate(started.config, { [APPROVAL_ANNOTATION]: encodeApproval([approvalToken(uid, since[1])]) });
    await started.select(true);
    await eventually(async () => expect(await recordOn(approved)).not.toContain('unwantedSince'));
    await started.select(false);
    return started;
  };
  const [paused, waiting, scoped, lapsed, kept] = await Promise.all([
    setInPause(),
    approvedEarlier(),
    scenario('openshift-tools'),
    scenario('lapsed'),
    team('kept', [namespace('kept'), password('kept/db')]),
  ]);
  await Promise.all([scoped.enforce([system]), kept.select(false)]);
  await annotate(lapsed.source, { until: inSeconds(8) });
  await lapsed.enforce([expiring(editors)]);
  const before = await Promise.all([notes, approved, system].map((each) => admin.get(each)));
  before.push(await retained(namespace('kept')), await retained(secret('kept/db')));

  await first.kill();
  await annotate(lapsed.source, { until: 'never' });
  for (const { config } of [paused, waiting]) await resume(await admin.get(config));
  await cluster.startOperator();
  await Promise.all([orphaned(notes), gone(editors), objectReports(waiting.config, approved, 'PrunePending')]);
  expect((await objectReports(scoped.config, system, 'PruneHeld')).message).toContain('ALLOW_SYSTEM_NAMESPACES');
  await survive(...before);
});

test('access ends after a restore without managedFields, or an edit beside older faults, and an Orphan stays', async () => {
  await first.kill();
  const running = await cluster.startOperator();
  await checkChangesWhileDown(kit, async (change) => {
    await running.kill();
    await change();
    await cluster.startOperator();
  });
});

test('access ends though a tenant wins every race to edit it', async ({ onTestFinished }) => {
  await first.kill();
  const proxy = await FaultProxy.start(cluster);
  onTestFinished(() => proxy.close());
  await cluster.startOperator({ server: proxy.server });
  await checkAccessUnderEdits(kit, proxy);
});

test('what cannot be listed or discovered counts as data', async () => {
  await first.kill();
  const { groups } = await admin.request('GET', '/apis');
  const apiGroups = ['', ...groups.map(({ name }) => name).filter((name) => name !== 'batch')];
  const rights = role('narrow', [{ apiGroups, resources: ['*'], verbs: ['*'] }]);
  await admin.applyAll(rights, binding('narrow', rights, 'alice'));
  const narrow = await cluster.startOperator({ user: 'alice' });
  const { config, select } = await team('blind', [namespace('blind')]);
  await select(false);
  expect((await objectReports(config, namespace('blind'), 'Retained')).message).toContain('cannot be listed');
  await narrow.kill();

  const service = { namespace: 'home', name: 'absent' };
  const spec = { group: 'down.example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, service };
  const api = await admin.create(manifest('apiregistration.k8s.io/v1', 'APIService', 'v1.down.example.com', { spec }));
  await eventually(async () => expect(JSON.stringify(await admin.request('GET', '/apis'))).toContain('down.example'));
  await cluster.startOperator();
  await eventually(async () =>
    expect((await objectReports(config, namespace('blind'), 'Retained')).message).toContain('down.example.com'),
  );
  await admin.delete(api);
});

test('a retained Namespace goes once it is empty, and with --delete-data all but an Orphan go', async () => {
  await first.kill();
  const plain = await cluster.startOperator();
  const templates = [namespace('flag'), namespace('flag-saved'), template(configMap('flag-saved/notes'), ORPHAN)];
  const [emptied, flagged] = await Promise.all([team('emptied', [namespace('emptied')]), team('flag', templates)]);
  await admin.applyAll(configMap('emptied/notes'), volumeClaim('flag/data'));
  await Promise.all([emptied.select(false), flagged.select(false)]);
  const [, , saved] = await Promise.all(['emptied', 'flag', 'flag-saved'].map((name) => retained(namespace(name))));
  await admin.delete(configMap('emptied/notes'));
  await deleted(namespace('emptied'));
  await plain.kill();

  await cluster.startOperator({ args: ['--delete-data'] });
  await Promise.all([deleted(namespace('flag')), orphaned(saved)]);
  await survive(saved);
});
