import { isObject, type Json, type JsonObject } from '../../api/object.ts';
import type { ApiError } from '../../kube/errors.ts';
import type { Path } from '../compare/paths.ts';
import { type Content, contentOf, type Live } from '../snapshot.ts';

// A replacement has its dry run while the old object still exists. What only the old one causes must not fail it.

const ALLOCATED = ['clusterIP', 'clusterIPs', 'nodePort', 'healthCheckNodePort'];

/** The server picks such a value anew for each object, so where a template names none, any is right. */
export function isAllocation(groupKind: string, path: Path): boolean {
  return groupKind === 'Service' && ALLOCATED.includes(String(path.at(-1)));
}

/** Without the ports and addresses that the old Service holds, and would give up. */
export function withoutAllocations(groupKind: string, content: Content, old: Live): Content {
  const held = contentOf(old).spec;
  if (groupKind !== 'Service' || !isObject(content.spec) || !isObject(held)) return content;
  const taken = new Set([...portsOf(held).map(({ nodePort }) => nodePort), held.healthCheckNodePort, held.clusterIP]);
  taken.delete('None');
  const free = (value: Json | undefined): Json | undefined => (taken.has(value) ? undefined : value);
  const { spec } = content;
  const clusterIP = free(spec.clusterIP ?? (Array.isArray(spec.clusterIPs) ? spec.clusterIPs[0] : undefined));
  const ports = spec.ports && portsOf(spec).map((port) => ({ ...port, nodePort: free(port.nodePort) }));
  const healthCheckNodePort = free(spec.healthCheckNodePort);
  return {
    ...content,
    spec: { ...spec, ports, healthCheckNodePort, clusterIP, clusterIPs: clusterIP && spec.clusterIPs },
  };
}

/**
 * The name and the quota are the last things that the server checks, after authorization, validation and admission.
 * A quota counts if it is full but not overdrawn, and the replacement takes no more of it than the old object frees.
 */
export function isCausedByOld({ status, message }: ApiError, plural: string, content: Content, old: Live): boolean {
  if (status.reason === 'AlreadyExists') return true;
  const [, used, limited] = /exceeded quota: .*, used: (\S+), limited: (\S+)/.exec(message) ?? [];
  if (!used || !limited) return false;
  const limits = new Map(amountsIn(limited));
  const isFreed = (name: string): boolean =>
    name === plural || name.startsWith('count/') || (name.startsWith('services.') && takesNoMorePorts(content, old));
  return amountsIn(used).every(([name, amount]) => isFreed(name) && amount <= (limits.get(name) ?? 0));
}

function amountsIn(text: string): [string, number][] {
  return text.split(',').map((part) => {
    const [name = '', amount = ''] = part.split('=');
    return [name, Number(amount.replace(/k$/, 'e3'))];
  });
}

function takesNoMorePorts({ spec }: Content, old: Live): boolean {
  const held = contentOf(old).spec;
  return isObject(spec) && isObject(held) && spec.type === held.type && portsOf(spec).length <= portsOf(held).length;
}

function portsOf({ ports }: JsonObject): JsonObject[] {
  return Array.isArray(ports) ? ports.filter(isObject) : [];
}
