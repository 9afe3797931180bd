import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import {
  binding,
  configMap,
  identity,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  role,
  secret,
  serviceAccount,
  template,
  user,
  userConfig,
} from '../../support/manifests.ts';
import { MANAGED, RECORD, scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready, statusOf, present, gone } = cluster;
const { scenario, holds } = scenariosOn(cluster);
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());

const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
const CROWD = { crowd: 'yes' };
await Promise.all(numbered('crowd', 100).map((name) => admin.create(namespace(name, CROWD))));
const sharedOperator = await cluster.startOperator({ server: proxy.server });

const counts = (config, expected) => eventually(async () => expect(await statusOf(config)).toMatchObject(expected));

describe.concurrent('an object whose annotations leave no room for the record', () => {
  const ANNOTATIONS_LIMIT = 256 * 1024;
  const paddingBeside = (annotations) =>
    'x'.repeat(ANNOTATIONS_LIMIT - 'padding'.length - Object.entries(annotations).flat().join('').length);

  test('is repaired, and pruned', async () => {
    const policy = networkPolicy('opened/deny', { policyTypes: ['Ingress'] });
    const { enforce, select } = await scenario('opened');
    await enforce([template(policy, { mode: 'Exact' })]);
    const annotations = { [RECORD]: null, padding: paddingBeside({}) };
    await admin.patch(policy, { metadata: { annotations }, spec: { ingress: [{}] } });
    await holds(policy, 'spec.ingress', undefined);
    await select(false);
    await gone(policy);
  });

  test('is pruned after its delay', async () => {
    const admins = binding('padded/admins', 'admin', 'ann');
    const { enforce, select } = await scenario('padded');
    await enforce([admins], { prune: { delaySeconds: 1 } });
    const { annotations } = (await admin.get(admins)).metadata;
    await admin.patch(admins, { metadata: { annotations: { padding: paddingBeside(annotations) } } });
    await select(false);
    await gone(admins);
  });
});

describe.concurrent('the number of requests', () => {
  test('stays small while objects are denied for good, and all follow once they are not', async () => {
    const admission = (kind, spec) => manifest('admissionregistration.k8s.io/v1', kind, 'no-roles', { spec });
    const resourceRules = [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources: ['roles'] }];
    const denial = admission('ValidatingAdmissionPolicyBinding', {
      policyName: 'no-roles',
      validationActions: ['Deny'],
    });
    await admin.applyAll(
      admission('ValidatingAdmissionPolicy', {
        matchConstraints: { resourceRules },
        validations: [{ expression: 'false', message: 'no Roles here', reason: 'Forbidden' }],
      }),
      denial,
    );
    await eventually(() => expect(admin.create(role(`default/${crypto.randomUUID()}`))).rejects.toThrow('no Roles'));

    const config = await admin.apply(namespaceConfig('denied', CROWD, [role('{{ .Name }}/a'), role('{{ .Name }}/b')]));
    await counts(config, { failed: 200 });
    const since = audit.mark();
    await consistently(() => expect(audit.requests({ since, resource: 'roles' }).length).toBeLessThan(100), 8_000);
    await admin.delete(denial);
    await counts(config, { inSync: 200 });
  });

  test('does not grow by a list of all Identities with each one that goes', async () => {
    await admin.create(namespace('people'));
    const identities = await Promise.all(
      numbered('person', 60).map(async (name) => admin.create(identity('sso', await admin.create(user(name))))),
    );
    const config = userConfig('people', undefined, [configMap('people/{{ .Name }}')], { providerName: 'sso' });
    await counts(await admin.apply(config), { inSync: 60 });

    const since = audit.mark();
    for (const each of identities.slice(0, 50)) await admin.delete(each);
    await eventually(async () => expect(await admin.list('v1', 'ConfigMap', { namespace: 'people' })).toHaveLength(10));
    const lists = audit.requests({ since, verb: 'list', resource: 'identities' });
    expect(lists.filter(({ uri }) => !/fieldSelector=|limit=1\b/.test(uri)).length).toBeLessThanOrEqual(10);
  });
});

describe("while one config's requests hang in each of 100 namespaces", () => {
  const looking = serviceAccount('{{ .Name }}/robot', {
    metadata: { annotations: { found: '{{ len (lookup "v1" "LimitRange" .Name "limits") }}' } },
  });

  test.for([
    { name: 'lookups', object: looking, requests: /^GET [^?]*\/namespaces\/crowd-\d+\/limitranges/ },
    { name: 'writes', object: secret('{{ .Name }}/key'), requests: /^(POST|PUT|PATCH) [^?]*\/crowd-\d+\/secrets/ },
  ])('another repairs, creates and prunes before any of those $name ends', async ({ name, object, requests }) => {
    const labels = { bystander: name };
    const settings = (home) => configMap(`${home}/settings`, { a: '1' });
    await admin.applyAll(namespace(`${name}-stays`, labels), namespace(`${name}-leaves`, labels));
    await ready(await admin.apply(namespaceConfig(`beside-${name}`, labels, [settings('{{ .Name }}')])));

    const hang = proxy.inject(requests, 'silence');
    const hanging = await admin.apply(namespaceConfig(`hanging-${name}`, CROWD, [object]));
    const expectNoneEnded = () => expect(proxy.unanswered(requests)).toBe(hang.hits.length);
    try {
      await eventually(() => hang.hits.length > 0);
      // Time for the hanging config to take every slot that it can.
      await consistently(expectNoneEnded);
      await admin.patch(settings(`${name}-stays`), { data: { a: '2' } });
      await holds(settings(`${name}-stays`), 'data.a', '1');
      await admin.create(namespace(`${name}-joins`, labels));
      await present(settings(`${name}-joins`));
      await admin.apply(namespace(`${name}-leaves`));
      await gone(settings(`${name}-leaves`));
      expectNoneEnded();
    } finally {
      hang.lift();
      proxy.cut(requests);
    }
    await counts(hanging, { inSync: 100 });
  });
});

describe('after a restart', () => {
  beforeAll(() => sharedOperator.kill());

  test("a tenant's huge objects with our label stop no repair, although their list exceeds the heap", async () => {
    const { configure } = await scenario('flooded');
    // The server escapes each of these characters as six, so the list is 144 MB.
    const filler = { data: { text: '<'.repeat(1_000_000) }, metadata: { labels: { [MANAGED]: 'true' } } };
    for (const name of numbered('flooded/huge', 24)) await admin.create(manifest('v1', 'ConfigMap', name, filler));
    const settings = configMap('flooded/settings', { a: '1' });
    await configure([settings]);

    const operator = await cluster.startOperator({ env: { NODE_OPTIONS: '--max-old-space-size=128' } });
    await present(settings);
    await admin.patch(settings, { data: { a: '2' } });
    await holds(settings, 'data.a', '1');
    expect(operator.running).toBe(true);
    expect(audit.writes({ namespace: 'flooded' }).filter(({ name }) => name?.startsWith('huge'))).toEqual([]);
  });
});
