/** Deleting one of these deletes data that no template can bring back. */
export const HOLDS_DATA = new Set(['Namespace', 'PersistentVolumeClaim']);
export const DATA_WARNING =
  'WARNING: deleting a Namespace deletes all that is in it, and deleting a claim can delete its data:';
