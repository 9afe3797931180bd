import type { ControlPlane } from '../../../support/control-plane.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap, manifest, namespace } from '../../../support/manifests.ts';
import { startMutatingWebhook } from '../../../support/mutating-webhook.ts';

/** When the webhook acts, and what it does. A namespace's name ends in its hook. */
export const HOOKS = ['create', 'update', 'always'].flatMap((when) => [`${when}-mirror`, `${when}-inject`]);
export const HOOKED = { hooked: 'yes' };
const INJECTED = { name: 'injected', image: 'injected:1' };
const RESOURCES = ['configmaps', 'deployments', 'daemonsets', 'statefulsets', 'jobs', 'cronjobs', 'widgets', 'blobs'];

export const isHookable = (kind: string) => RESOURCES.includes(`${kind.toLowerCase()}s`);

function changes(value, path: string, action: string): object[] {
  if (action === 'mirror' && typeof value === 'string' && value.startsWith('app:'))
    return [{ op: 'replace', path, value: `mirror/${value}` }];
  if (typeof value !== 'object' || value === null || path === '/metadata') return [];
  if (action === 'inject' && path.endsWith('/template/spec/containers'))
    return value.some(({ name }) => name === INJECTED.name) ? [] : [{ op: 'add', path: `${path}/-`, value: INJECTED }];
  return Object.entries(value).flatMap(([key, inner]) => changes(inner, `${path}/${key}`, action));
}

function mutate(object) {
  const [when, action] = object.metadata.namespace.split('-').slice(-2);
  return when === (object.metadata.resourceVersion ? 'create' : 'update') ? [] : changes(object, '', action);
}

/** The object without the webhook's work, which the manual counts as in sync. */
export function unhooked(object) {
  return JSON.parse(JSON.stringify(object), (_key, value) => {
    if (Array.isArray(value)) return value.filter((item) => item.name !== INJECTED.name);
    return typeof value === 'string' ? value.replace(/^mirror\//, '') : value;
  });
}

/** Serves every namespace that has the label `HOOKED`. Gives the function that removes it. */
export async function startWebhook(plane: ControlPlane) {
  const { admin } = plane;
  const stop = await startMutatingWebhook(plane, { namespace: 'property', resources: RESOURCES, mutate });
  await admin.patch(manifest('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'property'), [
    { op: 'replace', path: '/webhooks/0/namespaceSelector', value: { matchLabels: HOOKED } },
  ]);
  await admin.create(namespace('always-mirror', HOOKED));
  const trial = ['/api/v1/namespaces/always-mirror/configmaps?dryRun=All', configMap('a', { a: 'app:1' })] as const;
  await eventually(async () => JSON.stringify(await admin.request('POST', ...trial)).includes('mirror/'));
  return stop;
}
