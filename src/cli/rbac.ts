import { requireConfigs } from '../input/configs.ts';
import { readManifests } from '../input/manifests.ts';
import { Report } from '../input/report.ts';
import { Catalog } from '../offline/catalog.ts';
import { roleFor } from '../rbac/role.ts';
import { writeYaml } from '../template/yaml/write.ts';
import { print } from './print.ts';

export interface RbacOptions {
  readonly files: readonly string[];
}

/** Gives the exit code: 1 when the printed role may not be enough. */
export async function rbacCommand({ files }: RbacOptions): Promise<number> {
  const report = new Report(process.stderr);
  const manifests = await readManifests(files, report);
  const catalog = new Catalog(manifests.map(({ object }) => object));
  const role = roleFor(requireConfigs(manifests, report), catalog, report);
  await print([writeYaml(role, { blocks: false })]);
  return report.failed ? 1 : 0;
}
