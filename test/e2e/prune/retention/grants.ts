import { expect, test } from 'vitest';
import { nco } from '../../../support/command.ts';
import { eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  role,
  secret,
  template,
  volumeClaim,
} from '../../../support/manifests.ts';
import { revocable } from './access.ts';
import { breakable, DELETE, ORPHAN, password, READ_PODS, RETAINED, tokenIn } from './kit.ts';

const bindingOfEach = (name, users) => `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: members, namespace: ${name}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
{{- range ${users} }}
- {kind: User, name: {{ quote . }}}
{{- end }}`;

/** Access whose reason lies in another object: a Namespace, a looked-up Group, or a second template. */
export function testGrants(kit) {
  const { admin, team, scenario, ready, reports, present, gone, holds, survive, annotate, retained, run } = kit;

  test('of any config ends in a retained Namespace, so no rotated value reaches it, and comes back with its team', async () => {
    const { select } = await team('vacated', [namespace('vacated', { tier: 'vacated' })]);
    const [copy, reader] = [secret('vacated/copy', { token: tokenIn('home') }), role('vacated/reader', READ_PODS)];
    const [own, guests] = [secret('vacated/own', { a: '1' }), binding('vacated/guests', 'view', 'ann')];
    const login = password(
      'vacated/login',
      { excludedPaths: ['.data.password'], ...DELETE },
      { token: tokenIn('home') },
    );
    const readBack = secret('vacated/read-back', { a: '{{ $_ := lookup "v1" "Secret" "vacated" "read-back" }}one' });
    const audited = await admin.create(role('vacated/audited', READ_PODS));
    const theirs = await admin.create(secret('vacated/theirs', { mine: 'precious' }));
    const filled = template(secret('vacated/theirs', { token: tokenIn('home') }), DELETE);
    const ownToken = '{{ (lookup "v1" "Secret" "vacated" "seeded").data.token | b64dec }}';
    const token = `{{ if lookup "v1" "Secret" "vacated" "seeded" }}${ownToken}{{ else }}${tokenIn('home')}{{ end }}`;
    const seeded = secret('vacated/seeded', { token });
    const templates = [breakable(copy), reader, own, login, readBack, filled, seeded];
    const config = await admin.apply(namespaceConfig('vacated', { tier: 'vacated' }, templates));
    await ready(config);
    const auditor = await admin.apply(
      namespaceConfig('vacated-audit', { tier: 'vacated' }, [
        template(role('vacated/audited', [{ ...READ_PODS[0], verbs: ['list'] }]), { mode: 'Audit' }),
      ]),
    );
    await team('vacated-guests', [guests]);
    const { data } = await admin.get(secret('vacated/login'));
    await admin.create(volumeClaim('vacated/data'));
    await annotate(namespace('vacated'), { break: 'yes' });
    const staying = await Promise.all([own, readBack].map((each) => present(each)));
    const preview = await run('diff', group('vacated', { team: 'another' }));
    expect(preview.stdout).toContain('vacated/guests');
    const offline = await nco(
      ['render'],
      config,
      namespace('vacated', { tier: 'vacated', [RETAINED]: 'true' }),
      secret('home/original', { token: 'some-token' }),
    );
    for (const name of ['Role vacated/reader', 'Secret vacated/copy'])
      expect(offline.stderr).toContain(`${name}: left out`);

    await select(false);
    await Promise.all([retained(namespace('vacated')), gone(copy), gone(reader), gone(guests)]);
    await holds(secret('vacated/login'), 'data', { password: data.password });
    await Promise.all([gone(seeded), holds(theirs, 'data', theirs.data)]);
    await survive(...staying, theirs);
    await kit.objectReports(auditor, audited, 'Drifted');
    expect((await run('explain group/vacated-guests')).stdout).toContain('in a retained Namespace: vacated');
    await annotate(namespace('vacated'), { break: null });
    await select(true);
    await Promise.all([present(copy), present(reader), present(guests), holds(secret('vacated/login'), 'data', data)]);
  });

  test.for(['made', 'adopted'])(
    "of a looked-up Group's members ends with it, and nobody can be added in their place: %s",
    async (how) => {
      const name = `disbanded-${how}`;
      const members = binding(`${name}/members`, 'edit', 'mallory');
      const lookedUp = await admin.create(group(name, {}, ['ann']));
      const { enforce } = await scenario(name);
      if (how === 'adopted') await admin.create(members);
      await enforce([bindingOfEach(name, `(lookup "user.openshift.io/v1" "Group" "" "${name}").users`)]);
      await holds(members, 'subjects.0.name', 'ann');
      await admin.delete(lookedUp);
      await holds(members, 'subjects', undefined);
      await admin.patch(members, { subjects: members.subjects });
      await holds(members, 'subjects', undefined);
    },
  );

  test("lasts for the delay on a vanished Group's last value, which outlasts a failure and makes no new object", async () => {
    const lookedUp = await admin.create(group('fading', {}, ['ann']));
    const { source, config, enforce, configure } = await scenario('fading');
    const members = `{{ $group := mustLookup "user.openshift.io/v1" "Group" "" "fading" }}${breakable(bindingOfEach('fading', '$group.users'))}`;
    const delay = { prune: { delaySeconds: 3600 } };
    await enforce([members], delay);
    await admin.delete(lookedUp);
    await eventually(async () => expect(JSON.stringify((await admin.get(config)).status)).toContain('last value'));
    await annotate(source, { break: 'yes' });
    await reports(config, 'RenderFailed');
    await annotate(source, { break: null });
    await ready(config);
    await reports(
      await configure([`${members}\n---\n${template(configMap('fading/new')).objectTemplate}`], delay),
      'RenderFailed',
    );
    expect(await admin.find(configMap('fading/new'))).toBeUndefined();
    await holds(binding('fading/members'), 'subjects.0.name', 'ann');
  });

  test("of someone else's binding stays when the lookup that was to fill it is misspelt", async () => {
    const { config, configure } = await scenario('misspelt');
    const theirs = await admin.create(binding('misspelt/members', 'edit', 'bob'));
    await configure([bindingOfEach('misspelt', '(lookup "user.openshift.io/v1" "Group" "" "absent").users')]);
    await kit.objectReports(config, theirs, 'LookupMissing');
    await holds(theirs, 'subjects', theirs.subjects);
  });

  test('a Secret with Delete stays when someone brings it back from a file', async () => {
    const { enforce, select } = await scenario('brought-back');
    await enforce([password('brought-back/db', { excludedPaths: ['.data'], ...DELETE })]);
    const { metadata, ...saved } = await admin.get(secret('brought-back/db'));
    await select(false);
    await gone(secret('brought-back/db'));
    const { name, namespace, labels, annotations } = metadata;
    await kit.released(await admin.create({ ...saved, metadata: { name, namespace, labels, annotations } }));
  });

  test('a Secret that reads its own value back keeps an edit', async () => {
    const { enforce } = await scenario('reading');
    const value = '{{ dig "data" "a" "MQ==" (lookup "v1" "Secret" "reading" "kept") | b64dec }}';
    await enforce([secret('reading/kept', { a: value, b: 'fixed' })]);
    const { data } = await admin.get(secret('reading/kept'));
    await admin.patch(secret('reading/kept'), { data: { a: btoa('mine'), b: btoa('edited') } });
    await holds(secret('reading/kept'), 'data', { a: btoa('mine'), b: data.b });
  });

  test.for([
    ['slash', '../x'],
    ['percent', '100%'],
  ])('ends when the name to look up cannot exist, for a %s', async ([name, target]) => {
    const { source, config, enforce } = await scenario(name);
    const editors = binding(`${name}/editors`, 'edit', 'ann');
    await annotate(source, { target: 'original' });
    await enforce([
      `{{ $_ := lookup "v1" "Secret" .Annotations.target "" }}{{ if lookup "v1" "Secret" "home" .Annotations.target }}\n${template(editors).objectTemplate}{{ end }}`,
    ]);
    await present(editors);
    await annotate(source, { target });
    await Promise.all([gone(editors), ready(config)]);
  });

  test.for([
    ['has never rendered it', 'never', false],
    ['has rendered it too', 'team', true],
  ])('that sources share is held by a failing template only if that %s', async ([, label, isHeld]) => {
    const name = `twin-${label}`;
    const access = binding(`home/${name}`, 'view', 'ann');
    const twin = breakable(`{{ if index .Labels "${label}" }}\n${template(access).objectTemplate}{{ end }}`);
    const sources = await Promise.all(['a', 'b'].map((each) => admin.apply(group(`${name}-${each}`, { team: name }))));
    const configure = (templates) => admin.apply(groupConfig(name, { team: name }, templates));
    const config = await configure([access, twin]);
    await eventually(async () => expect(await ready(config)).toMatchObject({ sources: 2 }));
    await eventually(async () => expect(JSON.stringify(await admin.get(access))).toContain('otherSources'));
    for (const source of sources) await annotate(source, { break: 'yes' });
    await eventually(async () => expect((await admin.get(config)).status.renderErrors).toHaveLength(2));
    const before = await admin.get(access);
    await configure([twin]);
    if (!isHeld) return gone(access);
    await kit.objectReports(config, access, 'PruneHeld');
    await survive(before);
  });

  test('of a subject that two patches declare stays while one fails and the other stops', async () => {
    const { source, config, enforce } = await scenario('doubled');
    const theirs = await admin.create(binding('doubled/theirs', 'view', 'bob'));
    const { roleRef: _, ...ann } = binding('doubled/theirs', 'view', 'ann');
    await enforce([revocable(ann), breakable(ann)].map((each) => template(each, { mode: 'Patch' })));
    await annotate(source, { break: 'yes' });
    await reports(config, 'RenderFailed');
    await annotate(source, { revoke: 'yes' });
    await kit.objectReports(config, theirs, 'PruneHeld');
    await holds(theirs, 'subjects.1.name', 'ann');
  });
}

