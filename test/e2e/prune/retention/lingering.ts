import { expect, test } from 'vitest';
import { nco } from '../../../support/command.ts';
import { eventually } from '../../../support/eventually.ts';
import { binding, configMap, namespace, namespaceConfig, template, volumeClaim } from '../../../support/manifests.ts';
import { expiring, inSeconds, revocable } from './access.ts';
import { breakable, RETAINED } from './kit.ts';

const PATCH = { mode: 'Patch' };

const subjectsOf = (path, ...names) => {
  const { roleRef: _, ...rest } = binding(path, 'view', ...names);
  return rest;
};

/** Access that comes by way of another config, or that is only a part of its object. */
export function testLingeringAccess(kit) {
  const { admin, team, scenario, ready, reports, present, gone, survive, annotate, retained, run } = kit;
  const grantsTo = (object, ...names) =>
    eventually(async () => expect((await admin.get(object)).subjects?.map(({ name }) => name)).toEqual(names));

  test('that other configs grant for a Namespace ends while it is retained, and comes back with its team', async () => {
    const { select } = await team('chained', [namespace('chained', { tier: 'chained' })]);
    const [admins, failing] = [binding('chained/admins', 'admin', 'ann'), binding('chained/failing', 'edit', 'ann')];
    const theirs = await admin.create(binding('chained/theirs', 'view', 'bob'));
    const templates = [admins, breakable(failing), template(subjectsOf('chained/theirs', 'ann'), PATCH)];
    const settings = configMap('chained/settings');
    const config = await admin.apply(namespaceConfig('chained', { tier: 'chained' }, [...templates, settings]));
    await ready(config);
    await admin.create(volumeClaim('chained/data'));
    await annotate(namespace('chained'), { break: 'yes' });
    await reports(config, 'RenderFailed');

    await select(false);
    await Promise.all([gone(admins), gone(failing), grantsTo(theirs, 'bob')]);
    await annotate(namespace('chained'), { break: null });
    await admin.delete(settings);
    await present(settings);
    const home = await retained(namespace('chained'));
    const [explained, rendered] = await Promise.all([run('explain ns/chained'), nco(['render'], config, home)]);
    expect(explained.stdout).toContain('its bindings are not rendered');
    expect(rendered.stdout).toContain('kind: ConfigMap');
    expect(rendered.stdout).not.toContain('RoleBinding');
    expect(rendered.stderr).toContain('RoleBinding chained/admins: left out, as its source is a retained Namespace');

    await select(true);
    await Promise.all([present(admins), present(failing), grantsTo(theirs, 'bob', 'ann')]);
  });

  test('stays in a Namespace that someone has only labelled as retained', async () => {
    const { source, enforce } = await scenario('posing');
    const auditors = binding('posing/auditors', 'view', 'ann');
    await admin.patch(source, { metadata: { labels: { [RETAINED]: 'true' } } });
    await enforce([auditors]);
    await survive(await admin.get(auditors));
  });

  test.for([
    ['alone', () => []],
    ['beside-working', (subjects) => [template(subjects, PATCH)]],
    ['beside-failing', (subjects) => [template(breakable(subjects), PATCH)]],
  ])('of a patched subject expires though its template fails: %s', async ([how, others]) => {
    const name = `lapsing-${how}`;
    const { source, config, enforce } = await scenario(name);
    const theirs = await admin.create(binding(`${name}/theirs`, 'view', 'bob'));
    const lasting = others(subjectsOf(`${name}/theirs`, 'cy'));
    await annotate(source, { until: inSeconds(3600) });
    await enforce([template(expiring(subjectsOf(`${name}/theirs`, 'ann')), PATCH), ...lasting]);
    const until = inSeconds(8);
    await annotate(source, { until });
    await eventually(async () => expect(JSON.stringify(await admin.get(theirs))).toContain(until));
    await annotate(source, { until: 'never', break: 'yes' });
    await reports(config, 'RenderFailed');
    await grantsTo(theirs, 'bob', ...lasting.map(() => 'cy'));
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(until));
  });

  test.for([
    ['removed', []],
    ['revoked', []],
    ['removed', ['dee']],
  ])(
    'of a patched subject ends when it is %s, though another patch of that binding fails (%j work)',
    async ([how, working]) => {
      const name = `beside-${how}-${working.length}`;
      const { source, config, enforce, configure } = await scenario(name);
      const theirs = await admin.create(binding(`${name}/theirs`, 'view', 'bob'));
      const grant = (subject, wrap = (manifest) => manifest) =>
        template(wrap(subjectsOf(`${name}/theirs`, subject)), PATCH);
      const others = [grant('cy', breakable), ...working.map((subject) => grant(subject))];
      await enforce([grant('ann', revocable), ...others]);
      await annotate(source, { break: 'yes' });
      await reports(config, 'RenderFailed');

      await (how === 'removed' ? configure(others) : annotate(source, { revoke: 'yes' }));
      await grantsTo(theirs, 'bob', 'cy', ...working);
    },
  );

  test('of a patched subject ends when one edit removes its template and changes a failing one', async () => {
    const { source, config, enforce, configure } = await scenario('combined');
    const theirs = await admin.create(binding('combined/theirs', 'view', 'bob'));
    const failing = (...names) => template(breakable(subjectsOf('combined/theirs', ...names)), PATCH);
    await enforce([template(subjectsOf('combined/theirs', 'ann'), PATCH), failing('cy')]);
    await annotate(source, { break: 'yes' });
    await reports(config, 'RenderFailed');
    await configure([failing('cy', 'dee')]);
    await grantsTo(theirs, 'bob');
  });

  test('of a patched subject stays while an edit of its own template fails', async () => {
    const { source, config, enforce, configure } = await scenario('misedited');
    const theirs = await admin.create(binding('misedited/theirs', 'view', 'bob'));
    const [ann, cy] = ['ann', 'cy'].map((name) => subjectsOf('misedited/theirs', name));
    await annotate(source, { break: 'yes' });
    await enforce([template(ann, PATCH), template(cy, PATCH)]);
    await configure([
      template(breakable(ann), PATCH),
      template(subjectsOf('misedited/theirs', 'dee'), PATCH),
      configMap('misedited/added'),
    ]);
    await reports(config, 'RenderFailed');
    await grantsTo(theirs, 'bob', 'ann', 'dee');
  });
}

