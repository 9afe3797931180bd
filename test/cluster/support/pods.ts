import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { type Manifest, manifest } from '../../support/manifests.ts';
import { admin } from './connection.ts';
import { HOME, kubectl, OPERATOR_LABEL } from './installs.ts';

export const LEASE = manifest('coordination.k8s.io/v1', 'Lease', `${HOME}/b0b2f089.redhat.io`);

export function pods(): Promise<Manifest[]> {
  return admin.list('v1', 'Pod', { namespace: HOME, labelSelector: OPERATOR_LABEL });
}

export function containerOf(pod: Manifest) {
  return pod.status.containerStatuses?.[0];
}

/** Gets a page from one of the pod's named ports, through the API server. */
export async function page(pod: Manifest, port: 'probes' | 'metrics', path: string): Promise<string> {
  const { containerPort } = pod.spec.containers[0].ports.find(({ name }) => name === port);
  return admin.request('GET', `${await admin.pathOf(pod)}:${containerPort}/proxy${path}`);
}

export function exec(pod: Manifest, ...command: string[]): Promise<string> {
  return kubectl('exec', pod.metadata.name, '--', ...command);
}

export async function holder(): Promise<string> {
  return (await admin.get(LEASE)).spec.holderIdentity;
}

/** Waits until there are just this many pods, all are ready, and only the Lease's holder leads. Gives that one. */
export function leaderAmong(replicas: number): Promise<Manifest> {
  const check = async () => {
    const all = await pods();
    const states = all.map((pod) => (containerOf(pod)?.ready && !pod.metadata.deletionTimestamp ? 'ready' : 'not'));
    expect(states).toEqual(Array(replicas).fill('ready'));
    const metrics = await Promise.all(all.map((pod) => page(pod, 'metrics', '/metrics')));
    const leaders = all.filter((_, index) => /^nco_leader 1$/m.test(metrics[index]));
    expect(leaders.map(({ metadata }) => metadata.name)).toEqual([(await holder()).split('_')[0]]);
    return leaders[0];
  };
  return eventually(check, { timeout: 120_000, interval: 1000 });
}

/** Sends SIGKILL to the operator. The pod must share its process namespace, as nothing inside one can kill PID 1. */
export async function kill(pod: Manifest): Promise<void> {
  const findOperator = `
    const argsOf = (pid) => { try { return fs.readFileSync('/proc/' + pid + '/cmdline', 'utf8').split('\\0') } catch { return [] } };
    fs.readdirSync('/proc').filter((pid) => /^\\d+$/.test(pid) && argsOf(pid).includes('--leader-' + 'elect')).join(' ')`;
  const ids = (await exec(pod, 'node', '-p', findOperator)).trim();
  expect(ids).toMatch(/^\d+( \d+)*$/);
  // The container's end can cut the command off, so the pod's status has the last word.
  await exec(pod, 'sh', '-c', `kill -KILL ${ids}`).catch(() => {});
  await eventually(async () => {
    const { state, lastState } = containerOf(await admin.get(pod));
    expect((state.terminated ?? lastState.terminated)?.exitCode).toBe(137);
  });
}
