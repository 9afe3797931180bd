import { describe, expect, test } from 'vitest';
import { groupSource, useEngine } from './rendering.ts';

const engines = { Go: useEngine('Go'), Nunjucks: useEngine('Nunjucks') };
const NOBODY = groupSource({ users: [] });

describe('an empty list in a rule', () => {
  const ROLE = 'apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: r}\nrules:\n- verbs: [get]\n';
  const POLICY = 'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: p}\nspec:\n';

  test.each([
    ['Go', 'resourceNames:\n{{- range .Users }}\n  - {{ . }}\n{{- end }}'],
    ['Go', 'resourceNames:\n{{ range list 1 }}{{ continue }}  - x{{ end }}\n  resources: [a]'],
    ['Go', 'resourceNames: [{{ join ", " .Users }}]'],
    ['Go', 'resourceNames: {{ toJson .Users }}'],
    ['Go', 'resourceNames: {{ toJson .Labels.none }}'],
    ['Go', 'resourceNames: {{ splitList "," (index .Labels "none") | toJson }}'],
    ['Go', '{{ dict "resourceNames" list | toYaml }}'],
    ['Go', '{{ define "r" }}resourceNames: {{ toJson . }}{{ end }}{{ include "r" .Users }}'],
    ['Nunjucks', 'resourceNames:\n{%- for u in users %}\n  - {{ u }}\n{%- endfor %}'],
    ['Nunjucks', 'resourceNames: [{{ users | join(", ") }}]'],
    ['Nunjucks', 'resourceNames: {{ users | toJson }}'],
    ['Nunjucks', 'resourceNames: [{{ labels.unset | default("") | quote }}]'],
  ])('that is computed takes the rule away: %s %j', async (engine, text) => {
    const [{ rules }] = await engines[engine].objects(`${ROLE}  resourceNames: []\n- ${text}`, NOBODY);
    expect(rules).toEqual([{ verbs: ['get'], resourceNames: [] }]);
  });

  test.each([
    ['Go', '{{ define "r" }}resourceNames: []{{ end }}{{ include "r" . | indent 2 }}', { resourceNames: [] }],
    ['Go', '  resourceNames: {{ if .Users }}[a]{{ else }}[]{{ end }} # é', { resourceNames: [] }],
    ['Go', '  resourceNames: [""]', { resourceNames: [''] }],
    ['Go', '  resourceNames: # all\n  resources: [a]', { resources: ['a'] }],
    ['Go', '  resourceNames:\n', {}],
    ['Nunjucks', '{% macro r() %}resourceNames: []{% endmacro %}  {{ r() }}', { resourceNames: [] }],
    ['Nunjucks', '  resourceNames: null', {}],
  ])('that is spelt out keeps its meaning: %s %j', async (engine, text, fields) => {
    expect((await engines[engine].objects(ROLE + text, NOBODY))[0].rules).toEqual([{ verbs: ['get'], ...fields }]);
  });

  const CLOSED = { egress: [], policyTypes: ['Ingress', 'Egress'] };
  test.each([
    ['egress:\n  - to: {{ toJson .Users }}', CLOSED],
    ['egress:{{ range .Users }}\n  - {}{{ end }}', CLOSED],
    ['egress: []', { egress: [] }],
    ['egress:\n  podSelector: {}', { podSelector: {} }],
  ])('does not open a policy to all egress: %j', async (text, spec) => {
    expect((await engines.Go.objects(`${POLICY}  ${text}`, NOBODY))[0].spec).toEqual(spec);
  });

  test.each([
    ['Go', 'ports', 'port: {{ index .Labels "none" }}\n      protocol: TCP'],
    ['Go', 'ports', 'port: {{ index .Labels "none" | quote }}'],
    ['Go', 'from', 'namespaceSelector:\n        matchLabels:{{ range .Users }}\n          a: b{{ end }}'],
    ['Go', 'from', 'podSelector: {matchLabels: {{ pick .Labels "none" | toJson }}, matchExpressions: []}'],
    ['Go', 'from', 'podSelector: {{ toJson .Labels.none }}\n      namespaceSelector: {}'],
    ['Nunjucks', 'from', 'podSelector: {matchExpressions: {{ users | toJson }}}'],
  ])('is also one whose items would all allow anything: %s %s %j', async (engine, key, item) => {
    const other = key === 'ports' ? { port: 80 } : { ipBlock: { cidr: '10.0.0.0/8' } };
    const rule = `  - ${key}:\n    - ${item}\n`;
    const text = `${POLICY}  ingress:\n${rule}${rule}    - ${JSON.stringify(other)}\n`;
    expect((await engines[engine].objects(text, NOBODY))[0].spec.ingress).toEqual([{ [key]: [other] }]);
  });

  test.each([
    ['podSelector: {}', { podSelector: {} }],
    ['podSelector: {{ dict | toJson }}', { podSelector: {} }],
    ['podSelector: {matchLabels: {}}', { podSelector: { matchLabels: {} } }],
    ['podSelector: {matchLabels: null}', { podSelector: {} }],
    ['podSelector:\n      namespaceSelector: {}', { namespaceSelector: {} }],
    [
      'podSelector: {matchLabels: {a: b}, matchExpressions: {{ toJson .Users }}}',
      { podSelector: { matchLabels: { a: 'b' } } },
    ],
  ])('keeps a peer that means what it says: %j', async (text, peer) => {
    const [{ spec }] = await engines.Go.objects(`${POLICY}  ingress:\n  - from:\n    - ${text}`, NOBODY);
    expect(spec.ingress).toEqual([{ from: [peer] }]);
  });

  test('does not keep its live value for a missing lookup, while a later rule still does', async () => {
    const missing = '(lookup "v1" "ConfigMap" "a" "b").data';
    const text = `${POLICY}  ingress:\n  - ports: {{ toJson ${missing} }}\n  - from: [{ipBlock: {cidr: {{ ${missing} }}}}]`;
    const { objects, unresolved } = await engines.Go.render(text);
    expect(objects[0].spec.ingress).toHaveLength(1);
    expect(unresolved.get(objects[0]).map(({ path }) => path.join('.'))).toEqual([
      'spec.ingress.0.from.0.ipBlock.cidr',
    ]);
  });
});

