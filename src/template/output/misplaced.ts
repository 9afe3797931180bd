import type { KubeObject } from '../../api/object.ts';

const METADATA_FIELDS = ['labels', 'annotations', 'name', 'namespace'] as const;
/** No kind in these groups has such a field at its top. A custom kind may. */
const BUILT_IN = /^((apps|autoscaling|batch|policy|(networking|rbac\.authorization)\.k8s\.io)\/)?v\d\w*$/;

export interface Tidied {
  readonly objects: readonly KubeObject[];
  readonly warnings?: readonly string[];
}

/** Drops metadata that is indented too little. A plain create ignores it, but server-side apply refuses the object. */
export function withoutMisplaced(objects: readonly KubeObject[]): Tidied {
  if (!objects.some(hasMisplaced)) return { objects };
  const warnings: string[] = [];
  const tidy = (object: KubeObject): KubeObject => {
    if (!hasMisplaced(object)) return object;
    const kept = { ...object };
    for (const field of METADATA_FIELDS.filter((name) => name in object)) {
      delete kept[field];
      warnings.push(`${object.kind} ${object.metadata.name}: the field ${field} is ignored; indent it under metadata`);
    }
    return kept;
  };
  return { objects: objects.map(tidy), warnings };
}

function hasMisplaced(object: KubeObject): boolean {
  return METADATA_FIELDS.some((field) => field in object) && BUILT_IN.test(object.apiVersion);
}
