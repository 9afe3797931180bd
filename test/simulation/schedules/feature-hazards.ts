import * as people from '../world/actions.ts';
import { approve, pause, resume } from '../world/interventions.ts';
import { ORIGINAL } from '../world/shapes.ts';
import { ADMISSION_HAZARDS } from './admission-stories.ts';
import { kill, loseCrd, REQUEST_FAULTS, troubleWatches } from './faults.ts';
import {
  config,
  G1,
  G1_NOTE,
  NOTE,
  OVERRIDE,
  REMARK,
  type Scenario,
  SETTINGS,
  SPACE,
  slow,
  TEAMS,
  VISITORS,
} from './scenario.ts';
import { act, strike, trap } from './steps.ts';

const { addSource, dropTemplate, editTemplate, put, remove, together, toggleLabel, PATCH_EDITS } = people;
const THEIRS = put(G1_NOTE, 'pink');
const PATCHED = [G1, THEIRS, config(TEAMS, [OVERRIDE])];
const G1_GOES = remove('Group/g1');
const DOWN = strike(0, kill(2000));

/** Hazards of patches, mode Once, lookups that must succeed, pauses and approvals. */
export const FEATURE_HAZARDS: Readonly<Record<string, Scenario>> = {
  'turned-to-patch': {
    given: [G1, config(TEAMS, [{ ...OVERRIDE, mode: 'Enforce' }])],
    steps: [act(0, editTemplate(TEAMS, 0, { mode: 'Patch' })), act(7000, G1_GOES)],
  },
  'patch-in-trouble': {
    given: [G1, THEIRS, config(TEAMS, [{ ...OVERRIDE, fails: 'when broken' }])],
    steps: [
      act(0, toggleLabel('Group/g1', 'broken')),
      act(7000, people.toggleSuspend(TEAMS)),
      act(7000, remove(TEAMS)),
    ],
  },
  'patch-source-heard-late': {
    given: PATCHED,
    steps: [
      strike(0, troubleWatches('silent', /groups/)),
      act(0, together(toggleLabel('Group/g1', 'b'), people.select(TEAMS, 'b'))),
    ],
  },
  'patch-sources-lost-with-crd': { given: PATCHED, steps: [strike(0, loseCrd('Group'))] },
  'patch-delayed': { given: PATCHED, defaults: { delaySeconds: 15 }, steps: [act(0, G1_GOES)] },
  'patch-record-forged': { given: PATCHED, steps: [DOWN, act(0, together(PATCH_EDITS.forge(G1_NOTE), G1_GOES))] },
  'patch-overwritten': { given: PATCHED, steps: [DOWN, act(0, together(put(G1_NOTE, 'blue'), G1_GOES))] },
  'patch-frozen': { given: PATCHED, steps: [act(0, people.TENANT_EDITS.freeze(G1_NOTE)), act(2000, remove(TEAMS))] },
  'patch-orphaned': {
    given: [G1, THEIRS, config(TEAMS, [{ ...OVERRIDE, deletionPolicy: 'Orphan' }, REMARK])],
    steps: [act(0, dropTemplate(TEAMS, 0))],
  },
  'patch-shared': { given: [...PATCHED, config(VISITORS, [OVERRIDE])], steps: [act(0, remove(TEAMS))] },
  'patch-shared-with-restored-config': {
    given: [...PATCHED, config(VISITORS, [OVERRIDE])],
    steps: [DOWN, act(0, together(people.reapply(VISITORS), G1_GOES))],
  },
  'patch-meets-exact': {
    given: [G1, config(TEAMS, [{ ...NOTE, mode: 'Exact' }])],
    steps: [act(0, config(VISITORS, [REMARK]))],
  },
  'patches-disagree': { given: PATCHED, steps: [act(0, config(VISITORS, [{ ...OVERRIDE, value: 'blue' }]))] },
  'patch-handover-unanswered': {
    given: PATCHED,
    steps: [
      act(0, config(VISITORS, [{ ...OVERRIDE, value: 'blue' }])),
      trap(2000, ({ request }) => request.body?.includes('"remove"') ?? false, REQUEST_FAULTS['answer-never']),
      act(0, dropTemplate(TEAMS, 0)),
      act(3000, G1_GOES),
    ],
  },
  'once-after-restart': {
    given: [G1, config(TEAMS, [{ ...NOTE, mode: 'Once' }])],
    steps: [DOWN, act(0, remove(G1_NOTE))],
  },
  'needed-lookup-vanishes': {
    given: [G1, put(ORIGINAL, 'blue'), config(TEAMS, [{ ...NOTE, lookup: 'must' }])],
    steps: [act(0, remove(ORIGINAL))],
  },
  'offer-heard-late': {
    given: [G1, put(ORIGINAL, 'blue'), config(TEAMS, [{ ...NOTE, lookup: 'if offered' }], 'a', { delaySeconds: 8 })],
    steps: [
      act(0, toggleLabel(ORIGINAL, 'offered')),
      strike(1500, troubleWatches('silent', /configmaps/)),
      act(0, toggleLabel(ORIGINAL, 'offered')),
    ],
  },
  'offer-back-during-check': {
    given: [G1, put(ORIGINAL, 'blue'), config(TEAMS, [{ ...NOTE, lookup: 'if offered' }])],
    steps: [
      slow(/list groups/, 1500, 1000),
      act(0, toggleLabel(ORIGINAL, 'offered')),
      { ...slow(/list configmaps/, 2000, 1000), afterMs: 1000 },
      act(0, toggleLabel(ORIGINAL, 'offered')),
    ],
  },
  'paused-inside': {
    given: [G1, config(TEAMS, [SPACE, SETTINGS])],
    steps: [act(0, pause(TEAMS, 'ConfigMap/g1-space/settings', 20)), act(7000, G1_GOES)],
  },
  'pause-heard-late': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [strike(0, troubleWatches('silent', /configs/)), act(0, pause(TEAMS, 'Group/g1', 40)), act(7000, G1_GOES)],
  },
  'pause-malformed': {
    given: [G1, config(TEAMS, [SPACE])],
    steps: [act(0, pause(TEAMS, 'Group/g1')), act(7000, G1_GOES), act(7000, resume(TEAMS))],
  },
  'patch-paused': { given: PATCHED, steps: [act(0, pause(TEAMS, 'Group/g1', 20)), act(7000, G1_GOES)] },
  'approval-outlived': {
    given: [G1, addSource('Group/g2', 'a'), config(TEAMS, [NOTE], 'a', { delaySeconds: 15 })],
    steps: [act(0, G1_GOES), act(2000, approve(TEAMS, 1, 2)), act(6000, approve(TEAMS)), act(2000, remove('Group/g2'))],
  },
  ...ADMISSION_HAZARDS,
};
