import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { nco } from '../../support/command.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  crd,
  deployment,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  parseManifests,
  quota,
  readManifests,
  serviceAccount,
  template,
} from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { scenariosOn } from '../../support/scenario.ts';

// No controller writes a status here, so the tests do.
const cluster = await useCluster({ controllers: ['namespace'] });
const { admin, audit, present, gone, ready, reports, objectReports } = cluster;
const { scenario, holds, survive } = scenariosOn(cluster);
await admin.apply(crd('order.example.com', 'Database'));
const operator = await cluster.startOperator();

const database = (path: string, fields = {}) => manifest('order.example.com/v1', 'Database', path, fields);
const named = (name: string, object, fields = {}) => template(object, { name, ...fields });
const after = (dependsOn: string[], object, fields = {}) => template(object, { dependsOn, ...fields });
const run = (line: string, ...manifests) =>
  nco([...line.split(' '), '--kubeconfig', cluster.kubeconfig()], ...manifests);
const staysAbsent = (object) => consistently(async () => expect(await admin.find(object)).toBeUndefined(), 1000);
const UP = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };

async function setStatus(object, counts: object, reason = 'NewReplicaSetAvailable') {
  const { generation } = (await present(object)).metadata;
  const conditions = [
    { type: 'Available', status: 'True' },
    { type: 'Progressing', status: reason === 'ProgressDeadlineExceeded' ? 'False' : 'True', reason },
  ];
  const status = { observedGeneration: generation, readyReplicas: 0, availableReplicas: 0, ...counts, conditions };
  await admin.patch(object, { status }, { subresource: 'status' });
}

test.concurrent('a rejection leaves the config Ready, however long the chain that waits for it', async () => {
  const { enforce } = await scenario('rejected-chain');
  const last = configMap('rejected-chain/third');
  await enforce([
    named('first', '{{ reject "no cost centre" }}'),
    named('second', configMap('rejected-chain/second'), { dependsOn: ['first'] }),
    after(['second'], last),
  ]);
  await staysAbsent(last);
});

test.concurrent('a dependant waits for health once, and is then repaired and kept whatever that does', async () => {
  const { config, configure, staysAtRest } = await scenario('chain');
  const [web, access, note] = [deployment('chain/web'), binding('chain/team', 'view', 'ann'), configMap('chain/note')];
  const templates = (...subjects: string[]) => [
    after(['access'], note),
    named('access', binding('chain/team', 'view', ...subjects), { dependsOn: ['web'] }),
    named('web', web),
  ];
  await configure(templates('ann', 'bob'));
  const { message } = await objectReports(config, access, 'Waiting');
  expect(message).toMatch(/^waits for the template web: Deployment.apps\/chain\/web: not all of its pods/);
  await objectReports(config, note, 'Waiting');
  await reports(config, 'Progressing');
  const [explained, previewed] = await Promise.all([run('explain configmap/note -n chain'), run('diff')]);
  expect(explained.stdout).toMatch(/Waiting.*waits for the template access/s);
  expect(previewed.stdout).toContain('name: note');
  expect([await admin.find(access), await admin.find(note)]).toEqual([undefined, undefined]);

  await setStatus(web, UP);
  await ready(config);
  const made = [await admin.get(access), await admin.get(note)];
  await setStatus(web, {}, 'ProgressDeadlineExceeded');
  await Promise.all([survive(...made), staysAtRest()]);
  await admin.delete(note);
  await present(note);
  await configure(templates('ann'));
  await holds(access, 'subjects', access.subjects);
  await ready(config);
});

test.concurrent('with wait, Ready follows health, and a status that changes nothing costs no write', async () => {
  const { config, configure, writes } = await scenario('waits');
  const web = deployment('waits/web');
  await configure([web], { wait: true });
  await objectReports(config, web, 'NotReady');
  expect(await cluster.statusOf(config)).toMatchObject({ objects: 1, inSync: 0, failed: 0 });
  await setStatus(web, {}, 'ProgressDeadlineExceeded');
  expect((await reports(config, 'Unhealthy')).message).toContain('waits/web: it has exceeded its progress deadline');
  expect((await run('explain namespace/waits')).stdout).toMatch(/web .*Unhealthy/);
  await setStatus(web, UP);
  expect(await ready(config)).toMatchObject({ inSync: 1 });

  const since = audit.mark();
  await admin.patch(web, { status: { collisionCount: 1 } }, { subresource: 'status' });
  const ofConfig = { since, user: 'operator', name: 'waits' };
  await consistently(() => expect([...writes({ since }), ...audit.writes(ofConfig)]).toEqual([]));
  await configure([deployment('waits/web', {}, { image: 'web:2' })], { wait: true });
  expect((await objectReports(config, web, 'NotReady')).message).toContain('has not seen the latest change');
});

