import type { PolicyRule } from './base-rules.ts';

/** Rights gathered one by one, and given back as few rules. */
export class Grants {
  /** By `group resource verb`. The empty name stands for every name. */
  private readonly names = new Map<string, Set<string>>();

  add({ apiGroups, resources, resourceNames = [''], verbs }: PolicyRule): void {
    const keys = apiGroups.flatMap((group) =>
      resources.flatMap((resource) => verbs.map((verb) => `${group} ${resource} ${verb}`)),
    );
    for (const key of keys) this.names.set(key, new Set([...(this.names.get(key) ?? []), ...resourceNames]));
  }

  rules(): PolicyRule[] {
    const single = [...this.names.keys()].sort().map((key): PolicyRule => {
      const [group = '', resource = '', verb = ''] = key.split(' ');
      const names = [...(this.names.get(key) ?? [])].sort();
      return {
        apiGroups: [group],
        resources: [resource],
        ...(names[0] ? { resourceNames: names } : {}),
        verbs: [verb],
      };
    });
    return joined(joined(single, 'verbs'), 'resources');
  }
}

/** Joins the rules that differ only in this field. */
function joined(rules: readonly PolicyRule[], field: 'verbs' | 'resources'): PolicyRule[] {
  const byRest = new Map<string, PolicyRule>();
  for (const rule of rules) {
    const rest = JSON.stringify({ ...rule, [field]: [] });
    byRest.set(rest, { ...rule, [field]: [...(byRest.get(rest)?.[field] ?? []), ...rule[field]] });
  }
  return [...byRest.values()];
}
