import { describe, expect, test } from 'vitest';
import { annotated, outcome, run } from './run.ts';

const NAMESPACE = {
  kind: 'Namespace',
  object: {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: {
      labels: { tier: 'gold' },
      name: 'shop',
      creationTimestamp: '2024-03-05T07:08:09Z',
      ownerReferences: [{ apiVersion: 'v1', kind: 'K', name: 'o', uid: 'u', controller: false }],
    },
    spec: { finalizers: ['kubernetes'] },
    status: { phase: 'Active', conditions: [{ type: 'T', status: 'True' }] },
  },
};

const USER = {
  kind: 'User',
  object: { metadata: { name: 'Ann.Lee@example.com' }, fullName: 'Ann Lée', identities: ['ldap:ann'], groups: null },
};

describe('the dot', () => {
  test.each([
    ['{{ .Labels.x }} {{ .Annotations.x }} {{ .Labels.x.y }}', '<no value> <no value> <no value>'],
    ['[{{ index .Labels "x" }}{{ index .Annotations "x" | lower }}{{ .Namespace }}]', '[]'],
    ['{{ .Labels.x | default "d" }}', 'd'],
    ['{{ eq .Labels.x "" }} {{ eq (index .Labels "x") "" }}', 'false true'],
    ['{{ .Users }} {{ .Labels }} {{ .Annotations }} {{ len .Annotations }}', '[u1 u2] map[a:1 b:2] map[] 0'],
    ['{{ .ObjectMeta.Name }} {{ .UID }} {{ .Kind }} {{ .TypeMeta.APIVersion }}', 'team u-1 Group user.openshift.io/v1'],
    ['{{ .Generation }} {{ typeOf .Generation }} {{ typeOf .Labels }}', '0 int64 map[string]string'],
    ['{{ .CreationTimestamp }} {{ .CreationTimestamp.Unix }}', '2024-03-05 07:08:09 +0000 UTC 1709622489'],
    ['{{ "2006-01-02" | .CreationTimestamp.Format }} {{ .CreationTimestamp.Time.Year }}', '2024-03-05 2024'],
    ['{{ if .DeletionTimestamp }}going{{ else }}staying{{ end }}', 'staying'],
    ['{{ toJson .Annotations }} {{ toYaml .Finalizers }}', 'null null'],
    ['{{ (lookup "v1" "Secret" "a" "b").metadata.name }}{{ if lookup "v1" "Secret" "a" "b" }}!{{ end }}', '<no value>'],
  ])('of a Group: %s', (template, expected) => expect(outcome(template)).toBe(expected));

  test.each([
    ['{{ .Status.Phase }} {{ .Spec }} {{ printf "%+v" .Spec }}', 'Active {[kubernetes]} {Finalizers:[kubernetes]}'],
    ['{{ range .Status.Conditions }}{{ .Type }} {{ .LastTransitionTime.IsZero }}{{ end }}', 'T true'],
    ['{{ (index .OwnerReferences 0).Name }}', 'o'],
    [
      '{{ toJson . }}',
      '{"kind":"Namespace","apiVersion":"v1","metadata":{"name":"shop","creationTimestamp":"2024-03-05T07:08:09Z",' +
        '"labels":{"tier":"gold"},"ownerReferences":[{"apiVersion":"v1","kind":"K","name":"o","uid":"u",' +
        '"controller":false}]},"spec":{"finalizers":["kubernetes"]},"status":{"phase":"Active",' +
        '"conditions":[{"type":"T","status":"True","lastTransitionTime":null}]}}',
    ],
    ['{{ toYaml .Status }}', 'conditions:\n- lastTransitionTime: null\n  status: "True"\n  type: T\nphase: Active'],
  ])('of a Namespace: %s', (template, expected) => expect(outcome(template, { source: NAMESPACE })).toBe(expected));

  test('of a User counts bytes, and takes a null list for an empty one', () => {
    const template = '{{ .FullName }} {{ len .FullName }} {{ .Identities }} {{ .Groups }}{{ range .Groups }}!{{ end }}';
    expect(outcome(template, { source: USER })).toBe('Ann Lée 8 [ldap:ann] []');
  });
});

