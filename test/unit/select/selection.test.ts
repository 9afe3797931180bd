import { expect, test } from 'vitest';
import { scopeFromEnvironment } from '../../../src/select/scope.ts';
import { compileSelection } from '../../../src/select/selection.ts';
import { compileSelector } from '../../../src/select/selector.ts';

const expression = (key, operator, values) => ({ matchExpressions: [{ key, operator, values }] });

test.each([
  [undefined, true],
  [{ matchLabels: { a: '1', empty: '' } }, true],
  [{ matchLabels: { a: '1', b: '' } }, false],
  [expression('a', 'In', ['1', '2']), true],
  [expression('a', 'NotIn', ['1']), false],
  [expression('b', 'NotIn', ['1']), true],
  [expression('empty', 'Exists'), true],
  [expression('constructor', 'Exists'), false],
  [expression('b', 'DoesNotExist'), true],
])('%j matches: %s', (selector, expected) => {
  expect(compileSelector('labelSelector', selector)({ a: '1', empty: '' })).toBe(expected);
});

test.each([
  [expression('a', 'in', ['1']), 'not an operator'],
  [expression('a', 'In', []), 'needs at least one value'],
  [expression('a', 'Exists', ['1']), 'takes no values'],
  [{ matchLabels: { 'a b': '1' } }, 'not a valid key'],
  [{ matchLabels: { a: 'x y' } }, 'not a valid label value'],
])('%j is invalid', (selector, message) => {
  expect(() => compileSelector('labelSelector', selector)).toThrow(message);
});

test('an annotation selector takes free text', () => {
  expect(compileSelector('annotationSelector', { matchLabels: { a: 'x y' } })({ a: 'x y' })).toBe(true);
});

test('system namespaces and those outside WATCH_NAMESPACE are not selected', () => {
  const names = ['default', 'defaults', 'kube-public', 'kubeflow', 'openshift', 'openshift-x'];
  const selected = (env) => {
    const selects = compileSelection({ kind: 'NamespaceConfig' }, scopeFromEnvironment(env));
    return names.filter((name) => selects({ metadata: { name } }, () => []));
  };
  expect(selected({})).toEqual(['defaults', 'kubeflow', 'openshift']);
  expect(selected({ ALLOW_SYSTEM_NAMESPACES: 'True' })).toEqual(names);
  expect(selected({ WATCH_NAMESPACE: 'kubeflow, default,' })).toEqual(['kubeflow']);
  expect(() => selected({ ALLOW_SYSTEM_NAMESPACES: 'sure' })).toThrow('must be true or false');
});
