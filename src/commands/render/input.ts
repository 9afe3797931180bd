import type { KubeObject } from '../../api/object.ts';
import { requireConfigs } from '../../manifests/configs.ts';
import { Layout } from '../../manifests/layout.ts';
import { type Manifest, type ParsedFile, readManifests } from '../../manifests/manifests.ts';
import type { Report } from '../../manifests/report.ts';
import { Catalog } from './catalog.ts';
import { type RenderSetup, renderChains } from './chains.ts';
import { checkSources } from './inventory.ts';
import { warnOfMistyped } from './mistyped.ts';

export interface RenderInput {
  readonly manifests: readonly Manifest[];
  readonly layout: Layout;
}

/** Throws an InputError. */
export async function readInput(paths: readonly string[], report: Report): Promise<RenderInput> {
  const files: ParsedFile[] = [];
  const manifests = await readManifests(paths, report, (file) => files.push(file));
  const layout = new Layout(files);
  layout.warnOfDuplicateKeys(report);
  return { manifests, layout };
}

/** Renders the configs in the input for the sources in it, and for those that they make. Throws an InputError. */
export function renderInput({ manifests, layout }: RenderInput, setup: RenderSetup): Promise<KubeObject[]> {
  checkSources(manifests);
  warnOfMistyped(manifests, new Catalog(manifests.map(({ object }) => object)), setup.report);
  return renderChains(requireConfigs(manifests, setup.report, layout), manifests, setup);
}