test.concurrent('a config that does not ask for health sends nothing when a status changes', async () => {
  const { enforce } = await scenario('deaf');
  const web = deployment('deaf/web');
  await enforce([web]);
  const since = audit.mark();
  await setStatus(web, {}, 'ProgressDeadlineExceeded');
  const isAboutIt = (request) => request.namespace === 'deaf' || request.name === 'deaf';
  await consistently(() => expect(audit.requests({ since, user: 'operator' }).filter(isAboutIt)).toEqual([]));
});

test.concurrent.for([
  ['Go', '{{ eq .status.phase "Up" }}'],
  ['Nunjucks', '{{ status.phase == "Up" }}\r\n'],
])('readyWhen in %s decides, also when it is added later', async ([templateEngine, readyWhen]) => {
  const home = templateEngine.toLowerCase();
  const { config, configure, enforce } = await scenario(home);
  const [db, note] = [database(`${home}/db`), configMap(`${home}/note`)];
  await enforce([db], { templateEngine });
  await configure([named('db', db, { readyWhen }), after(['db'], note)], { templateEngine, wait: true });
  expect((await objectReports(config, note, 'Waiting')).message).toContain('readyWhen');
  await admin.patch(db, {
    status: { phase: 'Down', conditions: [{ type: 'Stalled', status: 'True', message: 'full' }] },
  });
  expect((await objectReports(config, db, 'Unhealthy')).message).toBe('its condition Stalled is True: full');
  expect(await admin.find(note)).toBeUndefined();
  await admin.patch(db, { status: { phase: 'Up', conditions: null } });
  await ready(config);
  await admin.get(note);
});

test.concurrent('a dependency that renders nothing is met, and one that fails or is refused is not', async () => {
  const { config, configure } = await scenario('unmet');
  const [free, held, barred] = ['free', 'held', 'barred'].map((name) => configMap(`unmet/${name}`));
  await configure([
    named('none', '{{ if false }}{{ end }}'),
    named('broken', '{{ fail "no" }}'),
    named('refused', quota('unmet/bad', { nonsense: '1' })),
    after(['none'], free),
    after(['broken'], held),
    after(['none', 'refused'], barred),
  ]);
  await present(free);
  expect((await objectReports(config, held, 'Waiting')).message).toContain('broken: it fails for this source');
  expect((await objectReports(config, barred, 'Waiting')).message).toContain('refused: ResourceQuota/unmet/bad');
  expect((await reports(config, 'RenderFailed')).message).toContain('template 1 (broken), line 1');
  await Promise.all([staysAbsent(held), staysAbsent(barred)]);
});

test.concurrent("a patch waits too, and an Audit template waits for someone else's object", async () => {
  const { config, configure } = await scenario('theirs');
  const [db, target] = [database('theirs/db'), await admin.create(configMap('theirs/settings'))];
  const patch = configMap('theirs/settings', { db: 'yes' });
  await configure([named('db', db, { mode: 'Audit' }), after(['db'], patch, { mode: 'Patch' })]);
  await objectReports(config, target, 'Waiting');
  await admin.create({ ...db, status: { conditions: [{ type: 'Ready', status: 'False', reason: 'Starting' }] } });
  await eventually(async () => expect((await objectReports(config, target, 'Waiting')).message).toContain('Starting'));
  expect((await admin.get(target)).data).toBeUndefined();
  await admin.patch(db, { status: { conditions: [{ type: 'Ready', status: 'True' }] } });
  await holds(target, 'data.db', 'yes');
});

test.concurrent('waiting keeps no access alive', async () => {
  const { config, configure, enforce } = await scenario('ends');
  const [old, renamed] = [binding('ends/old', 'view', 'ann'), binding('ends/new', 'view', 'bob')];
  const existing = await admin.create(binding('ends/existing', 'view', 'ann', 'bob'));
  const narrowed = binding('ends/existing', 'view', 'bob');
  await enforce([old]);
  await configure([after(['web'], renamed), after(['web'], narrowed), named('web', deployment('ends/web'))]);
  await objectReports(config, renamed, 'Waiting');
  await gone(old);
  await holds(existing, 'subjects', narrowed.subjects);
});

