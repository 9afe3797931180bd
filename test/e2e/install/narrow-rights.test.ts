import { beforeAll, describe, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import type { UserName } from '../../support/control-plane.ts';
import { consistently, eventually } from '../../support/eventually.ts';
import {
  binding,
  configMap,
  group,
  groupConfig,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  role,
  serviceAccount,
  type TemplateInput,
} from '../../support/manifests.ts';
import { type Operator, startOperator } from '../../support/operator.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ controllers: [] });
const { admin, audit, ready, statusOf, reports, objectReports, present, gone } = cluster;
const { scenario } = scenariosOn(cluster);

const RBAC = 'rbac.authorization.k8s.io';
const MANAGE = ['get', 'list', 'watch', 'create', 'patch', 'delete'];
const rule = (apiGroup: string, resources: string[], verbs = MANAGE) => ({ apiGroups: [apiGroup], resources, verbs });
const CONFIGS = ['namespaceconfigs', 'groupconfigs', 'userconfigs', 'objectconfigs'];
const BASE_RULES = [
  rule('redhatcop.redhat.io', CONFIGS, ['get', 'list', 'watch', 'patch']),
  rule(
    'redhatcop.redhat.io',
    CONFIGS.map((plural) => `${plural}/status`),
    ['patch'],
  ),
  rule('', ['namespaces'], ['list', 'watch']),
  rule('apiextensions.k8s.io', ['customresourcedefinitions'], ['get']),
  rule('', ['events'], ['create']),
];

/** A ClusterRole, or a Role when the path has a namespace, and its binding. */
const grant = (user: UserName, path: string, ...rules: object[]) =>
  admin.applyAll(role(path, rules), binding(path, role(path), user));

const keep = async (name: string, ...templates: TemplateInput[]) => (await scenario(name)).configure(templates);

describe.concurrent('under a narrow role', () => {
  let operator: Operator;
  beforeAll(async () => {
    await grant('alice', 'narrow', ...BASE_RULES, rule('', ['configmaps']), rule(RBAC, ['roles', 'rolebindings']));
    operator = await startOperator(cluster, { user: 'alice' });
    return async () => {
      await operator.kill();
      for (const config of await admin.list('redhatcop.redhat.io/v1alpha1', 'NamespaceConfig')) {
        await admin.delete(await admin.patch(config, { metadata: { finalizers: null } }));
      }
    };
  });

  const ingress = manifest('networking.k8s.io/v1', 'Ingress', 'no-rights/web', {
    spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
  });
  test.for([
    { object: ingress, apiGroup: 'networking.k8s.io', resource: 'ingresses', missing: MANAGE },
    {
      object: networkPolicy('no-reading/deny'),
      apiGroup: 'networking.k8s.io',
      resource: 'networkpolicies',
      missing: ['list', 'watch'],
    },
    { object: serviceAccount('no-create/robot'), apiGroup: '', resource: 'serviceaccounts', missing: ['create'] },
    { object: manifest('v1', 'Secret', 'no-watch/key'), apiGroup: '', resource: 'secrets', missing: ['watch'] },
  ])(
    'without $missing on $resource, the rest arrives, the status names the rule, and granting it is enough',
    async ({ object, apiGroup, resource, missing }) => {
      const name = object.metadata.namespace ?? '';
      const held = MANAGE.filter((verb) => !missing.includes(verb));
      if (held.length > 0) await grant('alice', name, rule(apiGroup, [resource], held));
      const config = await keep(name, object, configMap(`${name}/other`));

      await present(configMap(`${name}/other`));
      const { message } = await reports(config, 'Forbidden');
      for (const part of [resource, apiGroup, new RegExp(missing.join('|'))]) expect(message).toMatch(part);

      await grant('alice', name, rule(apiGroup, [resource]));
      await ready(config);
      await admin.delete(object);
      await present(object);
    },
  );

  test('without delete, a config keeps its finalizer until it can prune', async () => {
    const object = manifest('v1', 'LimitRange', 'no-delete/limits');
    await grant('alice', 'no-delete', rule('', ['limitranges'], MANAGE.slice(0, -1)));
    const config = await keep('no-delete', object);
    await ready(config);
    await admin.delete(config);
    expect((await objectReports(config, object, 'Forbidden')).message).toMatch(/delete.*limitranges/);
    await grant('alice', 'no-delete', rule('', ['limitranges']));
    await gone(config);
    expect(await admin.find(object)).toBeUndefined();
  });

  const podReader = [rule('', ['pods'], ['get'])];
  test.for([
    { verb: 'bind', object: binding('may-not-bind/readers', 'pod-reader', 'carol'), resource: 'clusterroles' },
    { verb: 'escalate', object: role('may-not-escalate/readers', podReader), resource: 'roles' },
  ])('a missing $verb is explained once, however often the write is tried', async ({ verb, object, resource }) => {
    const name = `may-not-${verb}`;
    await admin.apply(role('pod-reader', podReader));
    const config = await keep(name, object);
    expect((await objectReports(config, object, 'Forbidden')).message).toMatch(new RegExp(`(?<!-)\\b${verb}\\b`));
    await eventually(() => audit.writes({ namespace: name, code: 403 }).length >= 3);
    const complaints = operator.logs.filter((entry) => entry.level !== 'info' && JSON.stringify(entry).includes(name));
    expect(complaints).toHaveLength(1);

    await grant('alice', name, rule(RBAC, [resource], [verb]));
    await ready(config);
    await admin.get(object);
  });
});

test.for<{ user: UserName; watched: string[] }>([
  { user: 'bob', watched: ['only'] },
  { user: 'carol', watched: ['first', 'second'] },
])('WATCH_NAMESPACE=$watched needs only Roles for the managed kinds', async ({ user, watched }) => {
  const [inside = '', outside, labels] = [watched[0], `not-${user}`, { scenario: user }];
  const config = namespaceConfig(user, labels, [configMap('{{ .Name }}/one', { a: '1' })]);
  await admin.applyAll(...[...watched, outside].map((name) => namespace(name, labels)), config);
  await grant(user, user, ...BASE_RULES);
  for (const name of watched) await grant(user, `${name}/manage`, rule('', ['configmaps']));
  const operator = await cluster.startOperator({ user, env: { WATCH_NAMESPACE: watched.join(',') } });

  expect(await ready(config)).toMatchObject({ sources: watched.length, inSync: watched.length });
  for (const name of watched) {
    await admin.delete(await admin.get(configMap(`${name}/one`)));
    await present(configMap(`${name}/one`));
  }
  expect(operator.errors).toEqual([]);

  const elsewhere = configMap(`${outside}/stray`);
  const straying = await admin.apply(namespaceConfig(`${user}-strays`, labels, [elsewhere]));
  await objectReports(straying, elsewhere, 'OutOfScope');
  await admin.apply(namespace(inside));
  await gone(configMap(`${inside}/one`));
  for (const doomed of [config, straying]) await admin.delete(doomed).then(() => gone(doomed));
  expect(await admin.list('v1', 'ConfigMap', { fieldSelector: 'metadata.name=one' })).toEqual([]);
  expect(audit.requests({ user, code: 403 })).toEqual([]);
});

test('narrowing WATCH_NAMESPACE prunes nothing of the sources that are now outside it', async () => {
  const labels = { scenario: 'narrowed' };
  const objects = [configMap('{{ .Name }}/own'), configMap('within/for-{{ .Name }}'), role('for-{{ .Name }}')];
  const config = namespaceConfig('narrowed', labels, objects);
  await admin.applyAll(namespace('within', labels), namespace('beyond', labels), config);
  const wide = await cluster.startOperator();
  expect(await ready(config)).toMatchObject({ inSync: 6 });
  await wide.kill();

  const since = audit.mark();
  await cluster.startOperator({ env: { WATCH_NAMESPACE: 'within' } });
  await eventually(async () => expect(await statusOf(config)).toMatchObject({ sources: 1, inSync: 3 }));
  await consistently(() => expect(audit.writes({ since, subresource: undefined })).toEqual([]));
});

test('a generated Namespace outside WATCH_NAMESPACE is not deleted, since what is in it cannot be seen', async () => {
  const generated = namespace('unseen-build');
  const config = groupConfig('unseen', { scenario: 'unseen' }, [namespace('{{ .Name }}-build')]);
  await admin.applyAll(group('unseen', { scenario: 'unseen' }), config);
  const wide = await cluster.startOperator();
  await present(generated);
  await wide.kill();

  await cluster.startOperator({ env: { WATCH_NAMESPACE: 'within' } });
  await admin.delete(group('unseen'));
  await eventually(async () =>
    expect((await objectReports(config, generated, 'PruneHeld')).message).toContain('WATCH_NAMESPACE'),
  );
  await admin.delete(config);
  await gone(config);
  expect((await admin.get(generated)).metadata.deletionTimestamp).toBeUndefined();
});
