import { InputError } from '../../api/errors.ts';
import { requireConfigs } from '../../manifests/configs.ts';
import { readManifests } from '../../manifests/manifests.ts';
import { Report } from '../../manifests/report.ts';
import { DNS_LABEL } from '../../manifests/schema/names.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { print } from '../common/print.ts';
import { Catalog } from '../render/catalog.ts';
import { commentOn, homeRole, roleFor } from './role.ts';

export interface RbacOptions {
  readonly files: readonly string[];
  /** The operator's own. */
  readonly namespace?: string;
}

/** Gives the exit code: 1 when the printed role may not be enough. */
export async function rbacCommand({ files, namespace }: RbacOptions): Promise<number> {
  const { pattern, maxLength, wording } = DNS_LABEL;
  if (namespace !== undefined && !(pattern.test(namespace) && namespace.length <= maxLength)) {
    throw new InputError(`--namespace must be up to ${maxLength} ${wording}, not ${JSON.stringify(namespace)}`);
  }
  const report = new Report(process.stderr);
  const manifests = await readManifests(files, report);
  const catalog = new Catalog(manifests.map(({ object }) => object));
  const role = roleFor(requireConfigs(manifests, report), catalog, report);
  const roles = namespace ? [role, homeRole(namespace)] : [role];
  await print([commentOn(role), roles.map((each) => writeYaml(each, { blocks: false })).join('---\n')]);
  return report.failed ? 1 : 0;
}
