import type { ManifestPath } from '../../template/output/manifest-error.ts';

/** Something wrong at one place in a manifest. The message never quotes a value, which may be a Secret's. */
export interface Finding {
  readonly path: ManifestPath;
  readonly message: string;
}
