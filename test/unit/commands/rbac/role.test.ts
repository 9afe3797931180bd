import { PassThrough } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { commentOn, roleFor } from '../../../../src/commands/rbac/role.ts';
import { Catalog } from '../../../../src/commands/render/catalog.ts';
import { Report } from '../../../../src/manifests/report.ts';
import {
  binding,
  configMap,
  crd,
  manifest,
  namespaceConfig,
  objectConfig,
  role,
  template,
} from '../../../support/manifests.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const MANAGE = 'create,delete,get,list,patch,watch';
const CLAIMS = 'persistentvolumeclaims list';
const READ = 'get,list,watch';

/** The verbs by resource that these templates add to an empty config's. */
function needs(templates, spec = {}, crds = []) {
  const build = spec.source ? objectConfig : namespaceConfig;
  const stream = new PassThrough({ encoding: 'utf8' });
  const report = new Report(stream);
  const rightsOf = (config) =>
    roleFor([{ config, subject: () => 'config' }], new Catalog(crds), report).rules.flatMap(
      ({ resources, resourceNames, verbs }) =>
        resources.map((resource) => `${resource}${resourceNames ? `[${resourceNames}]` : ''} ${verbs}`),
    );
  const base = rightsOf(namespaceConfig('empty'));
  const rights = rightsOf(build('c', undefined, templates, spec)).filter((right) => !base.includes(right));
  return { rights: rights.sort(), failed: report.failed, said: stream.read() ?? '' };
}

describe('finds the kinds', () => {
  test.each([
    [
      'of a list in a loop',
      `{{- range .Users }}\n- apiVersion: v1\n  kind: Secret\n  metadata:\n    name: {{ . }}\n{{- end }}`,
      ['secrets'],
    ],
    [
      'of a List in JSON',
      '{"kind": "List", "items": [{"apiVersion": "v1", "kind": "Endpoints", "x": {{ toJson .Name }}}]}',
      ['endpoints'],
    ],
    [
      'in each branch',
      '{{ if .Name }}\napiVersion: v1\nkind: Service\n{{ else }}\napiVersion: networking.k8s.io/v1\nkind: Ingress\n{{ end }}',
      ['ingresses', 'services'],
    ],
    ['after an action on the same line', '{{ if eq .Name "}}" }}apiVersion: v1\nkind: Secret{{ end }}', ['secrets']],
    [
      'but not those of nested objects, strings, comments and definitions',
      `{{/* it's a lookup */}}{{ define "x" }}{{ if . }}\nkind: Pod\n{{ end }}{{ end }}\n# kind: Pod\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  labels:{{ toYaml .Labels | nindent 4 }}\n  ownerReferences:\n  - {apiVersion: v1, kind: Pod}\ndata:\n{{ include "lookup" .lookup | indent 2 }}\n  a: |\n    kind: Pod\n`,
      ['configmaps'],
    ],
  ])('%s', (_, text, resources) => {
    expect(needs([text])).toEqual({
      rights: resources.map((resource) => `${resource} ${MANAGE}`),
      failed: false,
      said: '',
    });
  });

  test('in Nunjucks', () => {
    const text = `{# it's #}{% macro m() %}\nkind: Pod\n{% endmacro %}\n{% for u in users %}\n---\napiVersion: v1\nkind: ConfigMap\ndata: {{ lookup('v1', 'Secret', name, u).data | toJson }}\n{% endfor %}`;
    expect(needs([text], { templateEngine: 'Nunjucks' }).rights).toEqual([`configmaps ${MANAGE}`, `secrets ${READ}`]);
  });
});

test.each([
  ['a computed kind', 'apiVersion: v1\nkind: {{ .Name }}'],
  ['a partly computed kind', `apiVersion: ${RBAC}\nkind: {{ if .Name }}Cluster{{ end }}Role`],
  ['a computed apiVersion', 'apiVersion: {{ .Name }}/v1\nkind: Thing'],
  ['a computed object', 'apiVersion: v1\nkind: Secret\n---\n{{ toYaml . }}'],
  ['a computed list item', '- apiVersion: v1\n  kind: Secret\n{{ list . | toYaml }}'],
  ['computed items', 'apiVersion: v1\nkind: List\nitems: {{ toJson .Users }}'],
  ['a computed lookup', '{{ $x := lookup "v1" .Name "" "" }}'],
])('cannot know %s', (_, text) => {
  expect(needs([text])).toMatchObject({
    failed: true,
    said: expect.stringMatching(/template 0, line \d: cannot know/),
  });
});

test.each([
  ['Go', '# {{ mustLookup "v1" "Secret" "a" "b" }}'],
  ['Nunjucks', '# {{ mustLookup("v1", "Secret", "a", "b") }}'],
  ['Go', '# {{ lookupAll "v1" "Secret" "a" "b=c" }}'],
  ['Nunjucks', '# {{ lookupAll("v1", "Secret", "a", "b=c") }}'],
])('in %s, %s needs what lookup does', (templateEngine, text) => {
  expect(needs([text], { templateEngine }).rights).toEqual([`secrets ${READ}`]);
});

