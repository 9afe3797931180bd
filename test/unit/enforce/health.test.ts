import { afterAll, expect, test } from 'vitest';
import { healthAt } from '../../../src/enforce/health/health.ts';
import { kstatusOf } from '../../../src/enforce/health/kstatus.ts';
import { healthByReadiness, readyWhenOf } from '../../../src/enforce/health/ready-when.ts';
import { compilePolicies } from '../../../src/enforce/policy.ts';
import { createEngines } from '../../../src/template/engines.ts';
import { manifest } from '../../support/manifests.ts';

const engines = createEngines();
afterAll(() => engines.close());

const BORN = '2030-01-01T00:00:00Z';
const object = (type: string, status?: unknown, spec = {}, metadata = {}) => {
  const [apiVersion, kind] = type.split(' ');
  return manifest(apiVersion, kind, 'x', {
    spec,
    status,
    metadata: { generation: 2, creationTimestamp: BORN, ...metadata },
  });
};
const is = (type: string, status = 'True', reason = '') => ({ type, status, reason });
const has = (...conditions) => ({ conditions });
const PODS = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
const NODES = { currentNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2, numberReady: 2 };
const [DEPLOYMENT, SET, WIDGET] = ['apps/v1 Deployment', 'apps/v1 StatefulSet', 'example.com/v1 Widget'];
const CRD = 'apiextensions.k8s.io/v1 CustomResourceDefinition';

test.for([
  ['healthy', object('v1 ResourceQuota', {})],
  ['healthy', object(WIDGET)],
  ['progressing', object(WIDGET, undefined, {}, { deletionTimestamp: BORN })],
  ['progressing', object(WIDGET, has(is('Ready', 'Unknown')))],
  ['progressing', object(WIDGET, { observedGeneration: 1, ...has(is('Stalled')) })],
  ['progressing', object(WIDGET, has(is('Ready'), is('Reconciling')))],
  ['failed', object(WIDGET, has(is('Ready'), is('Stalled')))],
  ['healthy', object(WIDGET, { conditions: [null, 7, 'Ready'] })],
  ['healthy', object(WIDGET, 'text')],
  ['progressing', object(DEPLOYMENT)],
  ['healthy', object(DEPLOYMENT, { ...PODS, ...has(is('Available')) })],
  ['progressing', object(DEPLOYMENT, { ...PODS, ...has(is('Available')) }, { progressDeadlineSeconds: 600 })],
  ['progressing', object(DEPLOYMENT, { ...PODS, replicas: 2, ...has(is('Available')) })],
  ['failed', object(DEPLOYMENT, has(is('Progressing', 'False', 'ProgressDeadlineExceeded')))],
  ['healthy', object(SET, { ...PODS, currentReplicas: 1 })],
  ['progressing', object(SET, { ...PODS, currentReplicas: 1, currentRevision: 'a', updateRevision: 'b' })],
  ['healthy', object(SET, { ...PODS, updatedReplicas: 0 }, { updateStrategy: { rollingUpdate: { partition: 1 } } })],
  ['healthy', object(SET, {}, { updateStrategy: { type: 'OnDelete' } })],
  ['healthy', object('apps/v1 DaemonSet', { observedGeneration: 2, desiredNumberScheduled: 2, ...NODES })],
  ['progressing', object('apps/v1 DaemonSet', { desiredNumberScheduled: 0 })],
  ['healthy', object('apps/v1 ReplicaSet', { ...PODS, fullyLabeledReplicas: 1 })],
  ['progressing', object('batch/v1 Job', {})],
  ['healthy', object('batch/v1 Job', { startTime: BORN })],
  ['failed', object('batch/v1 Job', { startTime: BORN, ...has(is('Failed')) })],
  [
    'failed',
    object('v1 Pod', { phase: 'Running', containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] }),
  ],
  ['progressing', object('v1 PersistentVolumeClaim', { phase: 'Pending' })],
  ['healthy', object('v1 Service', {}, { type: 'LoadBalancer', clusterIP: '10.0.0.1' })],
  ['progressing', object(CRD, has(is('NamesAccepted'), is('Established', 'False', 'Installing')))],
  ['failed', object(CRD, has(is('NamesAccepted', 'False')))],
])('kstatus, case %#: %s', ([state, live]) => {
  expect(kstatusOf(live).state).toBe(state);
});

