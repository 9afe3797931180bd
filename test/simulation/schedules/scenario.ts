import type { Call } from '../runtime/call.ts';
import type { Schedule, Step } from '../simulation.ts';
import {
  type Action,
  addSource,
  applyConfig,
  type ConfigPlan,
  type Selection,
  sourceOf,
  type TemplatePlan,
} from '../world/actions.ts';
import type { Defaults, Guards } from '../world/objects.ts';
import { spell } from './faults.ts';
import { strike } from './steps.ts';

/** A short script, which begins when the operator has put the given world in place. */
export interface Scenario {
  readonly given: readonly Action[];
  readonly steps: readonly Step[];
  readonly defaults?: Defaults;
  readonly syncPeriodMs?: number;
  readonly judge?: Schedule['judge'];
}

// The parts that scenarios are made of.

export const TEAMS = 'GroupConfig/teams';
export const G1 = addSource('Group/g1', 'a');
export const GROUPS = ['Group/g1', 'Group/g2', 'Group/g3'];

export const SPACE: TemplatePlan = { kind: 'Namespace', name: '*-space', label: 'made' };
export const NOTE: TemplatePlan = {
  kind: 'ConfigMap',
  namespace: 'platform',
  name: 'of-*',
  value: 'blue',
  seeded: true,
};
export const SHARED: TemplatePlan = { ...NOTE, name: 'shared' };
export const SETTINGS: TemplatePlan = { ...NOTE, namespace: '*-space', name: 'settings' };
export const ARCHIVE: TemplatePlan = {
  kind: 'PersistentVolumeClaim',
  namespace: '*-space',
  name: 'archive',
  value: 'blue',
  deletionPolicy: 'Orphan',
};

/** Patches on the object that `NOTE` names. */
export const REMARK: TemplatePlan = {
  kind: 'ConfigMap',
  namespace: 'platform',
  name: 'of-*',
  value: 'gray',
  slot: 'note',
};
export const OVERRIDE: TemplatePlan = { ...REMARK, slot: undefined, mode: 'Patch' };
export const G1_NOTE = 'ConfigMap/platform/of-g1';
export const VISITORS = 'GroupConfig/visitors';

export function config(key: ConfigPlan['key'], templates: TemplatePlan[], selects = 'a', prune?: Guards): Action {
  return applyConfig({ key, selects, templates, prune });
}

export const ROBOTS = 'ObjectConfig/robots';
export const S1 = addSource('ServiceAccount/platform/s1', 'a');

/** An ObjectConfig over the ServiceAccounts with the label `a`. */
export function robots(templates: TemplatePlan[], selection?: Selection): Action {
  return applyConfig({
    key: ROBOTS,
    selects: 'a',
    templates,
    selection: { ...sourceOf('ServiceAccount'), ...selection },
  });
}

/** Matches a call by its verb and its resource, such as `list groups`. */
export function calls(pattern: RegExp): (call: Call) => boolean {
  return ({ verb, resource }) => pattern.test(`${verb} ${resource}`);
}

export function failing(pattern: RegExp, ms: number): Step {
  return strike(0, spell(`500 for each ${pattern.source}`, calls(pattern), { refuse: 500 }, ms));
}

export function slow(pattern: RegExp, answerDelayMs: number, ms: number): Step {
  return strike(0, spell(`a slow answer to each ${pattern.source}`, calls(pattern), { answerDelayMs }, ms));
}
