import { addSource, editTemplate, remove, select, type TemplatePlan, toggleLabel } from '../world/actions.ts';
import { BINDING, deletePolicies, POLICY, prevent, SERVE_POLICIES } from '../world/admission.ts';
import { REQUEST_FAULTS, spell, troubleWatches } from './faults.ts';
import { calls, config, failing, type Scenario } from './scenario.ts';
import { act, strike, trap } from './steps.ts';

const LIMITS = 'NamespaceConfig/limits';
const QUOTA: TemplatePlan = { kind: 'ConfigMap', namespace: '*', name: 'quota', value: 'blue', fails: 'when broken' };
const PLAIN = [SERVE_POLICIES, addSource('Namespace/n1', 'a'), addSource('Namespace/n2', 'b'), config(LIMITS, [QUOTA])];
const GUARDED = [...PLAIN, prevent(LIMITS, true)];

/** `protect` and `gatePods`. The sweep kills the operator between any two of their steps. */
export const ADMISSION_STORIES: Readonly<Record<string, Scenario>> = {
  'prevention-comes': {
    given: [...PLAIN, addSource('Namespace/n3', 'a', 'broken')],
    steps: [act(0, prevent(LIMITS, true)), act(4000, addSource('Namespace/n4', 'a'))],
  },
  'prevention-goes': { given: GUARDED, steps: [act(0, prevent(LIMITS, false))] },
  'prevention-moves': {
    given: GUARDED,
    steps: [act(0, select(LIMITS, 'b')), act(4000, toggleLabel('Namespace/n2', 'broken'))],
  },
  'prevention-is-deleted': {
    given: GUARDED,
    steps: [act(0, deletePolicies(BINDING)), act(2000, deletePolicies(POLICY)), act(3000, remove(LIMITS))],
  },
};

export const ADMISSION_HAZARDS: Readonly<Record<string, Scenario>> = {
  'prevention-label-unanswered': {
    given: GUARDED,
    steps: [
      trap(0, calls(/patch namespaces$/), REQUEST_FAULTS['answer-never']),
      act(0, addSource('Namespace/n3', 'a')),
      // The run must outlast the request.
      act(60_000, addSource('Namespace/n4', 'a')),
    ],
  },
  'prevention-label-heard-late': {
    given: GUARDED,
    steps: [
      strike(0, troubleWatches('late', /namespaces/)),
      act(0, toggleLabel('Namespace/n2', 'a')),
      act(1000, toggleLabel('Namespace/n2', 'a')),
    ],
  },
  'prevention-goes-before-its-label-is-heard': {
    given: PLAIN,
    steps: [
      strike(0, troubleWatches('silent', /namespaces/)),
      act(0, prevent(LIMITS, true)),
      act(3000, prevent(LIMITS, false)),
    ],
  },
  'prevention-goes-while-its-label-is-written': {
    given: PLAIN,
    steps: [
      strike(0, troubleWatches('silent', /namespaces/)),
      trap(0, calls(/patch namespaces$/), REQUEST_FAULTS['slow-answer'], prevent(LIMITS, false)),
      act(0, prevent(LIMITS, true)),
    ],
  },
  'prevention-cannot-protect': {
    given: PLAIN,
    steps: [
      strike(4000, spell('403 for each update', calls(/patch configmaps/), { refuse: 403 }, 20_000)),
      act(0, prevent(LIMITS, true)),
    ],
  },
  'prevention-goes-beside-a-failing-twin': {
    given: [
      ...PLAIN,
      config(LIMITS, [
        { ...QUOTA, fails: undefined },
        { ...QUOTA, protect: true },
      ]),
    ],
    steps: [act(0, editTemplate(LIMITS, 0, { fails: 'always' })), act(3000, prevent(LIMITS, false))],
  },
  'prevention-cannot-label': {
    given: PLAIN,
    steps: [failing(/patch namespaces$/, 8000), act(0, prevent(LIMITS, true))],
  },
};