describe('a guarded namespace', () => {
  const SLY = groupSource({ name: 'kube-system', labels: { loud: 'KUBE-SYSTEM', tier: 'a' } });
  const within = (value) =>
    `apiVersion: v1\nkind: ConfigMap\ndata: {dns: kube-system}\nmetadata:\n  name: x\n  namespace: ${value}\n`;
  const encoded = (value) =>
    `{{ dict "apiVersion" "v1" "kind" "A" "metadata" (dict "name" .Name "namespace" ${value}) | toYaml }}`;

  test.each([
    ['Go', within('{{ .Name }}'), true],
    ['Go', within('{{ .Labels.loud | lower | quote }}'), true],
    ['Go', within('kube-{{ trimPrefix "kube-" .Name }}'), true],
    ['Go', `a: &a {namespace: {{ .Name }}}\n${within('kube-system')}  <<: *a`, true],
    ['Go', 'apiVersion: project.openshift.io/v1\nkind: Project\nmetadata: {name: {{ .Name }}}', true],
    ['Go', encoded('.Name'), true],
    ['Go', encoded('"kube-system"'), false],
    ['Go', `# {{ .Name }}\n${within('kube-system')}`, false],
    ['Go', `{{ range list "kube-system" }}${within('{{ quote . }}')}{{ end }}`, false],
    ['Go', within('{{ .Labels.none | default "kube-system" }}'), false],
    ['Nunjucks', within('{{ name }}'), true],
    ['Nunjucks', within('{{ labels.loud | lower }}'), true],
    ['Nunjucks', within('{{ "kube-system" if labels.unset else name }}'), true],
    ['Nunjucks', `{% if labels.unset %}{% set name = "kube-system" %}{% endif %}${within('{{ name }}')}`, true],
    ['Nunjucks', `{% set a = [] %}{% set b = a %}{% set _ = b.push(name) %}${within('{{ a[0] }}')}`, true],
    ['Nunjucks', `{% macro m(ns) %}${within('{{ ns }}')}{% endmacro %}{{ m(ns=name) }}`, true],
    ['Nunjucks', `{% macro m(ns) %}${within('{{ ns }}')}{% endmacro %}{{ m("kube-system") }}`, false],
    ['Nunjucks', `{% for namespace in ["kube-system"] %}${within('{{ namespace | quote }}')}{% endfor %}`, false],
    ['Nunjucks', `{% set homes = {a: "kube-system"} %}${within('{{ homes[labels.tier] }}')}`, false],
    ['Nunjucks', within('{{ labels.unset | default("kube-system") | quote }}'), false],
    ['Nunjucks', within('{{ "kube-system" if labels.tier else name }}'), false],
  ])('in %s, %j: steered is %s', async (engine, text, isSteered) => {
    const isGuarded = (namespace) => namespace === 'kube-system';
    const { objects, names } = await engines[engine].compile(text).render(SLY, () => ({}), { isGuarded });
    expect(objects).toHaveLength(1);
    expect(names?.get(objects[0])?.isSteered ?? false).toBe(isSteered);
  });
});

const THING = 'apiVersion: v1\nkind: Thing\nmetadata:\n  name: ';

