import { expect, test } from 'vitest';
import { decide } from '../../../src/controller/decide/decide.ts';
import { afterFailure, causeOf } from '../../../src/controller/decide/retry.ts';
import { execute } from '../../../src/controller/execute/executor.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { group, groupConfig, namespace, secret } from '../../support/manifests.ts';
import { ON, World } from './world.ts';

const PASSWORD = 'hunter2-hunter2';
const config = groupConfig('a', ON, [secret('home/{{ .Name }}', { password: PASSWORD })]);
const world = await World.with(namespace('home'), group('alpha', ON), group('beta', ON), config);
const [alpha, beta] = ['alpha', 'beta'].map((name) => world.entry(secret(`home/${name}`)));
const error = (code, message = 'no', details?) => new ApiError(code, { message, details });
const CONVERSION = 'failed to convert new object (a/b; /v1, Kind=ResourceQuota) to proper version: ';

test.each([
  ['a conflict', error(409), undefined, undefined, true],
  ['an object that has gone', error(404, 'no', { kind: 'secrets' }), undefined, undefined, true],
  ['a namespace that has gone', error(404, 'no', { kind: 'namespaces' }), 'NamespaceTerminating', undefined, false],
  ['a kind that has gone', error(404), 'KindNotServed', undefined, false],
  ['a denial', error(403), 'Forbidden', undefined, false],
  ['an invalid object', error(422), 'Invalid', undefined, false],
  ['a schema mismatch', error(500, 'failed to create typed patch object'), 'Invalid', undefined, false],
  ['a malformed quantity', error(500, `${CONVERSION}quantities must match`), 'Invalid', undefined, false],
  ['a failed conversion webhook', error(500, `${CONVERSION}conversion webhook failed`), 'WriteFailed', true, true],
  ['throttling', error(429), 'WriteFailed', true, false],
  ['a server error', error(503), 'WriteFailed', true, true],
  ['a lost answer', new Error('socket hang up'), 'WriteFailed', true, true],
])('after a write met %s', (_, cause, reason, transient, doubt) => {
  const retry = afterFailure(alpha, cause, true);
  expect([retry.outcome?.reason, retry.outcome?.transient, retry.doubt]).toEqual([reason, transient, doubt]);
});

test('a failed read casts no doubt on the object', () => {
  expect(afterFailure(alpha, error(503), false).doubt).toBe(false);
});

test('a race that is lost again and again is reported', () => {
  for (let i = 0; i < 6; i++) world.model.activities.failed(beta, undefined, true);
  expect(afterFailure(beta, error(409), true)).toMatchObject({ outcome: { reason: 'WriteFailed' }, doubt: true });
});

test.each([PASSWORD, btoa(PASSWORD)])("a Secret's value %s is masked in a refusal", (value) => {
  const { message } = afterFailure(alpha, error(422, `bad value ${value}`), true).outcome;
  expect(message).toContain('bad value');
  expect(message).not.toContain(value);
});

test('objects that fail for one reason have one cause, whatever their names', () => {
  const cause = (entry, message) => causeOf(entry, { state: 'failed', reason: 'Forbidden', message });
  expect(cause(alpha, 'alpha exceeds quota "a" by 1')).toBe(cause(beta, 'beta exceeds quota "b" by 20'));
  expect(cause(alpha, 'alpha exceeds quota')).not.toBe(cause(beta, 'beta is denied'));
});

test("an object does not take turns with another config's", async () => {
  const other = groupConfig('b', ON, [secret('home/other')]);
  const { entry } = await World.with(namespace('home'), group('alpha', ON), config, other);
  const cause = (path) => causeOf(entry(secret(path)), { state: 'failed', reason: 'Forbidden', message: 'no' });
  expect(cause('home/other')).not.toBe(cause('home/alpha'));
});

test('a write that is accepted and never takes effect ends as a failure, and is not repeated at full speed', async () => {
  const delayed = { ...config, spec: { ...config.spec, prune: { delaySeconds: 60 } } };
  const { model, clock, get, entry } = (await World.with(namespace('home'), group('alpha', ON), delayed)).remove(
    group('alpha'),
  );
  const object = secret('home/alpha');
  const writer = { mark: async () => get(object) };
  const guard = { checkSources: async () => [{ present: true, uid: '', created: 0 }] };
  const results = [];
  await execute(
    { model, decide, clock, writer, guard, memory: {}, signal: new AbortController().signal },
    entry(object),
    (result) => results.push(result),
  );
  expect(results).toMatchObject([
    { failure: { reason: 'WriteFailed', message: expect.stringContaining('a webhook') } },
  ]);
});
