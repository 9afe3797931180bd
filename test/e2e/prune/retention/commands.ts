import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { binding, group, groupConfig, namespace, secret, volumeClaim } from '../../../support/manifests.ts';
import { password } from './kit.ts';

export function testCommands(kit, operator) {
  const { admin, team, ready, gone, present, matches, objectReports, eventsOf } = kit;
  const { retained, inUseAgain, deleted, survive, run } = kit;

  test('is counted, measured, announced once, explained, and approved one source at a time', async () => {
    const { config, configure } = await team('told', [namespace('{{ .Name }}')]);
    await admin.create(group('told-too', { team: 'told' }));
    const homes = [await present(namespace('told')), await present(namespace('told-too'))];
    await admin.applyAll(volumeClaim('told/data'), volumeClaim('told-too/data'));
    await configure([], { prune: { delaySeconds: 3600, maxPending: 1 } });
    await matches(config, { status: { retained: 2, pendingPrune: 0 } });
    await ready(config);
    expect(await operator.metric('nco_objects', { config: 'told', state: 'retained' })).toBe(2);
    await eventually(async () => expect(await eventsOf(config, 'Retained')).toHaveLength(2));
    const [explained, listed] = await Promise.all([run('explain namespace/told'), run('get groupconfig/told -A')]);
    expect(explained.stdout).toMatch(/Retained.*PersistentVolumeClaim data.*nco approve/s);
    expect(listed.stdout).toMatch(/Namespace +told +.*Retained/);

    const approval = await run('approve groupconfig/told --source told-too -y');
    expect(approval.stdout).toMatch(/told-too .*the PersistentVolumeClaim data\n.*approved the pruning of 1 object/);
    await deleted(homes[1]);
    await survive(homes[0]);
  });

  test('is not covered by an approval from before it was last rendered', async () => {
    const { config, select } = await team('stale', [password('home/stale')]);
    const db = await admin.get(secret('home/stale'));
    await select(false);
    await objectReports(config, db, 'Retained');
    expect((await run('approve groupconfig/stale -y')).code).toBe(0);
    await gone(db);
    await select(true);
    const second = await present(secret('home/stale'));
    await select(false);
    await retained(second);
    await select(true);
    await inUseAgain(second);
  });

  test('is previewed, with and without --delete-data', async () => {
    const templates = [namespace('seen'), binding('seen/admins')];
    await team('seen', templates);
    await admin.create(volumeClaim('seen/data'));
    const narrowed = groupConfig('seen', { team: 'none' }, templates);
    const [plain, deleting] = await Promise.all([run('diff', narrowed), run('diff --delete-data', narrowed)]);
    expect(plain.stdout).toMatch(/= retain Namespace seen .*the PersistentVolumeClaim data/);
    expect(plain.stdout).toContain('- delete RoleBinding seen/admins');
    expect(plain.stdout).not.toContain('- delete Namespace seen ');
    expect(deleting.stdout).toContain('- delete Namespace seen ');
    expect((await admin.get(namespace('seen'))).metadata.labels).not.toHaveProperty([
      'nco.redhatcop.redhat.io/retained',
    ]);
  });

  test('is listed as an orphan once its config is gone', async () => {
    const { config } = await team('left', [namespace('left'), password('left/db')]);
    await admin.delete(config);
    await gone(config);
    const { stdout } = await run('get --orphans -A');
    expect(stdout).toMatch(/Namespace +left +GroupConfig\/left/);
    expect(stdout).toMatch(/left +Secret +db +GroupConfig\/left/);
  });
}
