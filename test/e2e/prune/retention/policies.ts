import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  crd,
  group,
  groupConfig,
  manifest,
  namespace,
  quota,
  role,
  secret,
  template,
  volumeClaim,
  withMetadata,
} from '../../../support/manifests.ts';
import { MANAGED, RECORD } from '../../../support/scenario.ts';
import { DELETE, ORPHAN, password } from './kit.ts';

export function testOrphans(kit) {
  const { admin, team, ready, matches, objectReports, orphaned, retained, survive, finalize, run } = kit;

  test('holds if one edit sets it, changes the text, adds a template and narrows the selector', async () => {
    const notes = configMap('home/one-edit');
    await team('one-edit', [notes]);
    const before = await admin.get(notes);
    const edited = template(`# kept for good\n${template(notes).objectTemplate}`, ORPHAN);
    await admin.apply(groupConfig('one-edit', { team: 'none' }, [configMap('home/one-edit-new'), edited]));
    await orphaned(before);
    await survive(before);
  });

  test.for([
    ['default', {}, retained],
    ['delete', DELETE, orphaned],
  ])('saves its CRD, under the policy %s', async ([name, policy, ends]) => {
    const kind = crd(`${name}.example.com`, 'Ledger');
    const ledger = manifest(`${name}.example.com/v1`, 'Ledger', 'home/books');
    const { select } = await team(`ledger-${name}`, [template(kind, policy), template(ledger, ORPHAN)]);
    const before = await admin.get(ledger);
    await select(false);
    await Promise.all([orphaned(ledger), ends(kind)]);
    await survive(before);
  });

  test.for([
    ['orphan', ORPHAN, orphaned],
    ['default', {}, retained],
  ])('a password outlasts a recreate that is held up and then unwanted: %s', async ([name, policy, ends]) => {
    const typed = (type) => {
      const object = secret(`home/retyped-${name}`, { password: '{{ randAlphaNum 24 }}' }, { type });
      return template(object, { excludedPaths: ['.data'], recreate: true, ...policy });
    };
    const { config, configure, select } = await team(`retyped-${name}`, [typed('example.com/old')]);
    const db = secret(`home/retyped-${name}`);
    const { data } = await finalize(db);
    await configure([typed('example.com/new')]);
    await objectReports(config, db, 'DeletionPending');
    await select(false);
    await matches(config, { status: { sources: 0 } });
    await finalize(db, false);
    await ends(db);
    expect((await admin.get(db)).data).toEqual(data);
  });

  test('saves a Namespace under Delete, however often its Group comes and goes', async () => {
    const home = template(namespace('twice'), DELETE);
    const { config, configure, select } = await team('twice', [home, template(configMap('twice/notes'), ORPHAN)]);
    const objects = [await admin.get(namespace('twice')), await admin.get(configMap('twice/notes'))];
    await configure([home]);
    await orphaned(objects[1]);
    for (let flaps = 0; flaps < 2; flaps++) {
      await select(false);
      await matches(config, { status: { objects: 0 } });
      await kit.holds(objects[0], ['metadata', 'labels', 'nco.redhatcop.redhat.io/managed'], undefined);
      await select(true);
      await objectReports(config, objects[0], 'InSync');
    }
    await survive(...objects);
  });

  test('that a tenant forges saves no Namespace under Delete', async () => {
    const home = template(namespace('forged'), DELETE);
    const objects = ['sealed', 'unsealed'].map((name) => configMap(`forged/${name}`));
    const { configure, select } = await team('forged', [home, ...objects]);
    // The forgeries start from real records of the same names, so that nothing but the seal gives them away.
    const [sealed, { seal: _, ...unsealed }] = await Promise.all(
      objects.map(async (each) => JSON.parse((await admin.get(each)).metadata.annotations[RECORD])),
    );
    await configure([home]);
    await Promise.all(objects.map((each) => kit.gone(each)));

    const writer = role('forged/writer', [{ apiGroups: [''], resources: ['configmaps'], verbs: ['create'] }]);
    await admin.applyAll(writer, binding('forged/writer', writer, 'alice'));
    const alice = kit.client({ user: 'alice' });
    for (const [index, record] of [sealed, { ...unsealed, v: 1 }].entries()) {
      const annotations = { [RECORD]: JSON.stringify({ ...record, policy: 'Orphan' }) };
      const forgery = withMetadata(objects[index], { labels: { [MANAGED]: 'true' }, annotations });
      await eventually(() => alice.create(forgery, 'nco'));
    }
    await select(false);
    await kit.deleted(namespace('forged'));
  });

  test('saves its Namespace from an approval', async () => {
    const { config, select } = await team('saved', [namespace('saved'), template(volumeClaim('saved/data'), ORPHAN)]);
    const objects = [await admin.get(namespace('saved')), await admin.get(volumeClaim('saved/data'))];
    await select(false);
    await objectReports(config, objects[0], 'Retained');
    expect((await run('approve groupconfig/saved -y')).code).toBe(0);
    await orphaned(objects[0]);
    await survive(...objects);
  });

  test('with adopt: false is known again when its label is back', async () => {
    const { config, select } = await team('known', [
      password('home/known', { mode: 'CreateOnly', adopt: false, ...ORPHAN }),
    ]);
    const db = await admin.get(secret('home/known'));
    await select(false);
    await orphaned(db);
    await select(true);
    await objectReports(config, db, 'InSync');
    await ready(config);
    expect((await admin.get(db)).data).toEqual(db.data);
  });
}

