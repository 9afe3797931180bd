import { expect, test } from 'vitest';
import { configMap, namespace, namespaceConfig } from '../../support/manifests.ts';
import { Running, refusal } from './running.ts';
import { ON } from './world.ts';

const config = namespaceConfig('a', ON, [configMap('{{ .Name }}/settings')]);
const isReady = (running) =>
  running.get(config).status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');

/** The config is new, and its object has been written. The watch of its sources works, but no list of them does. */
async function unlisted(answer) {
  const running = await new Running(namespace('team', ON)).start();
  running.intercept = ({ path }) => (/^\/api\/v1\/namespaces\?(?!.*watch=)/.test(path) ? answer() : undefined);
  await running.create(config).clock.advance(10_000);
  expect(running.get(configMap('team/settings'))).toBeDefined();
  return running;
}

test.each([
  ['a 503', () => refusal(503)],
  ['a broken connection', () => Promise.reject(new Error('connection reset'))],
])('a new config is not Ready until the list of its sources gets past %s', async (_, answer) => {
  const running = await unlisted(answer);
  expect(isReady(running)).toBe(false);
  running.intercept = () => undefined;
  await running.clock.advance(5000);
  expect(isReady(running)).toBe(true);
});

test('a list that is forbidden is not waited for', async () => {
  expect(isReady(await unlisted(() => refusal(403)))).toBe(true);
});