describe.each([
  ['Go', '{{ define "a" }}{{ lookup "v1" KIND "a" "b" }}{{ end }}', '{{ template "a" . }}'],
  ['Nunjucks', '{% macro a() %}{{ lookup("v1", KIND, "a", "b") }}{% endmacro %}', '{{ a() }}'],
])('definitions in %s', (templateEngine, text, call) => {
  const specWith = (kind) => ({ templateEngine, definitions: text.replace('KIND', kind) });

  test('need the rights of their lookups', () => {
    expect(needs([], specWith('"Secret"'))).toEqual({ rights: [`secrets ${READ}`], failed: false, said: '' });
  });

  test('are named when a lookup is computed', () => {
    expect(needs([], specWith('("Secret")')).said).toContain('spec.definitions, line 1: cannot know');
  });

  test('that write a whole object are not passed over', () => {
    expect(needs([call], specWith('"Secret"')).said).toContain('a whole object, with its kind, is computed');
  });
});

test('bind and escalate are limited to the names that are spelt out', () => {
  const templates = [
    binding('a/x', 'view'),
    binding('x', 'edit'),
    binding('a/y', role('a/{{ .Name }}')),
    role('a/fixed'),
    role('{{ .Name }}'),
  ];
  expect(needs(templates).rights.filter((right) => /bind$|bind,|escalate/.test(right))).toEqual([
    `clusterroles create,delete,escalate,get,list,patch,watch`,
    'clusterroles[edit,view] bind',
    `roles bind,${MANAGE}`,
    'roles[fixed] escalate',
  ]);
});

test('the operator may look for data in what it could delete, and the role says why', () => {
  const [home, set] = [manifest('v1', 'Namespace', 'a'), manifest('apps/v1', 'StatefulSet', 'a/x')];
  expect(needs([home]).rights).toContain('* list');
  expect(needs([crd('example.com', 'Proxy')]).rights).toContain('* list');
  expect(needs([template(home, { mode: 'Patch' })]).rights).not.toContain('* list');
  expect(needs([set]).rights).toEqual([CLAIMS, `statefulsets ${MANAGE}`]);
  const file = (object) => ({ config: namespaceConfig('c', undefined, [object]), subject: () => 'config' });
  const comment = (object) => commentOn(roleFor([file(object)], new Catalog([]), new Report(new PassThrough())));
  expect([comment(home), comment(set)]).toEqual([expect.stringContaining('retained'), '']);
});

test('a Route may set and change its host', () => {
  const route = manifest('route.openshift.io/v1', 'Route', 'a/x', { spec: { host: 'x.example.com' } });
  expect(needs([route]).rights).toEqual([CLAIMS, `routes ${MANAGE}`, 'routes/custom-host create,update']);
});

test('Audit only reads and tries patches, and Orphan does not delete', () => {
  const audited = template(configMap('a/x'), { mode: 'Audit' });
  const orphaned = template(manifest('v1', 'Service', 'a/x'), { deletionPolicy: 'Orphan' });
  expect(needs([audited, orphaned]).rights).toEqual([
    'configmaps get,list,patch,watch',
    'services create,get,list,patch,watch',
  ]);
});

test('with a service account the operator only watches and impersonates', () => {
  const copy = configMap('a/x', { a: '{{ lookup "v1" "Secret" "a" "b" }}' });
  const { rights, said } = needs([copy], { serviceAccount: { namespace: 'ops', name: 'writer' } });
  expect(rights).toEqual([`configmaps ${READ}`, 'secrets list,watch', 'serviceaccounts[writer] impersonate']);
  expect(said).toContain('ops/writer needs its own rights');
});

test("a custom kind's resource comes from its CRD, and is otherwise a stated guess", () => {
  const templates = [manifest('example.com/v1', 'Proxy', 'a/x')];
  expect(needs(templates)).toMatchObject({
    rights: [CLAIMS, `proxies ${MANAGE}`],
    said: expect.stringContaining('guessed'),
  });
  expect(needs(templates, {}, [crd('example.com', 'Proxy')])).toMatchObject({
    rights: [CLAIMS, `proxys ${MANAGE}`],
    said: '',
  });
});

test('an ObjectConfig needs to watch its sources, unless its account does', () => {
  const source = { apiVersion: 'apps/v1', kind: 'Deployment' };
  expect(needs([], { source })).toEqual({ rights: ['deployments list,watch'], failed: false, said: '' });
  expect(needs([], { source, serviceAccount: { namespace: 'a', name: 'b' } })).toMatchObject({
    rights: ['serviceaccounts[b] impersonate'],
    said: expect.stringContaining('its own rights to list and watch deployments'),
  });
  expect(needs([], { source: { ...source, kind: 'Deploymnet' } })).toMatchObject({
    failed: true,
    said: expect.stringContaining('did you mean Deployment?'),
  });
});
