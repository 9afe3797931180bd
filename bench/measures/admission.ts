import { configMap, manifest, serviceAccount } from '../../test/support/manifests.ts';
import { waitsOn } from '../../test/support/waits.ts';
import type { Session } from '../session.ts';
import { namespaceOf, tenantOf } from '../workloads.ts';
import { NEW_PREFIX, series } from './latency.ts';
import { rollout } from './rollout.ts';
import { PATIENCE_MS } from './tamper.ts';

const OTHER_REQUESTS = 1000;
const NEW_NAMESPACES = 100;

/** The usual rollout with `protect` on every template, and what its policy costs a request for another object. */
export async function protection(session: Session): Promise<void> {
  await session.start();
  await session.settle();
  // The first round only warms the server up.
  await timeOtherRequests(session);
  const before = await timeOtherRequests(session);
  await rollout(session);
  await awaitPolicies(session);
  session.record('otherRequestsSlowdown', (await timeOtherRequests(session)) / before);
}

/** From creating a namespace to the first Pod that it accepts. */
export async function gate(session: Session): Promise<void> {
  const { plane, subject, workload } = session;
  await session.start();
  await plane.admin.applyAll(...subject.configs(workload));
  await awaitPolicies(session);
  await session.settle();
  const count = Math.min(NEW_NAMESPACES, workload.namespaces);
  const tenants = Array.from({ length: count }, (_, index) => tenantOf(index, NEW_PREFIX));
  await series(session, tenants, async (tenant) => {
    const pod = manifest('v1', 'Pod', `${tenant.namespace}/web`, { spec: { containers: [{ name: 'a', image: 'a' }] } });
    const isAccepted = (): Promise<boolean> =>
      plane.admin.request('POST', `/api/v1/namespaces/${tenant.namespace}/pods?dryRun=All`, pod).then(
        () => true,
        () => false,
      );
    const start = performance.now();
    await plane.admin.create(namespaceOf(tenant));
    // No controller runs here, and a Pod needs its account.
    await plane.admin.create(serviceAccount(`${tenant.namespace}/default`));
    while (!(await isAccepted()) && performance.now() - start < PATIENCE_MS) await session.pause(5);
    session.record('gateOpensMs', performance.now() - start);
  });
}

async function awaitPolicies(session: Session): Promise<void> {
  const { plane, subject, workload } = session;
  const patience = { timeout: subject.capMinutes * 60_000 };
  for (const config of subject.configs(workload)) await waitsOn(plane.admin).ready(config, patience);
  const policies = await plane.admin.list('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy');
  session.record('admissionPolicies', policies.length);
}

/** The median time of an edit to an unprotected object of a protected kind. */
async function timeOtherRequests(session: Session): Promise<number> {
  const { admin } = session.plane;
  const path = await admin.pathOf(await admin.apply(configMap(`${tenantOf(0).namespace}/other`)));
  const times: number[] = [];
  while (times.length < OTHER_REQUESTS) {
    const start = performance.now();
    await admin.request('PATCH', `${path}?dryRun=All`, { data: { a: 'b' } }, 'application/merge-patch+json');
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[OTHER_REQUESTS / 2] ?? 0;
}
