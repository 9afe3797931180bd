import { stringify } from 'yaml';
import { type Manifest, namespaceConfig, objectConfig } from '../test/support/manifests.ts';
import { configName, SELECTED_LABEL, type Workload } from './workloads.ts';

/** The workload as NamespaceConfigs, or as ObjectConfigs over Secrets. The floor takes them only as its cue. */
export function namespaceConfigs(
  { configs, template, exactKind, selectsSecrets, patches, load, rollout }: Workload,
  changed = false,
): Manifest[] {
  const namespace = selectsSecrets ? '{{ .Namespace }}' : '{{ .Name }}';
  return configs.map((manifests, index) => {
    const templates = manifests.map((manifest) => {
      const object = manifest({ namespace: 'NAMESPACE', team: 'TEAM_LABEL' }, changed);
      const objectTemplate =
        template ?? stringify(object).replaceAll('NAMESPACE', namespace).replaceAll('TEAM_LABEL', '{{ .Labels.team }}');
      return {
        objectTemplate,
        protect: load === 'protection' || undefined,
        mode: patches ? 'Patch' : object.kind === exactKind ? 'Exact' : undefined,
      };
    });
    const labels = { [SELECTED_LABEL]: 'yes' };
    return selectsSecrets
      ? objectConfig(configName(index), labels, templates, { source: { apiVersion: 'v1', kind: 'Secret' } })
      : namespaceConfig(configName(index), labels, templates, { gatePods: load === 'gate' || undefined, rollout });
  });
}
