import { expect, test } from 'vitest';
import { refusalOf } from '../../../src/enforce/refusals.ts';
import { redact, secretValues } from '../../../src/enforce/secrets.ts';

const scope = { allowSystemNamespaces: false, namespaces: [] };
const within = (namespace) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x', namespace } });

test.each([
  ['kube-system', 'namespace: kube-system', true],
  ['kube-system', '{{ range list "kube-system" "x" }}namespace: {{ . }}{{ end }}', true],
  ['kube-system', 'namespace: {{ .Name }}-system', false],
  ['kube-system', '# never kube-system\nnamespace: {{ .Name }}', false],
  ['kube-system', 'namespace: kube-system-{{ .Name }}', false],
  ['openshift-a', 'namespace: openshift-{{ .Name }}', false],
  ['kubeflow', 'namespace: {{ .Name }}', true],
  ['default', 'metadata: {name: x, namespace: "default"}', true],
  ['default', 'name: default\nnamespace: {{ .Name | default "x" }}\ndefault: {cpu: 1}', false],
  ['default', 'namespace: {{ .Name }}\nname: {{ .Labels.x | default "default" }}', false],
])('%s from %j: allowed is %s', (namespace, text, allowed) => {
  expect(refusalOf(within(namespace), text, scope) === undefined).toBe(allowed);
  expect(refusalOf(within(namespace), text, { ...scope, allowSystemNamespaces: true })).toBeUndefined();
});

test('a Secret value is masked in every spelling', () => {
  const secrets = secretValues({
    apiVersion: 'v1',
    kind: 'Secret',
    data: { a: btoa('first "line"\nsecond line') },
    stringData: { b: 'plain' },
  });
  const message = `${btoa('plain')} plain ${JSON.stringify('first "line"\nsecond line')} second line`;
  expect(redact(message, secrets)).toBe('<redacted> <redacted> "<redacted>" <redacted>');
});
