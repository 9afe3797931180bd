import { expect } from 'vitest';
import { nco } from '../../../support/command.ts';
import { eventually } from '../../../support/eventually.ts';
import { group, groupConfig, secret, template } from '../../../support/manifests.ts';
import { scenariosOn } from '../../../support/scenario.ts';

export const RETAINED = 'nco.redhatcop.redhat.io/retained';
export const ORPHANED = 'nco.redhatcop.redhat.io/orphaned';
export const DELETE = { deletionPolicy: 'Delete' };
export const ORPHAN = { deletionPolicy: 'Orphan' };
export const READ_PODS = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];

export const password = (path, fields = { excludedPaths: ['.data'] }, keys = {}) =>
  template(secret(path, { password: '{{ randAlphaNum 24 }}', ...keys }), fields);

/** Reads the key `token` of the Secret `original` in this namespace. */
export const tokenIn = (name) => `{{ (lookup "v1" "Secret" "${name}" "original").data.token | b64dec }}`;

/** Text that fails to render while the source has the annotation `break`. */
export const breakable = (object) =>
  `{{ if index .Annotations "break" }}{{ fail "broken" }}{{ end }}\n${template(object).objectTemplate}`;

export function retentionOn(cluster) {
  const { admin, ready } = cluster;
  const scenarios = scenariosOn(cluster);
  const withLabel = (object, value) =>
    eventually(async () => {
      const live = await admin.get(object);
      expect(live.metadata.labels?.[RETAINED]).toBe(value);
      expect(live.metadata.uid).toBe(object.metadata.uid ?? live.metadata.uid);
      expect(live.metadata.deletionTimestamp).toBeUndefined();
      return live;
    });
  return {
    ...cluster,
    ...scenarios,
    /** A Group, and a GroupConfig that selects only it, both called `name`. */
    team: async (name, templates, spec) => {
      const source = await admin.apply(group(name, { team: name }));
      const configure = (list, fields) => admin.apply(groupConfig(name, { team: name }, list, fields));
      const config = await configure(templates, spec);
      // The config can be Ready with no source, if its watch is ahead of that of the Groups.
      await eventually(async () => expect((await ready(config)).sources).toBeGreaterThan(0));
      const select = (isSelected) => admin.patch(source, { metadata: { labels: { team: isSelected ? name : null } } });
      return { source, config, configure, select };
    },
    retained: (object) => withLabel(object, 'true'),
    inUseAgain: (object) => withLabel(object, undefined),
    orphaned: (object) => scenarios.matches(object, { metadata: { annotations: { [ORPHANED]: expect.any(String) } } }),
    /** Emptying a Namespace takes the cluster five seconds or more, which no test needs to wait for. */
    deleted: (object) =>
      eventually(async () => {
        const live = await admin.find(object);
        expect(live === undefined || live.metadata.deletionTimestamp !== undefined, JSON.stringify(live)).toBe(true);
      }),
    annotate: (object, annotations) => admin.patch(object, { metadata: { annotations } }),
    finalize: (object, isHeld = true) =>
      admin.patch(object, { metadata: { finalizers: isHeld ? ['example.com/hold'] : null } }),
    run: (words, ...manifests) => nco([...words.split(' '), '--kubeconfig', cluster.kubeconfig()], ...manifests),
  };
}
