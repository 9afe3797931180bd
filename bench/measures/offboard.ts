import { configMap, namespace, volumeClaim } from '../../test/support/manifests.ts';
import { cpuSeconds } from '../machine.ts';
import { isCreation, isWrite, type Request } from '../request-log.ts';
import type { Session } from '../session.ts';
import { inParallel } from '../wire.ts';
import { HOME_SUFFIX, objectCount, SELECTED_LABEL, tenantOf } from '../workloads.ts';
import { tally } from './objects.ts';

const RETAINED = 'nco.redhatcop.redhat.io/retained';
/** One team in this many has put something into its Namespace. */
const TEAMS_PER_USED = 5;

/** Each source gets a Namespace with objects in it. Then all sources are deselected at once. */
export async function offboard(session: Session): Promise<void> {
  const { admin } = session.plane;
  const homes = await onboard(session);
  const used = homes.filter((_, index) => index % TEAMS_PER_USED === 0);
  await inParallel(used.entries(), ([index, home]) =>
    admin.create(index % 2 === 0 ? volumeClaim(`${home}/data`) : configMap(`${home}/notes`)),
  );
  await session.settle();

  const allRequests = session.requests.follow();
  const [start, cpuBefore] = [Date.now(), cpuSeconds(session.pid)];
  const labelSelector = { matchLabels: { [SELECTED_LABEL]: 'no' } };
  const requests: Request[] = [];
  await Promise.all(
    session.subject.configs(session.workload).map((config) => admin.patch(config, { spec: { labelSelector } })),
  );
  const isOffboarding = (request: Request): boolean =>
    isWrite(request) && request.resource === 'namespaces' && request.code < 300;
  for (let done = 0; done < homes.length; ) {
    await session.pause(250);
    requests.push(...allRequests());
    done = new Set(requests.filter(isOffboarding).map(({ name }) => name)).size;
    session.progress.show(`offboard: ${done} of ${homes.length} Namespaces`);
  }
  await session.settle();
  requests.push(...allRequests());
  await checkOutcome(session, homes, new Set(used));

  const secondsTo = (last: Request | undefined): number => ((last?.time ?? start) - start) / 1000;
  const revokes = ({ verb, resource }: Request): boolean => verb === 'delete' && resource === 'rolebindings';
  session.record('revokeSeconds', secondsTo(requests.findLast(revokes)));
  session.record('offboardSeconds', secondsTo(requests.findLast(isOffboarding)));
  session.record('offboardCpuSeconds', cpuSeconds(session.pid) - cpuBefore);
  session.record('offboardRequests', requests.length / homes.length);
  session.progress.note(`requests: ${tally(requests)}`);
}

/** Gives the names of the Namespaces that the configs made. */
async function onboard(session: Session): Promise<string[]> {
  const { plane, subject, workload } = session;
  const total = objectCount(workload);
  const newRequests = session.requests.follow();
  await Promise.all(subject.configs(workload).map((config) => plane.admin.create(config)));
  const isInHome = ({ namespace: home, name }: Request): boolean => (home ?? name ?? '').endsWith(HOME_SUFFIX);
  for (let made = 0; made < total; ) {
    await session.pause(250);
    made += newRequests().filter(isCreation).filter(isInHome).length;
    session.progress.show(`${made} of ${total} objects`);
  }
  return Array.from({ length: workload.namespaces }, (_, index) => tenantOf(index).namespace + HOME_SUFFIX);
}

/** A figure counts only if exactly the used Namespaces stayed. With no controller manager, the others stay Terminating. */
async function checkOutcome({ plane }: Session, homes: readonly string[], used: ReadonlySet<string>): Promise<void> {
  await inParallel(homes.values(), async (home) => {
    const { labels = {}, deletionTimestamp } = (await plane.admin.get(namespace(home))).metadata;
    const found = deletionTimestamp
      ? 'deleted'
      : Object.hasOwn(labels as object, RETAINED)
        ? 'retained'
        : 'left as it was';
    const wanted = used.has(home) ? 'retained' : 'deleted';
    if (found !== wanted) throw new Error(`the Namespace ${home} was ${found}, and should have been ${wanted}`);
  });
}