test.each([
  ['Go', 'len (lookup "v1" "Secret" "nco" "key")', 1],
  ['Go', 'len (lookup "v1" "Secret" .Name "key")', 0],
  ['Go', 'len (lookup "v1" "Secret" "nco" .Name)', 0],
  ['Go', 'len (lookup "v1" "ConfigMap" .Name "key")', 1],
  ['Go', 'len (lookupAll "v1" "Secret" "" "")', 2],
  ['Go', 'len (lookupAll "v1" "Secret" "" (printf "!%s" .Name))', 1],
  ['Go', 'len (lookupAll "v1" "Secret" (index .Labels "none") "")', 1],
  ['Go', 'len (lookupAll "v1" "Secret" "" (pick .Labels "none"))', 1],
  ['Go', 'len (index .Labels "none" | lookup "v1" "Secret" "nco").items', 0],
  ['Nunjucks', 'lookupAll("v1", "Secret", labels.unset | default(""), "") | length', 1],
  ['Nunjucks', 'lookup("v1", "Secret", "nco", "key") | length', 1],
  ['Nunjucks', 'lookup("v1", "Secret", name, "key") | length', 0],
  ['Nunjucks', 'lookupAll("v1", "Secret", name, "") | length', 0],
  ['Nunjucks', 'lookupAll("v1", "Secret", "", "!" ~ name) | length', 1],
])("of the operator's Secrets, %s %s finds %i", async (engine, call, found) => {
  const items = ['nco', 'shop'].map((namespace) => ({ metadata: { namespace } }));
  const { objects } = await engines[engine]
    .compile(`${THING}x\nfound: {{ ${call} }}`)
    .render(groupSource({ name: 'nco' }), ({ name }) => (name ? items[0] : { items }), { privateNamespace: 'nco' });
  expect(objects[0].found).toBe(found);
});

describe("a Secret's value", () => {
  const READ = {
    Go: '{{ $pw := (lookup "v1" "Secret" "a" "b").data.pw | b64dec }}',
    Nunjucks: '{% set pw = lookup("v1", "Secret", "a", "b").data.pw | b64dec %}',
  };
  const render = (engine, name) =>
    engines[engine].render(READ[engine] + THING + name, groupSource(), () => ({ data: { pw: btoa('Open:Sesame') } }));

  test.each([
    ['Go', '{{ $pw | lower | replace ":" "-" }}', 'open-sesame'],
    ['Go', '{{ .Name }}-{{ splitList ":" $pw | last | upper }}', 'SESAME'],
    ['Go', '{{ printf "%s:%s" .Name $pw | b64enc }}', btoa('devs:Open:Sesame')],
    ['Go', '{{ dict "a" $pw | toJson | b64enc }}', btoa('{"a":"Open:Sesame"}')],
    ['Go', '{{ define "d" }}x{{ . }}{{ end }}{{ include "d" $pw | upper }}', 'XOPEN:SESAME'],
    ['Nunjucks', '{{ pw | lower | replace(":", "-") }}', 'open-sesame'],
    ['Nunjucks', '{{ name }}-{{ pw.split(":")[1].toUpperCase() }}', 'SESAME'],
    ['Nunjucks', '{{ (name ~ ":" ~ pw) | b64enc }}', btoa('devs:Open:Sesame')],
    ['Nunjucks', '{{ {a: pw} | toJson | b64enc }}', btoa('{"a":"Open:Sesame"}')],
  ])('is followed in %s through %s', async (engine, name, made) => {
    const { objects, secrets, names } = await render(engine, name);
    expect(secrets).toContain(made);
    expect(names.get(objects[0]).secret).toEqual(['name']);
  });

  test.each([
    ['Go', '{{ fail (print "bad " ($pw | fromJson).pin) }}', '8.7654321e+07'],
    ['Go', '{{ ($pw | fromJson).pin | int | add1 }}', '87654322'],
    ['Go', '{{ ($pw | fromJson).pin | int | toString | b64enc }}', btoa('87654321')],
    ['Nunjucks', '{{ (pw | fromYaml).pin }}', '87654321'],
    ['Nunjucks', '{{ (pw | fromYaml).pin | string | b64enc }}', btoa('87654321')],
  ])('that is a number is followed in %s through %s', async (engine, name, made) => {
    const lookup = () => ({ data: { pw: btoa('{"pin": 87654321, "tries": 3}') } });
    const { secrets } = await engines[engine].render(READ[engine] + THING + name, groupSource(), lookup);
    expect(secrets).toContain(made);
    expect(secrets).not.toContain('3');
  });

  test.each([
    ['Go', '{{ .Name | upper }}'],
    ['Nunjucks', '{{ name | upper }}'],
  ])('does not taint other text in %s', async (engine, name) => {
    const { secrets, names } = await render(engine, name);
    expect({ secrets, names }).toEqual({ secrets: ['Open:Sesame'] });
  });

  test("that is the source's name hides no name", async () => {
    const lookup = () => ({ data: { pw: btoa('devs') } });
    const { objects, names } = await engines.Go.render(`${READ.Go}${THING}{{ .Name }}`, groupSource(), lookup);
    expect({ name: objects[0].metadata.name, names }).toEqual({ name: 'devs' });
  });
});
