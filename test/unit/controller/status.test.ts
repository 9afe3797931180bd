import { expect, test } from 'vitest';
import { STATUS_SCHEMA } from '../../../src/api/status.ts';
import { buildStatus } from '../../../src/controller/report/status.ts';
import { verdictOf } from '../../../src/controller/report/verdict.ts';

function status(outcomes, { previous, now = 0, ...fields } = {}) {
  const states = [
    'failed',
    'pruneBlocked',
    'contested',
    'drifted',
    'waiting',
    'held',
    'kept',
    'paused',
    'deleting',
    'prunePending',
    'queued',
    'skipped',
    'inSync',
  ];
  const counts = Object.fromEntries(
    states.map((state) => [state, outcomes.filter((outcome) => outcome.state === state).length]),
  );
  const listed = outcomes.map((outcome, i) => ({
    key: `v1/ConfigMap/ns/${i}`,
    outcome: { reason: 'Why', message: '', ...outcome },
  }));
  const summary = {
    sources: 1,
    objects: listed.length,
    counts,
    listed,
    renderErrors: [],
    rejections: [],
    problems: [],
    warnings: [],
    missingTargets: 0,
    pauses: [],
    busy: false,
    ...fields,
  };
  return buildStatus({
    summary,
    generation: 3,
    verdict: verdictOf(summary, false, false),
    managedKinds: [],
    takenOver: false,
    previous,
    now: new Date(now),
  });
}

test.each([
  [{ state: 'inSync' }, ['Ready', 'ReconcileSuccess']],
  [{ state: 'prunePending' }, ['Ready', 'ReconcileSuccess']],
  [{ state: 'deleting' }, ['Ready', 'ReconcileSuccess']],
  [{ state: 'waiting' }, ['Reconciling']],
  [{ state: 'drifted' }, ['ReconcileSuccess']],
  [{ state: 'failed', reason: 'WriteFailed' }, ['Reconciling', 'ReconcileError']],
  [{ state: 'failed', reason: 'Forbidden' }, ['Stalled', 'ReconcileError']],
  [{ state: 'pruneBlocked' }, ['Stalled', 'ReconcileError']],
])('with an object that is %j, %j hold', (outcome, holding) => {
  const { conditions } = STATUS_SCHEMA.parse(status([outcome]));
  expect(conditions.filter(({ status }) => status === 'True').map(({ type }) => type)).toEqual(holding);
  expect(conditions.every(({ observedGeneration }) => observedGeneration === 3)).toBe(true);
});

test('the same state gives the same status at a later time', () => {
  const previous = status([{ state: 'inSync' }]);
  expect(status([{ state: 'inSync' }], { previous, now: 60_000 })).toStrictEqual(previous);
});

test('it stays under 100 kB whatever the messages hold', () => {
  const message = '😀\u0001<'.repeat(5000);
  const renderErrors = Array.from({ length: 10_000 }, (_, i) => ({
    template: 0,
    source: `${i}`.padEnd(253, 'x'),
    message,
  }));
  const built = status(Array(50).fill({ state: 'failed', message }), {
    renderErrors,
    pauses: Array(500).fill({ target: 'x'.repeat(600), until: 0, reason: '<'.repeat(200) }),
  });
  // Go writes < as six characters.
  expect(Buffer.byteLength(JSON.stringify(built).replaceAll('<', '\\u003c'))).toBeLessThan(100_000);
  expect(Object.keys(built.lockedResourceStatuses).length).toBeGreaterThan(0);
});

const PAUSE = { target: 'Namespace//shop', from: 0, until: 3_600_000, reason: 'why' };
const readyMessage = (...args) => status(...args).conditions[0].message;

test.each([
  [['inSync'], {}, 'all objects are in place'],
  [[], { unselected: 'Group' }, 'no Group is selected'],
  [['prunePending'], { unselected: 'Group' }, 'no Group is selected; 1 object is waiting to be pruned'],
  [['kept', 'kept'], {}, 'all objects are in place; 2 objects are no longer rendered, but held back from pruning'],
  [['deleting'], {}, 'all objects are in place; 1 object is deleted, but held by a finalizer'],
  [
    ['paused'],
    { pauses: [PAUSE, PAUSE] },
    'all unpaused objects are in place; 1 object is paused; Namespace/shop is paused until 1970-01-01T01:00:00Z (and 1 more)',
  ],
])('with %j and %j, Ready says: %s', (states, fields, message) => {
  const outcomes = states.map((state) => ({ state }));
  expect(readyMessage(outcomes, fields)).toBe(message);
});

test('a long failure does not crowd out what is paused', () => {
  const outcomes = [{ state: 'failed', message: 'x'.repeat(5000) }, { state: 'paused' }];
  expect(readyMessage(outcomes)).toMatch(/x…; 1 object is paused$/);
});
