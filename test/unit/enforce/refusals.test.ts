import { expect, test } from 'vitest';
import { refusalOf } from '../../../src/enforce/refusals.ts';
import { redact, secretValues } from '../../../src/enforce/secrets.ts';
import { guardsFor } from '../../../src/select/scope.ts';

const scope = { allowSystemNamespaces: false, namespaces: [] };
const within = (namespace) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x', namespace } });

test.each([
  ['kube-system', /system namespace/],
  ['nco', /operator's own namespace/],
])('an object that was steered into %s is refused', (namespace, message) => {
  expect(refusalOf(within(namespace), true, scope)).toMatch(message);
  expect(refusalOf(within(namespace), false, scope)).toBeUndefined();
});

test.each([
  ['kube-system', {}, undefined, true],
  ['default', {}, 'shop', true],
  ['kubeflow', {}, undefined, false],
  ['kube-system', { allowSystemNamespaces: true }, undefined, false],
  ['namespace-configuration-operator', { allowSystemNamespaces: true }, undefined, true],
  ['nco', { operatorNamespace: 'nco' }, 'shop', true],
  ['nco', { operatorNamespace: 'nco' }, 'nco', false],
])('%s under %j, for a source in %s: guarded is %s', (namespace, settings, home, isGuarded) => {
  expect(guardsFor({ ...scope, ...settings }, home).isGuarded(namespace)).toBe(isGuarded);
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
