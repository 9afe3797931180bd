import { ConfigError } from '../../api/errors.ts';
import type { TypeName } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { suggestion } from '../../manifests/schema/suggest.ts';
import { checkClusterScoped, sourceTypeOf } from '../../select/source.ts';
import type { Catalog } from './catalog.ts';

/** What a config selects from. Throws a ConfigError where the catalog shows that the operator could not. */
export function checkedSourceType(config: Config, catalog: Catalog): TypeName {
  const type = sourceTypeOf(config);
  const known = catalog.find(type);
  const builtIn = known ? undefined : catalog.builtInKinds(type.apiVersion);
  if (builtIn) {
    const meant = suggestion(type.kind, builtIn);
    const hint = meant ? `; did you mean ${meant}?` : '';
    throw new ConfigError(`spec.source: ${type.kind} is not a known kind of ${type.apiVersion}${hint}`);
  }
  if (known && !known.namespaced) checkClusterScoped(type, config.spec?.namespaceSelector !== undefined);
  return type;
}