test.concurrent("someone else's binding gets no new subject or role before its dependency", async () => {
  const { config, configure } = await scenario('early');
  const theirs = await Promise.all(
    ['a', 'b'].map((name) => admin.create(binding(`early/${name}`, 'view', 'ann', 'bob'))),
  );
  const ours = [binding('early/a', 'view', 'eve'), binding('early/b', 'admin', 'ann')];
  await configure([named('web', deployment('early/web')), ...ours.map((each) => after(['web'], each))]);
  for (const each of ours) await objectReports(config, each, 'Waiting');
  expect(await Promise.all(ours.map((each) => admin.get(each)))).toEqual(theirs);
});

test.concurrent('each of several patches on one object waits for its own dependencies, and only once', async () => {
  const { config, configure } = await scenario('twice');
  const [target, web] = [await admin.create(configMap('twice/settings')), deployment('twice/web')];
  const patch = (key: string, dependsOn: string[]) =>
    after(dependsOn, configMap('twice/settings', { [key]: 'yes' }), { mode: 'Patch' });
  const templates = [named('note', configMap('twice/note')), named('web', web), patch('early', ['note'])];
  await configure([...templates, patch('late', ['web'])]);
  await holds(target, 'data.early', 'yes');
  await objectReports(config, target, 'Waiting');
  await consistently(async () => expect((await admin.get(target)).data).toEqual({ early: 'yes' }), 1000);
  await setStatus(web, UP);
  await ready(config);
  await setStatus(web, {});
  await admin.patch(target, { data: { late: null } });
  await holds(target, 'data', { early: 'yes', late: 'yes' });
});

test.concurrent('pruning goes in reverse, and no finalizer holds access or what it depends on', async () => {
  const { config, enforce, select, writes } = await scenario('back');
  const [limit, access, db] = [
    quota('back/limit', { pods: '1' }),
    binding('back/team', 'view', 'ann'),
    database('back/db'),
  ];
  const [settings, helper] = [configMap('back/settings'), binding('back/helper', 'view', 'bob')];
  await enforce([
    named('limit', limit),
    after(['limit'], access),
    named('settings', settings),
    named('helper', helper),
    after(['settings', 'helper'], db),
  ]);
  for (const object of [access, db]) await admin.patch(object, { metadata: { finalizers: ['example.com/hold'] } });
  await select(false);
  await Promise.all([gone(limit), gone(helper), holds(access, 'subjects', undefined)]);
  expect((await objectReports(config, settings, 'PruneHeld')).message).toContain(
    'back/db depends on it, and goes first',
  );
  await survive(await admin.get(settings));
  await admin.patch(db, { metadata: { finalizers: null } });
  await gone(settings);
  const deleted = writes({ verb: 'delete' }).sort((a, b) => a.time - b.time);
  expect(deleted.map(({ name }) => name).filter((name) => /team|limit/.test(name ?? ''))).toEqual(['team', 'limit']);
});

test.concurrent("a namespace that is someone else's keeps a team out of no other", async () => {
  await admin.applyAll(namespace('duo-dev'), group('duo', { team: 'duo' }));
  const each = (make) => ['dev', 'prod'].map((stage) => template(make(`duo-${stage}`)).objectTemplate).join('---\n');
  await admin.apply(
    groupConfig('duo', { team: 'duo' }, [
      template(each(namespace), { adopt: false }),
      named(
        'quota',
        each((home) => quota(`${home}/limit`, { pods: '1' })),
      ),
      after(
        ['quota'],
        each((home) => binding(`${home}/team`, 'view', 'ann')),
      ),
    ]),
  );
  await present(binding('duo-prod/team'));
  expect(await admin.find(binding('duo-dev/team'))).toBeUndefined();
});

test.concurrent('the operator and nco render refuse a cycle, and a readyWhen that does not parse', async () => {
  const { config, configure } = await scenario('cycle');
  const note = configMap('cycle/note');
  const cycle = [named('a', note, { dependsOn: ['b'] }), named('b', '', { dependsOn: ['a'] })];
  const unparsed = [named('a', note, { readyWhen: '{{ if }}' })];
  const causes = ['these templates wait in a cycle: a -> b -> a', 'spec.templates[0].readyWhen, line 1: '];
  const configs = [cycle, unparsed].map((templates, i) => namespaceConfig(`c${i}`, undefined, templates));
  const rendered = await nco(['render'], namespace('cycle'), ...configs);
  expect(rendered.code).toBe(1);
  for (const [i, templates] of [cycle, unparsed].entries()) {
    await configure(templates);
    expect((await reports(config, 'InvalidConfig')).message).toContain(causes[i]);
    expect(rendered.stderr).toContain(causes[i]);
  }
  expect(await admin.find(note)).toBeUndefined();
});

