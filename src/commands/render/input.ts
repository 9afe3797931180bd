import type { KubeObject } from '../../api/object.ts';
import { requireConfigs } from '../../manifests/configs.ts';
import { Layout } from '../../manifests/layout.ts';
import { type Manifest, type ParsedFile, readManifests } from '../../manifests/manifests.ts';
import type { Report } from '../../manifests/report.ts';
import { Schemas } from '../../manifests/schema/schemas.ts';
import { Catalog } from './catalog.ts';
import { Inventory } from './inventory.ts';
import { warnOfMistyped } from './mistyped.ts';
import { type Offline, renderConfigs } from './renderer.ts';

export interface RenderInput {
  readonly manifests: readonly Manifest[];
  readonly layout: Layout;
}

export type RenderSetup = Pick<Offline, 'engines' | 'scope' | 'now' | 'report' | 'selectionReport'>;

/** Throws an InputError. */
export async function readInput(paths: readonly string[], report: Report): Promise<RenderInput> {
  const files: ParsedFile[] = [];
  const manifests = await readManifests(paths, report, (file) => files.push(file));
  const layout = new Layout(files);
  layout.warnOfDuplicateKeys(report);
  return { manifests, layout };
}

/** Renders the configs in the input for the sources in it. Throws an InputError. */
export function renderInput({ manifests, layout }: RenderInput, surroundings: RenderSetup): Promise<KubeObject[]> {
  const objects = manifests.map(({ object }) => object);
  const catalog = new Catalog(objects);
  const inventory = new Inventory(manifests, catalog);
  warnOfMistyped(manifests, catalog, surroundings.report);
  const configs = requireConfigs(manifests, surroundings.report, layout);
  return renderConfigs(configs, { ...surroundings, catalog, inventory, schemas: new Schemas(objects) });
}
