import { expect, test } from 'vitest';
import { admit } from '../../../src/controller/render/placement.ts';
import { configMap, role } from '../../support/manifests.ts';

const ANYWHERE = { allowSystemNamespaces: false, namespaces: [] };
const NAMESPACED = { namespaced: true };
const named = (name) => ({ ...configMap('home/x'), metadata: { namespace: 'home', name } });

test.each([
  ['an ordinary object', configMap('home/x'), NAMESPACED, {}, undefined],
  ['an object of a kind that is not known', configMap('x'), undefined, {}, undefined],
  ['a system namespace', configMap('kube-system/x'), NAMESPACED, {}, 'Refused'],
  [
    'a system namespace that is allowed',
    configMap('kube-system/x'),
    NAMESPACED,
    { allowSystemNamespaces: true },
    undefined,
  ],
  ['a missing value in a name', named('<no value>-x'), NAMESPACED, {}, 'Refused'],
  [
    'a kind that cannot be deleted',
    configMap('home/x'),
    { ...NAMESPACED, verbs: ['get', 'create', 'patch'] },
    {},
    'Refused',
  ],
  ['a missing namespace', configMap('x'), NAMESPACED, {}, 'RenderFailed'],
  ['a name that leaves its path', named('..'), NAMESPACED, {}, 'Invalid'],
  ['a name with a slash', named('a/b'), NAMESPACED, {}, 'Invalid'],
  ['a namespace outside WATCH_NAMESPACE', configMap('home/x'), NAMESPACED, { namespaces: ['other'] }, 'OutOfScope'],
])('%s', (_, object, served, scope, reason) => {
  expect(
    admit(object, served, object.metadata.namespace === 'kube-system' && !scope.allowSystemNamespaces, {
      ...ANYWHERE,
      ...scope,
    }).refusal?.reason,
  ).toBe(reason);
});

test.each([
  [configMap('home/x'), NAMESPACED, undefined],
  [configMap('other/x'), NAMESPACED, 'Refused'],
  [role('home/x'), { namespaced: false }, 'Refused'],
])("confined to its source's namespace: case %#", (object, served, reason) => {
  expect(admit(object, served, false, ANYWHERE, 'home').refusal?.reason).toBe(reason);
});

test('a cluster-scoped object loses the namespace that its template gave it', () => {
  const object = { ...role('x'), metadata: { name: 'x', namespace: 'kube-system' } };
  expect(admit(object, { namespaced: false }, true, ANYWHERE)).toEqual({ object: role('x') });
});