test('a Pod that fits on no node fails after 15 seconds', () => {
  const health = kstatusOf(
    object('v1 Pod', { phase: 'Pending', ...has(is('PodScheduled', 'False', 'Unschedulable')) }),
  );
  const stateAfter = (seconds: number) => healthAt(health, Date.parse(BORN) + seconds * 1000).state;
  expect([stateAfter(14), stateAfter(15)]).toEqual(['progressing', 'failed']);
});

async function judge(readyWhen: string, live, spec = {}) {
  const evaluate = readyWhenOf({ templates: [{ objectTemplate: '', readyWhen }], ...spec }, 0, engines);
  return healthByReadiness(live, await evaluate(live));
}

test('readyWhen overrules kstatus, but not on a status of an earlier spec', async () => {
  const up = '{{ include "up" . }}';
  const spec = { definitions: '{{ define "up" }}{{ eq .status.phase "Up" }}{{ end }}' };
  const states = [
    { phase: 'Up', ...has(is('Stalled')) },
    has(is('Stalled')),
    { phase: 'Up', observedGeneration: 1 },
    undefined,
  ];
  const found = await Promise.all(states.map((status) => judge(up, object(WIDGET, status), spec)));
  expect(found.map(({ state }) => state)).toEqual(['healthy', 'failed', 'progressing', 'progressing']);
});

test("readyWhen cannot look anything up, and shows nothing of a Secret's", async () => {
  expect((await judge('{{ lookup "v1" "Secret" "a" "b" }}', object(WIDGET))).message).toContain('only its own object');
  const secret = manifest('v1', 'Secret', 'x', { data: { key: btoa('hunter2') } });
  expect((await judge('{{ fail (b64dec .data.key) }}', secret)).message).toBe('readyWhen cannot be evaluated');
});

test.for([
  ['Go', 'eq .status.phase "Up"', 'can never print true'],
  ['Go', '\n{{ nonesuch }}', 'readyWhen, line 2: '],
  ['Nunjucks', '{% if %}', 'readyWhen, line 1: '],
])('a readyWhen in %s such as %j is refused', ([templateEngine, readyWhen, cause]) => {
  expect(() => readyWhenOf({ templateEngine, templates: [{ objectTemplate: '', readyWhen }] }, 0, engines)).toThrow(
    cause,
  );
});

const templates = (...all) => ({ templates: all.map((each) => ({ objectTemplate: '', ...each })) });
const waves = (...all) => ({ rollout: { waves: all } });

test.for([
  [templates({ name: 'a', dependsOn: ['a'] }), 'cycle: a -> a'],
  [
    templates({ dependsOn: ['a'] }, { name: 'a', dependsOn: ['b'] }, { name: 'b', dependsOn: ['a'] }),
    'cycle: a -> b -> a',
  ],
  [templates({ name: 'quota' }, { dependsOn: ['qouta'] }), 'is named "qouta"; the names are quota'],
  [templates({ name: 'a' }, { name: 'a' }), 'spec.templates[1].name: spec.templates[0] is named a too'],
  [templates({ name: '' }), '"" is not a valid name'],
  [waves({ name: 'dev' }, { name: 'dev' }), 'spec.rollout.waves[0] is named dev too'],
  [waves({ name: 'dev', maxSources: '5' }), 'spec.rollout.waves[0].maxSources: "5" is neither'],
  [waves({ name: 'dev', maxSources: '101%' }), '"101%" is neither'],
])('a malformed order is refused, case %#', ([spec, cause]) => {
  expect(() => compilePolicies(spec)).toThrow(cause);
});
