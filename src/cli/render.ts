import type { KubeObject } from '../api/object.ts';
import { requireConfigs } from '../input/configs.ts';
import { readManifests } from '../input/manifests.ts';
import { Report } from '../input/report.ts';
import { Catalog } from '../offline/catalog.ts';
import { Inventory } from '../offline/inventory.ts';
import { renderConfigs } from '../offline/render.ts';
import { scopeFromEnvironment } from '../select/scope.ts';
import { createEngines } from '../template/engines.ts';
import { writeYaml } from '../template/yaml/write.ts';
import { print } from './print.ts';

export interface RenderOptions {
  readonly files: readonly string[];
  readonly output: 'yaml' | 'json';
}

/** Gives the exit code. What did render is printed even when something else failed. */
export async function renderCommand({ files, output }: RenderOptions): Promise<number> {
  const scope = scopeFromEnvironment(process.env);
  const report = new Report(process.stderr);
  const manifests = await readManifests(files, report);
  const catalog = new Catalog(manifests.map(({ object }) => object));
  const inventory = new Inventory(manifests, catalog);
  const configs = requireConfigs(manifests, report);
  const engines = createEngines();
  try {
    const items = await renderConfigs(configs, { engines, inventory, catalog, scope, report });
    await print(output === 'json' ? asJson(items) : asYaml(items));
  } finally {
    engines.close();
  }
  return report.failed ? 1 : 0;
}

function* asJson(items: readonly KubeObject[]): Generator<string> {
  yield `${JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2)}\n`;
}

function* asYaml(items: readonly KubeObject[]): Generator<string> {
  for (const [index, item] of items.entries())
    yield `${index === 0 ? '' : '---\n'}${writeYaml(item, { blocks: true })}`;
}
