import { groupKind, isObject, type JsonObject, type KubeObject } from '../../api/object.ts';

/** The access that a copy of the object would spread. The namespace's own admins can have planted it. */
export function spreadBy(object: KubeObject, namespace: string): string | undefined {
  const { subjects, roleRef } = object;
  if (groupKind(object) === 'Secret') return 'will be readable in every namespace that gets the label';
  if (groupKind(object) !== 'RoleBinding.rbac.authorization.k8s.io' || !Array.isArray(subjects)) return undefined;
  const isLocal = ({ kind, name, namespace: home }: JsonObject): boolean =>
    kind === 'ServiceAccount'
      ? (home || namespace) === namespace
      : new RegExp(`^system:serviceaccounts?:${namespace}(:|$)`).test(String(name));
  const others = subjects.filter(isObject).filter((subject) => !isLocal(subject));
  const named = others.map(({ kind, namespace, name }) => `${kind} ${namespace ? `${namespace}/` : ''}${name}`);
  const role = isObject(roleRef) ? roleRef.name : '';
  return named.length > 0 ? `will grant ${role} in every namespace to ${named.join(', ')}` : undefined;
}