describe('keys that JavaScript objects inherit', () => {
  test.each(['__proto__', 'constructor', 'toString', 'valueOf', 'length'])('%s is an ordinary key', (key) => {
    const template = `{{ .Annotations.${key} }} {{ .Labels.${key} }} {{ (fromYaml "${key}: 1").${key} }}`;
    const source = annotated(JSON.parse(`{"${key}": "v"}`));
    expect(outcome(template, { source })).toBe('v <no value> 1');
    expect(outcome('{{ toJson .Annotations }} {{ toToml .Annotations }}', { source })).toBe(
      `{"${key}":"v"} ${key} = "v"\n`,
    );
  });

  test.each([
    '.constructor',
    '.Name.length',
    '.Users.items',
    '.CreationTimestamp.moment',
    '(semver "1").parsed',
    'valueOf',
  ])('%s reaches nothing', (expression) =>
    expect(outcome(`{{ ${expression} }}`).message).toMatch(/can't evaluate field|not defined/),
  );
});

describe('lookup', () => {
  const object = { metadata: { labels: { a: '1' } }, spec: { replicas: 1000000, ratio: 0.5, items: [{ n: 1 }] } };

  test('passes its arguments on, and keeps whole numbers whole', () => {
    const queries = [];
    const lookup = (query) => queries.push(query) && object;
    const template =
      '{{ with lookup "v1" "Kind" .Name "é" }}{{ .spec.replicas }} {{ eq .spec.replicas 1000000 }} {{ .spec.ratio }}{{ end }}';
    expect(outcome(template, { lookup })).toBe('1000000 true 0.5');
    expect(queries).toEqual([{ apiVersion: 'v1', kind: 'Kind', namespace: 'team', name: 'é', isSteered: true }]);
  });

  test('changes to its answer or to the source stay within the render', () => {
    const before = structuredClone(object);
    const template = `{{ $o := lookup "" "" "" "" }}{{ $_ := set $o.metadata.labels "b" "2" }}
      {{- $_ = unset (first $o.spec.items) "n" }}{{ $_ = set .Labels "c" "3" }}{{ $o.metadata }} {{ $o.spec.items }} {{ .Labels.c }}`;
    expect(outcome(template, { lookup: () => object })).toBe('map[labels:map[a:1 b:2]] [map[]] 3');
    expect(object).toEqual(before);
    expect(outcome('{{ .Labels }}')).toBe('map[a:1 b:2]');
  });

  test('a change to a nested map lasts, whichever of its neighbours are read before and after', () => {
    const lookup = () => ({ é: { n: 1 }, b: { n: 2 }, c: null });
    const change = (key) => `{{ $_ := set (index $o "${key}") "n" 0 }}`;
    const after = (steps) => outcome(`{{ $o := lookup "" "" "" "" }}${steps.join('')}{{ $o }}`, { lookup });
    for (const steps of [
      [change('é'), change('b')],
      [change('b'), change('é')],
      ['{{ $_ := $o.c }}', change('é'), change('b')],
    ])
      expect(after(steps)).toBe('map[b:map[n:0] c:<nil> é:map[n:0]]');
  });

  test('what it throws passes through include and tpl untouched', () => {
    const signal = Symbol('not cached');
    const lookup = () => {
      throw signal;
    };
    const template = '{{ define "a" }}{{ tpl `{{ lookup "" "" "" "" }}` . }}{{ end }}{{ include "a" . }}';
    return expect(Promise.resolve().then(() => run(template, { lookup }))).rejects.toBe(signal);
  });
});

test('a key that is not UTF-8 finds nothing', () => {
  const lookup = () => ({ data: { '\ufffd': 'found' } });
  const has = (key) => outcome(`{{ hasKey (lookup "v1" "ConfigMap" "n" "c").data "${key}" }}`, { lookup });
  expect([has('\\xff'), has('\\ufffd')]).toEqual(['false', 'true']);
});