export function testOthersObjects(kit) {
  const { admin, audit, team, ready, gone, present, objectReports, released, survive } = kit;

  test('a binding that CreateOnly met with another role is left, and one that it asked for goes', async () => {
    const theirs = await admin.create(binding('home/met', 'edit', 'bob'));
    const same = await admin.create(binding('home/met-same', 'view', 'ann'));
    const templates = ['met', 'met-same'].map((name) =>
      template(binding(`home/${name}`, 'view', 'ann'), { mode: 'CreateOnly' }),
    );
    const { select } = await team('met', templates);
    await select(false);
    await Promise.all([released(theirs), gone(same)]);
  });

  test('a binding that the operator made under CreateOnly goes, whatever a tenant has made of it', async () => {
    const admins = binding('home/reworked', 'view', 'ann');
    const { select } = await team('reworked', [template(admins, { mode: 'CreateOnly' })]);
    await admin.patch(admins, { subjects: binding('', 'view', 'ann', 'bob').subjects });
    await select(false);
    await gone(admins);
  });

  test("with adopt: false, nothing goes into someone else's Namespace", async () => {
    await admin.applyAll(namespace('taken'), group('taken', { team: 'taken' }));
    const inside = [binding('taken/admins', 'admin', 'ann'), quota('taken/pods', { pods: '0' })];
    const templates = [...inside, template(namespace('taken'), { adopt: false })];
    const config = await admin.apply(groupConfig('taken', { team: 'taken' }, templates));
    for (const object of [namespace('taken'), ...inside]) await objectReports(config, object, 'Conflict');
    expect(audit.writes({ user: 'operator', namespace: 'taken' })).toEqual([]);
  });

  test('with adopt: false, a second Group gets nothing in the Namespace that is retained for the first', async () => {
    const admins = binding('claimed/{{ .Name }}', 'admin', '{{ .Name }}');
    const { config, select } = await team('claimed', [template(namespace('claimed'), { adopt: false }), admins]);
    await admin.create(volumeClaim('claimed/data'));
    await select(false);
    await objectReports(config, namespace('claimed'), 'Retained');
    const second = await admin.create(group('claimed-too', { team: 'claimed' }));
    await objectReports(config, binding('claimed/claimed-too'), 'Conflict');
    expect(await admin.find(binding('claimed/claimed-too'))).toBeUndefined();
    await admin.delete(second);
    await select(true);
    await present(binding('claimed/claimed'));
  });

  test("the delay and the limit of a config that shares objects hold, though the holder's has none", async () => {
    const objects = [configMap('home/shared-a'), configMap('home/shared-b')];
    const { config, select } = await team('shared', objects);
    const sharing = (maxPending) =>
      admin.apply(groupConfig('shared-too', { team: 'shared' }, objects, { prune: { delaySeconds: 2, maxPending } }));
    await ready(await sharing(1));
    const before = await Promise.all(objects.map((each) => admin.get(each)));
    await select(false);
    await Promise.any([config, groupConfig('shared-too')].map((each) => kit.reports(each, 'PruneBlocked')));
    await survive(...before);
    await survive(...before);
    await sharing(2);
    await Promise.all(objects.map((each) => gone(each)));
  });
}