/** The operator must go through the proxy, where a tenant edits the binding just before each request about it. */
export async function checkAccessUnderEdits(kit, proxy) {
  const { admin, scenario, annotate, finalize, gone } = kit;
  const { enforce, configure } = await scenario('raced');
  const of = (name, role, ...names) => binding(`raced/${name}`, role, ...names);
  const patched = await admin.create(of('patched', 'view', 'bob'));
  const [pruned, held] = [of('pruned', 'edit', 'ann'), of('held', 'edit', 'ann')];
  const patch = template(subjectsOf('raced/patched', 'ann'), PATCH);
  await enforce([pruned, held, patch, of('left', 'edit', 'ann', 'bob'), of('lowered', 'admin', 'ann')]);
  await finalize(held);

  let edits = 0;
  const added = [];
  for (const name of ['pruned', 'held', 'left', 'lowered'])
    proxy.precede(new RegExp(`/raced/rolebindings/${name}\\b`), () => annotate(of(name), { edit: `${edits++}` }));
  proxy.precede(/\/raced\/rolebindings\/patched\b/, async () => {
    const { subjects } = await admin.get(patched);
    added.push(`guest-${added.length}`);
    await admin.patch(patched, { subjects: [...subjects, ...of('patched', 'view', added.at(-1)).subjects] });
  });
  await configure([of('left', 'edit', 'bob'), of('lowered', 'view', 'ann')]);

  const namesIn = async (name) => (await admin.get(of(name))).subjects?.map((subject) => subject.name);
  await gone(pruned);
  await eventually(async () => expect(await namesIn('held')).toBeUndefined());
  await eventually(async () => expect(await namesIn('left')).toEqual(['bob']));
  await eventually(async () => expect(await namesIn('patched')).toEqual(['bob', ...added]));
  await eventually(async () => {
    const { roleRef, subjects } = await admin.get(of('lowered'));
    expect(roleRef.name === 'admin' ? subjects : undefined).toBeUndefined();
  });
}