test.concurrent("the guide's config lets a team in once the quota is enforced", async () => {
  const [config] = parseManifests(
    /```yaml\n(.*?)```/s.exec(readFileSync(repoPath('docs/guides/ordering.md'), 'utf8'))[1],
  );
  await admin.applyAll(namespace('guided', { access: 'team' }), config);
  await objectReports(config, binding('guided/team'), 'Waiting');
  await admin.patch(
    await present(quota('guided/team', {})),
    { status: { hard: { pods: '20' } } },
    { subresource: 'status' },
  );
  await ready(config);
  await admin.get(binding('guided/team'));
});

test.concurrent('a Pod that fits on no node fails when its time is up, with no further change', async () => {
  const { config, configure } = await scenario('crowded');
  await admin.create(serviceAccount('crowded/default'));
  const pod = manifest('v1', 'Pod', 'crowded/big', { spec: { containers: [{ name: 'big', image: 'big:1' }] } });
  await configure([template(pod, { mode: 'CreateOnly' })], { wait: true });
  const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }];
  await admin.patch(await present(pod), { status: { conditions } }, { subresource: 'status' });
  expect((await objectReports(config, pod, 'Unhealthy')).message).toBe('no node can take it');
});

test.concurrent('an object waits again after it was pruned, and in a namespace that is made anew', async () => {
  const source = await admin.create(group('anew', { team: 'anew' }));
  const [home, db, note] = [namespace('anew'), database('anew/db'), configMap('anew/note')];
  const templates = [named('db', db, { readyWhen: '{{ .status.up }}' }), after(['db'], note)];
  await admin.create(home);
  const config = await admin.apply(groupConfig('anew', { team: 'anew' }, templates));
  const waitsAndComes = async () => {
    await objectReports(config, note, 'Waiting');
    expect(await admin.find(note)).toBeUndefined();
    await admin.patch(await present(db), { status: { up: true } });
    await ready(config);
  };
  await waitsAndComes();
  await admin.patch(source, { metadata: { labels: { team: null } } });
  await Promise.all([gone(db), gone(note)]);
  await admin.patch(source, { metadata: { labels: { team: 'anew' } } });
  await waitsAndComes();
  await admin.delete(home);
  await gone(home);
  await admin.create(home);
  await waitsAndComes();
});

test.concurrent('the ready-made team config grants access after the quota and the limits', async () => {
  await admin.applyAll(
    group('crew', { type: 'devteam' }),
    ...readManifests(repoPath('templates/team-onboarding.yaml')),
  );
  const access = await present(binding('crew-build/team-admin'));
  const limits = [quota('crew-build/team-quota', {}), manifest('v1', 'LimitRange', 'crew-build/team-defaults')];
  for (const { metadata } of await Promise.all(limits.map((each) => admin.get(each))))
    expect(Number(metadata.resourceVersion)).toBeLessThan(Number(access.metadata.resourceVersion));
});

test.concurrent("another template's vanished lookup holds back no first write", async () => {
  const [late, original] = [configMap('vanished/late'), configMap('vanished/original')];
  const when = (condition: string, object) => `{{ if ${condition} }}\n${template(object).objectTemplate}{{ end }}`;
  const templates = [
    named('base', serviceAccount('vanished/base')),
    after(['base'], when('index .Labels "late"', late)),
    when('lookup "v1" "ConfigMap" "vanished" "original"', configMap('vanished/copy')),
  ];
  const config = namespaceConfig('vanished', { scenario: 'vanished' }, templates, { prune: { delaySeconds: 3600 } });
  await admin.applyAll(namespace('vanished', { scenario: 'vanished' }), original, config);
  await ready(config);
  await admin.delete(original);
  await eventually(async () => expect(JSON.stringify((await admin.get(config)).status)).toContain('vanished/original'));
  await admin.patch(namespace('vanished'), { metadata: { labels: { late: 'yes' } } });
  await present(late);
});

test('what is deleted while the operator is down comes back, and what waited still waits', async () => {
  const { config, configure, enforce } = await scenario('down');
  const [db, note, late] = [database('down/db'), configMap('down/note'), configMap('down/late')];
  const templates = [named('db', db), after(['db'], note)];
  await enforce(templates, { wait: true });
  await admin.patch(db, { status: { conditions: [{ type: 'Ready', status: 'False' }] } });
  await objectReports(config, db, 'NotReady');
  await configure([...templates, after(['db'], late)]);
  await objectReports(config, late, 'Waiting');
  await operator.stop();
  await admin.delete(note);
  await cluster.startOperator();
  await present(note);
  await staysAbsent(late);
});
