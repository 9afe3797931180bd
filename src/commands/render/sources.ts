import { CONFIG_KINDS } from '../../api/kinds.ts';
import type { KubeObject, TypeName } from '../../api/object.ts';
import type { Config, ConfigSpec } from '../../api/spec.ts';
import { isProject } from '../../api/stored-type.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import type { ConfigFile } from '../../manifests/configs.ts';
import { hasNoSelector, type Selection } from '../../select/selection.ts';
import { sourceKey } from '../../select/source.ts';
import { failingOwnClause, failingSurroundings } from '../../select/why-not.ts';
import type { Source } from '../../template/contract.ts';
import type { Inventory } from './inventory.ts';
import { withNameLabel } from './inventory.ts';
import type { Offline } from './renderer.ts';
import { checkedSourceType } from './source-type.ts';

const MAX_EXPLAINED = 3;

/** The sources that a config selects. When there is none, a warning says why. */
export function selectSources({ config, subject }: ConfigFile, selection: Selection, offline: Offline): Source[] {
  const { inventory, catalog, report, selectionReport = report } = offline;
  const type = report.attempt(subject('spec', 'source'), () => checkedSourceType(config, catalog));
  if (!type) return [];
  const { kind } = type;
  const candidates = candidatesOf(config, type, inventory);
  const namespaceOf = (name: string): KubeObject => withNameLabel(inventory.namespace(name));
  const matches = candidates.filter((object) =>
    selection(withNameLabel(object), () => inventory.identitiesOf(object), namespaceOf),
  );
  if (hasNoSelector(config)) report.warn(`${subject()}: has no selector, so it selects every ${kind}`);
  if (matches.length === 0) {
    selectionReport.warn(`${subject()}: no ${kind} matches${whyNone(config.spec ?? {}, candidates, offline)}`);
  }
  return matches.map((object) => ({ kind: CONFIG_KINDS[config.kind].source, object }));
}

/** A config that selects Projects gets Namespaces, and its samples may be of either kind. */
function candidatesOf(config: Config, type: TypeName, inventory: Inventory): readonly KubeObject[] {
  const named = config.spec?.source;
  const all = (of: TypeName): readonly KubeObject[] => inventory.sources(of, { config: nameOfConfig(config) });
  if (!named || !isProject(named)) return all(type);
  const samples = [...all(named).map((project) => ({ ...project, ...type })), ...all(type)];
  return [...new Map(samples.map((sample) => [sample.metadata.name, sample])).values()];
}

/** The sources that pass the selectors come first, as they are the likeliest to be meant. */
function whyNone(spec: ConfigSpec, candidates: readonly KubeObject[], { scope, inventory }: Offline): string {
  if (candidates.length === 0) return '; the input has none';
  const namespaceOf = (name: string): KubeObject => withNameLabel(inventory.namespace(name));
  const nearMisses: string[] = [];
  const misses: string[] = [];
  for (const source of candidates) {
    const clause = failingOwnClause(spec, withNameLabel(source));
    const identities = source.kind === 'User' ? inventory.identitiesOf(source) : [];
    const reason = clause ?? failingSurroundings(spec, source, { scope, identities, namespaceOf });
    if (reason) (clause ? misses : nearMisses).push(`\n  ${sourceKey(source.metadata)}: ${reason}`);
  }
  const shown = [...nearMisses, ...misses].slice(0, MAX_EXPLAINED);
  const more = shown.length > 0 ? candidates.length - shown.length : 0;
  return shown.join('') + (more > 0 ? `\n  and ${more} more` : '');
}
