import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { ControlPlane } from './control-plane.ts';
import { type Manifest, manifest } from './manifests.ts';

export interface WebhookOptions {
  readonly namespace: string;
  readonly resources: readonly string[];
  /** Gives a JSON patch. */
  mutate(object: Manifest): object[];
}

/** Serves and registers a mutating webhook for one namespace. Gives the function that removes it. */
export async function startMutatingWebhook(
  { admin, ca, tls }: ControlPlane,
  { namespace, resources, mutate }: WebhookOptions,
): Promise<() => Promise<void>> {
  const server = createServer(tls, async (incoming, response) => {
    const { request, ...review } = (await json(incoming)) as { request: { uid: string; object: Manifest } };
    const patch = Buffer.from(JSON.stringify(mutate(request.object))).toString('base64');
    const verdict = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response: verdict }));
  });
  // Closing an idle connection would race with the API server's next call, which it does not repeat.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const webhook = {
    name: `${namespace}.example.com`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
    clientConfig: { url, caBundle: Buffer.from(ca).toString('base64') },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ operations: ['CREATE', 'UPDATE'], apiGroups: ['*'], apiVersions: ['*'], resources }],
  };
  const registration = await admin.create(
    manifest('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', namespace, { webhooks: [webhook] }),
  );
  return async () => {
    await admin.delete(registration);
    server.close().closeAllConnections();
  };
}
