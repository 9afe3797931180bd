import { expect, test } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import {
  binding,
  configMap,
  namespace,
  namespaceConfig,
  quota,
  role,
  secret,
  template,
  volumeClaim,
} from '../../../support/manifests.ts';
import { breakable, DELETE, ORPHAN, READ_PODS, tokenIn } from './kit.ts';

/** Text that renders the object unless the source has the annotation `revoke`. */
export const revocable = (object) =>
  `{{ if not (index .Annotations "revoke") }}\n${template(object).objectTemplate}{{ end }}`;

export const expiring = (object) =>
  `{{ if index .Annotations "until" | before }}\n${template(object).objectTemplate}{{ end }}`;

export const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();

export function testAccess(kit) {
  const { admin, team, scenario, ready, reports, objectReports, present, gone, holds, survive } = kit;

  test('ends with an edit of its template though a second one audits it, but not with a switch to Audit', async () => {
    const [ended, switched] = [binding('home/audited', 'view', 'ann'), binding('home/switched', 'view', 'ann')];
    const grant = (isOn) => `{{ if ${isOn} }}\n${template(ended).objectTemplate}{{ end }}`;
    const audit = template(ended, { mode: 'Audit' });
    const { configure } = await team('audited-too', [grant(true), audit, switched, configMap('home/audited')]);
    const before = await admin.get(switched);
    const edited = template(`# only audited\n${template(switched).objectTemplate}`, { mode: 'Audit' });
    await configure([grant(false), audit, configMap('home/audited'), edited]);
    await gone(ended);
    await survive(before);
  });

  test('ends in a Role that a tenant made first, unless its rules were left to them', async () => {
    const { enforce, select } = await scenario('squatted');
    const [filled, left] = [
      await admin.create(role('squatted/filled', [])),
      await admin.create(role('squatted/left', [])),
    ];
    await enforce([
      role('squatted/filled', READ_PODS),
      template(role('squatted/left', READ_PODS), { mode: 'CreateOnly' }),
    ]);
    await holds(filled, 'rules', READ_PODS);
    await select(false);
    await gone(filled);
    await holds(left, 'metadata.labels', undefined);
    await survive(left);
  });
  const { annotate, finalize, retained } = kit;

  test("ends while a tenant keeps another of the source's objects from being repaired", async () => {
    const { source, config, enforce } = await scenario('frozen');
    const [settings, editors] = [configMap('frozen/settings', { a: '1' }), binding('frozen/editors', 'edit', 'ann')];
    await enforce([settings, revocable(editors)]);
    await admin.patch(settings, { metadata: { finalizers: ['example.com/hold'] }, immutable: true, data: { a: 'x' } });
    await objectReports(config, settings, 'DeletionPending');
    await annotate(source, { revoke: 'yes' });
    await gone(editors);
  });

  test.for([
    ['name', (name) => kit.admin.create(binding(`${name}/for-bob`, 'admin', 'ann')).then((made) => finalize(made))],
    ['quota', (name) => fillQuota(name)],
  ])('ends while a tenant blocks its successor with a %s', async ([how, block]) => {
    const name = `blocked-${how}`;
    const { source, enforce } = await scenario(name);
    await annotate(source, { owner: 'ann' });
    await enforce([binding(`${name}/for-{{ .Annotations.owner }}`, 'edit', '{{ .Annotations.owner }}')]);
    await block(name);
    await annotate(source, { owner: 'bob' });
    await gone(binding(`${name}/for-ann`));
  });

  async function fillQuota(name) {
    const limit = await admin.create(quota(`${name}/full`, { 'count/rolebindings.rbac.authorization.k8s.io': '1' }));
    await holds(limit, 'status.used', { 'count/rolebindings.rbac.authorization.k8s.io': '1' });
  }

  test('waits for the successor that a faulty edit brought, as other objects do', async () => {
    const { config, enforce, configure } = await scenario('misspelt');
    const old = [binding('misspelt/old'), configMap('misspelt/old')];
    await enforce(old);
    const before = await Promise.all(old.map((each) => admin.get(each)));
    await configure([binding('misspelt/new', { kind: 'Rol', metadata: { name: 'a' } }), configMap('misspelt/New')]);
    for (const object of old) await objectReports(config, object, 'PruneHeld');
    await survive(...before);
    await enforce([binding('misspelt/new'), configMap('misspelt/new')]);
    await Promise.all(old.map((each) => gone(each)));
  });

  test("ends while another template fails, which holds only that template's objects", async () => {
    const { source, config, enforce } = await scenario('failing');
    const held = [binding('failing/held'), configMap('failing/held')];
    const ended = [
      binding('failing/ended'),
      configMap('failing/ended'),
      secret('failing/ended', { a: tokenIn('home') }),
    ];
    await enforce([...held.map(breakable), ...ended.map(revocable)]);
    const before = await Promise.all(held.map((each) => admin.get(each)));
    await annotate(source, { break: 'yes' });
    await reports(config, 'RenderFailed');
    await annotate(source, { revoke: 'yes' });
    await Promise.all(ended.map((each) => gone(each)));
    await survive(...before);
  });

  test('ends when its template is removed while a tenant makes another fail', async () => {
    const { source, config, enforce, configure } = await scenario('removed');
    const computed = breakable(binding('{{ .Name }}/{{ .Name | lower }}-viewers'));
    await enforce([binding('removed/editors'), computed]);
    await annotate(source, { break: 'yes' });
    await reports(config, 'RenderFailed');
    await configure([computed]);
    await gone(binding('removed/editors'));
    await survive(await admin.get(binding('removed/removed-viewers')));
  });

  test('ends in a Namespace whose own template fails', async () => {
    const admins = binding('unsure/admins');
    const { source, config } = await team('unsure', [breakable(namespace('unsure')), revocable(admins)]);
    await annotate(source, { break: 'yes', revoke: 'yes' });
    await Promise.all([gone(admins), objectReports(config, namespace('unsure'), 'PruneHeld')]);
  });

  test('expires while a config that might render it fails, and waits only for one that shared it', async () => {
    const { source, config, enforce } = await scenario('rival');
    const [own, shared] = [binding('rival/own'), binding('rival/shared')];
    await annotate(source, { until: inSeconds(3600) });
    await enforce([own, shared].map(expiring));
    const configure = (name, object) => admin.apply(namespaceConfig(name, { scenario: 'rival' }, [breakable(object)]));
    const rival = await configure('rival-computed', binding('{{ .Name }}/{{ .Name | lower }}-viewers'));
    await Promise.all([ready(rival), ready(await configure('rival-sharing', shared))]);
    await annotate(source, { break: 'yes', until: inSeconds(2) });
    await reports(rival, 'RenderFailed');
    await Promise.all([gone(own), objectReports(config, shared, 'PruneHeld')]);
  });

  test('expires on time though its template has failed since', async () => {
    const { source, config, enforce } = await scenario('spoilt');
    const [editors, until] = [binding('spoilt/editors'), inSeconds(12)];
    await annotate(source, { until });
    await enforce([expiring(editors)]);
    await annotate(source, { until: 'never' });
    await objectReports(config, editors, 'PruneHeld');
    await gone(editors);
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(until));
  });

  test('a patched subject goes while another template fails', async () => {
    const { source, config, enforce } = await scenario('subject');
    const theirs = await admin.create(binding('subject/theirs', 'view', 'bob'));
    const patch = template(revocable(binding('subject/theirs', 'view', 'ann')), { mode: 'Patch' });
    await enforce([patch, breakable(binding('{{ .Name }}/{{ .Name | lower }}-viewers'))]);
    await annotate(source, { break: 'yes' });
    await reports(config, 'RenderFailed');
    await annotate(source, { revoke: 'yes' });
    await holds(theirs, 'subjects', theirs.subjects);
  });

  test('is emptied while a finalizer holds it, and again if a tenant fills it', async () => {
    const { enforce, config } = await scenario('held');
    const [editors, reader] = [binding('held/editors', 'edit', 'ann'), role('held/reader', READ_PODS)];
    const copy = secret('held/copy', { token: tokenIn('home') });
    const login = secret('held/login', { password: tokenIn('home') }, { type: 'kubernetes.io/basic-auth' });
    await enforce([editors, reader, copy, login]);
    const { data } = await admin.get(login);
    for (const object of [editors, reader, copy, login]) await finalize(object);
    await admin.patch(config, { spec: { labelSelector: { matchLabels: { scenario: 'none' } } } });
    const emptied = () =>
      eventually(async () => {
        expect((await admin.get(editors)).subjects).toBeUndefined();
        expect((await admin.get(reader)).rules ?? []).toEqual([]);
        expect((await admin.get(copy)).data).toBeUndefined();
        expect((await admin.get(login)).data).not.toEqual(data);
      });
    await emptied();
    await admin.patch(editors, { subjects: editors.subjects });
    await admin.patch(reader, { rules: READ_PODS });
    await emptied();
  });

  test('is emptied before a deleted config goes, also in a Namespace that is being deleted', async () => {
    const admins = binding('doomed/admins', 'admin', 'ann');
    const { config } = await team('doomed', [template(namespace('doomed'), DELETE), admins]);
    await finalize(admins);
    await admin.delete(namespace('doomed'));
    await admin.delete(config);
    await gone(config);
    expect((await admin.get(admins)).subjects).toBeUndefined();
  });

  test('a copy goes from a retained Namespace, whatever a tenant adds to it', async () => {
    const copy = secret('copies/copy', { token: tokenIn('home') });
    const { select } = await team('copies', [namespace('copies'), copy]);
    await admin.create(volumeClaim('copies/data'));
    await admin.patch(copy, { stringData: { mine: 'data' } });
    await select(false);
    await Promise.all([gone(copy), retained(namespace('copies'))]);
  });

  test('a copy under CreateOnly keeps only what a tenant added', async () => {
    const copy = secret('home/added-to', { token: tokenIn('home') });
    const { select } = await team('added-to', [template(copy, { mode: 'CreateOnly' })]);
    await admin.patch(copy, { stringData: { mine: 'data' } });
    await select(false);
    await holds(copy, 'data', { mine: btoa('data') });
  });

  test('an adopted Secret is released without what was copied into it, unless it is an Orphan', async () => {
    const { enforce, select } = await scenario('first');
    const [filled, same, orphan] = ['filled', 'same', 'orphan'].map((name) =>
      secret(`first/${name}`, { token: tokenIn('home') }),
    );
    const { token } = (await admin.get(secret('home/original'))).data;
    const before = [
      await admin.create(secret('first/filled', { mine: 'data' })),
      await admin.create(secret('first/same', { token: atob(token) })),
      await admin.create(secret('first/orphan')),
    ];
    await enforce([filled, same, template(orphan, ORPHAN)]);
    await holds(filled, 'data.token', token);
    await select(false);
    const after = await Promise.all(before.map((each) => kit.released(each)));
    expect(after.map(({ data }) => data)).toEqual([{ mine: btoa('data') }, { token }, { token }]);
  });

  test('ends though a tenant has taken the markers off, or has marked it as retained', async () => {
    const { enforce, select } = await scenario('marked');
    const [bare, marked] = [binding('marked/bare'), binding('marked/marked')];
    await enforce([bare, marked]);
    await present(bare);
    await admin.patch(bare, { metadata: { labels: null, annotations: null, managedFields: [{}] } });
    await admin.patch(marked, { metadata: { labels: { 'nco.redhatcop.redhat.io/retained': 'true' } } });
    await select(false);
    await Promise.all([gone(bare), gone(marked)]);
  });
}
