import { isConfigKind, USER_API_VERSION } from '../../api/kinds.ts';
import { groupOf, type KubeObject, type TypeName } from '../../api/object.ts';
import type { Manifest } from '../../manifests/manifests.ts';
import type { Report } from '../../manifests/report.ts';
import type { Finding } from '../../manifests/schema/finding.ts';
import { suggestion } from '../../manifests/schema/suggest.ts';
import type { Catalog } from './catalog.ts';

const USER_KINDS = ['Group', 'User', 'Identity'];
const SELECTED_BY = ['labels', 'annotations', 'namespace'];

/**
 * An input object whose type or labels are misspelt is neither selected nor looked up, so a test of absence would pass
 * for nothing.
 */
export function warnOfMistyped(manifests: readonly Manifest[], catalog: Catalog, report: Report): void {
  for (const { object, where } of manifests) {
    const meant = catalog.find(object) ? undefined : typeMeant(object, catalog);
    if (meant) report.warn(`${where('kind')}: ${object.apiVersion} has no ${object.kind}; did you mean ${meant}?`);
    for (const { path, message } of strayMetadata(object))
      report.warn(`${where(...path)}: ${object.kind} ${object.metadata.name}: ${message}`);
  }
}

/** Other unknown fields pass, since the input may come from a cluster of another version. */
function strayMetadata(object: KubeObject): Finding[] {
  if (isConfigKind(object.kind)) return [];
  const mayHaveOwn = groupOf(object.apiVersion).includes('.') && object.apiVersion !== USER_API_VERSION;
  const outside = SELECTED_BY.filter((key) => key in object && !mayHaveOwn);
  return [
    ...outside.map((key) => ({ path: [key], message: `the field ${key} is ignored; indent it under metadata` })),
    ...Object.keys(object.metadata).flatMap((key) => {
      const meant = SELECTED_BY.includes(key) ? undefined : suggestion(key, SELECTED_BY, 2);
      return meant ? { path: ['metadata', key], message: `unknown field metadata.${key}; did you mean ${meant}?` } : [];
    }),
  ];
}

function typeMeant({ apiVersion, kind }: TypeName, catalog: Catalog): string | undefined {
  // An add-on's group holds a dot, and may have a Group or a User of its own.
  if (USER_KINDS.includes(kind) && !groupOf(apiVersion).includes('.')) return `apiVersion ${USER_API_VERSION}`;
  const kinds = apiVersion === USER_API_VERSION ? USER_KINDS : catalog.builtInKinds(apiVersion);
  return suggestion(kind.normalize('NFKC').trim(), kinds ?? [], 2);
}
