import { describe, expect, test } from 'vitest';
import { configMap, namespace, namespaceConfig, secret, template } from '../../support/manifests.ts';
import { noAnswer, Running, refusal } from './running.ts';
import { ON } from './world.ts';

const MINUTE = 60_000;
const object = configMap('team/settings');
const config = (fields?) => namespaceConfig('a', ON, [template(configMap('{{ .Name }}/settings'), fields)]);
const cluster = (fields?) => new Running(namespace('team', ON), config(fields));
const readsConfig = ({ method, path }) => method === 'GET' && path.endsWith('/namespaceconfigs/a');
const warningsOf = (running, text) => running.warnings.filter(({ msg }) => msg.includes(text));

describe('after a watch has broken, while the config cannot be read', () => {
  /** A repair is due, and each read of the config is answered by `answer`. */
  async function inDoubt(answer) {
    const running = await cluster().start();
    running.intercept = (request) => (readsConfig(request) ? answer() : undefined);
    running.cutWatches();
    running.delete(object);
    return running;
  }

  test('nothing is written, however long no answer comes, and the log says so once', async () => {
    const running = await inDoubt(() => Promise.reject(new Error('connection reset')));
    await running.clock.advance(MINUTE);
    expect([running.get(object), running.terms]).toEqual([undefined, 1]);
    expect(warningsOf(running, 'nothing is written')).toMatchObject([
      { config: 'NamespaceConfig/a', problem: 'connection reset' },
    ]);

    running.intercept = () => undefined;
    await running.clock.advance(10_000);
    expect([running.get(object)?.kind, running.terms]).toEqual(['ConfigMap', 1]);
  });

  test.each([
    [7, 403, 'goes on', 1],
    [8, 403, 'starts anew', 2],
    [8, 503, 'starts anew', 2],
  ])('after %i refusals with %i, the operator %s', async (refusals, code, _, terms) => {
    let left = refusals;
    const running = await inDoubt(() => (left-- > 0 ? refusal(code) : undefined));
    await running.clock.advance(10_000);
    expect(running.get(object)).toBeUndefined();
    await running.clock.advance(30_000);
    expect([running.get(object)?.kind, running.terms]).toEqual(['ConfigMap', terms]);
  });

  test('what mode Once has made is still saved at shutdown', async () => {
    const running = cluster({ mode: 'Once' });
    const pages = () => running.server.list('v1', 'Secret').filter(({ metadata }) => /^nco-once-/.test(metadata.name));
    running.intercept = ({ body }) => (body?.includes('nco-once-') ? refusal(503) : undefined);
    await running.start();
    running.intercept = (request) => (readsConfig(request) ? noAnswer(request) : undefined);
    running.cutWatches();
    await running.clock.advance(10_000);
    expect(pages()).toEqual([]);

    await running.stop();
    running.intercept = () => undefined;
    running.delete(object);
    running.create(namespace('later', ON));
    await running.start();
    expect([running.get(object), running.get(configMap('later/settings'))?.kind]).toEqual([undefined, 'ConfigMap']);
  });
});

describe('the key', () => {
  const key = secret('nco/nco-key-seal');

  test('is checked after the first list, and after no later one', async () => {
    const running = await cluster().start();
    const isKeyRead = (request) => /^GET .*\/secrets\?.*key%3Dtrue/.test(request);
    expect(running.requests.filter(isKeyRead)).toHaveLength(2);

    running.requests.length = 0;
    running.cutWatches();
    await running.clock.advance(10_000);
    expect(running.requests).toContainEqual(expect.stringMatching(/^GET .*\/namespaceconfigs\/a$/));
    expect([running.requests.filter(isKeyRead), running.terms]).toEqual([[], 1]);
  });

  test.each([
    ['gone', (running) => running.delete(key), 'ConfigMap'],
    ['damaged', (running) => running.replace({ ...running.get(key), data: {} }), undefined],
  ])('starts the operator anew if it is %s by the end of the first list', async (_, undo, made) => {
    const running = cluster();
    running.intercept = ({ path }) => {
      if (!path.includes('/namespaceconfigs?') || !running.requests.some((each) => /^PUT .*key-seal/.test(each)))
        return;
      running.intercept = () => undefined;
      undo(running);
    };
    await running.start();
    expect(warningsOf(running, 'starts anew')).toHaveLength(1);
    expect([running.get(object)?.kind, running.terms]).toEqual([made, 2]);
  });
});
