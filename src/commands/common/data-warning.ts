/** Deleting one of these deletes data that no template can bring back. */
export const HOLDS_DATA = new Set([
  'Namespace',
  'PersistentVolumeClaim',
  'CustomResourceDefinition.apiextensions.k8s.io',
]);
export const DATA_WARNING =
  'WARNING: deleting a Namespace or a CRD deletes all its objects, and deleting a claim can delete its data:';