/** Makes these changes while no operator runs. `restart` is given what to do in between. */
export async function checkChangesWhileDown(kit, restart) {
  const { admin, team, scenario, present, gone, orphaned, reports } = kit;
  const [removed, restored] = [binding('older/admins', 'admin', 'ann'), binding('restored/admins', 'admin', 'ann')];
  const unwritten = [binding('older-absent/other'), template(binding('older/audited'), { mode: 'Audit' })];
  const shared = configMap('home/spelt-out');
  const [ours, sibling] = [`# ours\n${template(shared).objectTemplate}`, configMap('home/{{ .Name }}')];
  const [older, backedUp, holder] = await Promise.all([
    scenario('older'),
    team('restored', [template(namespace('restored'), { adopt: false }), restored]),
    team('spelt-holder', [shared], { prune: { keepOnDelete: true } }),
  ]);
  const copy = secret('restored/copy', { token: tokenIn('home') });
  const [copier, left] = await Promise.all([
    team('restored-copier', [copy]),
    team('restored-left', [namespace('restored-left')]),
  ]);
  await admin.create(volumeClaim('restored-left/data'));
  await left.select(false);
  const home = await kit.retained(namespace('restored-left'));
  const forgetful = await team('forgetful', [manifest('v1', 'ServiceAccount', 'home/forgotten')]);
  const sharer = await team('spelt-sharer', [ours, sibling]);
  await older.configure([removed, ...unwritten]);
  await present(removed);
  await eventually(async () => expect(JSON.stringify(await admin.get(shared))).toContain('spelt-sharer'));

  await restart(async () => {
    await older.configure(unwritten);
    for (const object of [namespace('restored'), restored, copy, home])
      await admin.patch(object, { metadata: { managedFields: [{}] } });
    await admin.patch(forgetful.config, { status: null }, { subresource: 'status' });
    await admin.delete(forgetful.config);
    await admin.delete(holder.config);
    await sharer.configure([template(ours, ORPHAN), sibling]);
    await sharer.select(false);
  });
  await Promise.all([gone(removed), orphaned(shared), reports(backedUp.config, 'Reconciled')]);
  await gone(forgetful.config);
  expect(await admin.find(manifest('v1', 'ServiceAccount', 'home/forgotten'))).toBeUndefined();
  await copier.select(false);
  await Promise.all([gone(copy), kit.objectReports(left.config, home, 'Retained')]);
  await backedUp.select(false);
  await gone(restored);
}
