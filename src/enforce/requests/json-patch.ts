import { type Json, type JsonObject, type KubeObject, own, put } from '../../api/object.ts';
import type { PatchOperation } from '../../kube/client.ts';

// For the decisions, which may not import the client.
export type { PatchOperation };

/** The object as it would be after one of our own JSON patches, whose paths all exist. */
export function applyPatch(object: KubeObject, operations: readonly PatchOperation[]): KubeObject {
  return patchInPlace(structuredClone(object), operations);
}

export function patchInPlace(patched: KubeObject, operations: readonly PatchOperation[]): KubeObject {
  for (const operation of operations) {
    const steps = operation.path.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    const key = steps.pop() as string;
    const parent = steps.slice(1).reduce((place: Json, step) => own(place as JsonObject, step) as Json, patched) as
      | JsonObject
      | Json[];
    if (!Array.isArray(parent)) {
      if (operation.op === 'remove') delete parent[key];
      else put(parent, key, operation.value);
    } else if (operation.op === 'remove') parent.splice(Number(key), 1);
    else parent.splice(key === '-' ? parent.length : Number(key), operation.op === 'add' ? 0 : 1, operation.value);
  }
  return patched;
}
