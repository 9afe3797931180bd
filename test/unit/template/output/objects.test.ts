import { describe, expect, test } from 'vitest';
import { MANAGED_LABEL, RECORD_ANNOTATION } from '../../../../src/api/markers.ts';
import { groupSource, HEAD, useEngine } from '../rendering.ts';

const { objects, failure, compile } = useEngine('Go');

const flow = (name) => `{apiVersion: v1, kind: Thing, metadata: {name: ${name}}}`;
const SECRET = HEAD.replace('Thing', 'Secret');

test.each([
  ['one object', flow('a'), ['a']],
  ['a list', `- ${flow('a')}\n- ${flow('b')}`, ['a', 'b']],
  ['documents', `---\n${flow('a')}\n---\n# none\n---\n- ${flow('b')}\n---\n`, ['a', 'b']],
  ['a List', `apiVersion: v1\nkind: List\nitems: [${flow('a')}, ${flow('b')}]`, ['a', 'b']],
  ['a List without items', 'apiVersion: v1\nkind: List\nitems:', []],
  ['a kind that only ends in List', 'apiVersion: x/v1\nkind: AllowList\nmetadata: {name: a}\nitems: [1]', ['a']],
  ['blanks', ' \n\t\n', []],
  ['comments', '# {{ .Name }}\n', []],
])('the output may be %s', async (_, text, names) => {
  expect((await objects(text)).map(({ metadata }) => metadata.name)).toEqual(names);
});

test('server-set metadata, our markers and null fields are dropped', async () => {
  const text = `${HEAD}  uid: u
  resourceVersion: "1"
  creationTimestamp: 2024-01-01T00:00:00Z
  managedFields: [{manager: m}]
  namespace: ""
  labels: {${MANAGED_LABEL}: "true", team: a}
  annotations: {${RECORD_ANNOTATION}: x}
spec: {gone: null, list: [{gone: ~, __proto__: kept}], empty: {}}`;
  expect(JSON.stringify(await objects(text))).toBe(
    '[{"apiVersion":"v1","kind":"Thing","metadata":{"name":"thing","labels":{"team":"a"}},"spec":{"list":[{"__proto__":"kept"}],"empty":{}}}]',
  );
});

test('stringData and <no value> are left as they are', async () => {
  const [secret] = await objects(`${SECRET}stringData:\n  a: {{ .Labels.missing }}`);
  expect(secret.stringData).toEqual({ a: '<no value>' });
});

test.each([
  ['just text', 1, 'expected an object, but found a string'],
  ['null', 1, 'expected an object, but found null'],
  ['{}', 1, 'apiVersion is missing'],
  [`- ${flow('a')}\n-\n`, 2, 'found null'],
  ['apiVersion: v1\nkind: Thing\nmetadata:\n  name: 123', 4, 'metadata.name must be a string, not a number; quote it'],
  [`${HEAD}  namespace: no`, 5, 'metadata.namespace must be a string, not a boolean; quote it'],
  [`${HEAD}  labels:\n    a/b: true`, 6, 'metadata.labels["a/b"] must be a string'],
  [`${HEAD}  labels: [a]`, 5, 'metadata.labels must be a map'],
  [`${HEAD}  annotations:\n    a:`, 6, 'metadata.annotations.a is null'],
  [`${HEAD}data:\n  a: x\n  b:`, 7, 'data.b is null'],
  [`${HEAD}spec:\n  hard:\n    pods:`, 7, 'spec.hard.pods is null'],
  [`${HEAD}spec:\n  podSelector:\n    matchLabels:\n      app:`, 8, 'matchLabels.app is null'],
  [`${HEAD}spec:\n  ingress:\n  -\n`, 7, 'spec.ingress[0] is a null list item'],
  [`${HEAD}{% if a %}`, 5, 'templateEngine'],
  [`${HEAD}spec: 9223372036854775807`, 5, 'too large'],
  [`${HEAD}{{- "\\n\\n" }}\nspec: a: b`, 6, 'not valid YAML'],
])('refuses %j', async (text, line, message) => {
  expect(await failure(text)).toEqual({ cause: 'output', line, message: expect.stringContaining(message) });
});

test("a Secret's wrongly typed value is not shown", async () => {
  expect((await failure(`${SECRET}stringData: {pin: 987654}`)).message).toBe(
    'stringData.pin must be a string, not a number; quote it',
  );
});

test('1,000 objects are the limit', async () => {
  const many = (count) => `{{ range until ${count} }}- ${flow('o{{ . }}')}\n{{ end }}`;
  expect(await objects(many(1000))).toHaveLength(1000);
  expect(await failure(many(1001))).toEqual({ cause: 'limit', message: expect.stringContaining('1,000 objects') });
});

test('a template that does not parse says so before any render', async () => {
  const template = compile('\n{{ if }}');
  expect(template.syntaxFailure).toMatchObject({ cause: 'syntax', line: 2 });
  expect(await template.render(groupSource(), () => ({}))).toEqual({ ok: false, failure: template.syntaxFailure });
});

describe('lookups', () => {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Owner', name: 'o', uid: 'o-1' }];
  const original = { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'original', uid: 't-1', ownerReferences } };
  const found = '(lookup "v1" "Thing" "" "original")';

  test("a copy loses the original's owners, and an owner that the template sets stays", async () => {
    const owned = `${HEAD}  ownerReferences: [{kind: Thing, uid: {{ ${found}.metadata.uid }}}]`;
    const [copy, child] = await objects(`{{ toYaml ${found} }}\n---\n${owned}`, groupSource(), () => original);
    expect(copy.metadata).toEqual({ name: 'original' });
    expect(child.metadata.ownerReferences).toEqual([{ kind: 'Thing', uid: 't-1' }]);
    expect(original.metadata.ownerReferences).toHaveLength(1);
  });

  test('each is awaited and asked once, also when it depends on another', async () => {
    const asked = [];
    const lookup = async ({ name }) => {
      asked.push(name);
      return { next: `${name}x` };
    };
    const text = `${HEAD}spec: {{ (lookup "v1" "Thing" "" ${found}.next).next }}-{{ ${found}.next }}`;
    expect((await objects(text, groupSource(), lookup))[0].spec).toBe('originalxx-originalx');
    expect(asked).toEqual(['original', 'originalx']);
  });

  test.each([
    ['rejects', () => Promise.reject(new Error('forbidden'))],
    [
      'throws',
      () => {
        throw new Error('forbidden');
      },
    ],
  ])('one that %s fails the render at its line', async (_, lookup) => {
    const expected = { cause: 'evaluation', line: 2, message: expect.stringContaining('forbidden') };
    expect(await failure(`\n{{ if ${found} }}{{ end }}`, groupSource(), lookup)).toEqual(expected);
  });

  test('endless new ones run into a limit', async () => {
    const text = '{{ range until 50000 }}{{ $_ := lookup "v1" "Thing" "" (toString .) }}{{ end }}';
    expect(await failure(text, groupSource(), async () => ({}))).toMatchObject({ cause: 'limit' });
  });
});

test.each([
  ['v1', []],
  ['rbac.authorization.k8s.io/v1', []],
  ['template.openshift.io/v1', ['labels', 'namespace']],
])('of the metadata at the top of a %s object, %j stays', async (apiVersion, kept) => {
  const [object] = await objects(`${HEAD.replace('v1', apiVersion)}labels: {a: b}\nnamespace: c\n`);
  expect(Object.keys(object)).toEqual(['apiVersion', 'kind', 'metadata', ...kept]);
});
