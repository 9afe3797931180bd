import { describe, expect, test } from 'vitest';
import { binding, configMap, namespace, namespaceConfig, template } from '../../support/manifests.ts';
import { Running, refusal } from './running.ts';
import { ON } from './world.ts';

const config = (templates, spec?) => namespaceConfig('a', ON, templates, spec);
const patch = (object, fields?) => template(object, { mode: 'Patch', ...fields });
const start = (target, templates, spec?) => new Running(namespace('team', ON), target, config(templates, spec)).start();

function edit(running, templates, spec?) {
  running.replace({ ...running.get(config()), spec: config(templates, spec).spec });
  return running;
}

describe('a subject is withdrawn although a template that could have added it is now Orphan', () => {
  const ORPHAN = { deletionPolicy: 'Orphan' };
  const target = binding('team/viewers', 'view', 'owner');
  const adding = (name, fields?) => {
    const { roleRef: _, ...subjects } = binding('{{ .Name }}/viewers', 'view', name);
    return patch(subjects, fields);
  };
  const subjectsOf = (running) => running.get(target).subjects.map(({ name }) => name);
  const DESELECTED = { labelSelector: { matchLabels: { picked: 'no' } } };

  test('when its own template was removed while the operator was down', async () => {
    const running = await start(target, [adding('ann')]);
    expect(subjectsOf(running)).toEqual(['owner', 'ann']);
    await running.stop();
    await edit(running, [adding('bob', ORPHAN)], DESELECTED).start();
    expect(subjectsOf(running)).toEqual(['owner']);
  });

  test.each([
    ['ann', [adding('ann'), adding('bob')], [adding('ann'), adding('bob', ORPHAN)]],
    ['bob', [adding('ann'), adding('bob')], [adding('ann', ORPHAN), adding('bob')]],
    ['ann', [adding('ann'), adding('bob', ORPHAN)], [adding('bob', ORPHAN)]],
    ['bob', [adding('ann', ORPHAN), adding('bob')], [adding('ann', ORPHAN)]],
  ])(
    'case %#: when one edit deselects the source, and the template of %s is not that one',
    async (name, before, after) => {
      const running = await start(target, before);
      expect(subjectsOf(running)).toEqual(['owner', 'ann', 'bob']);
      await edit(running, after, DESELECTED).clock.advance(5000);
      expect(subjectsOf(running)).not.toContain(name);
    },
  );

  test('but stays if that is its own template, and the only one', async () => {
    const running = await start(target, [adding('ann')]);
    await edit(running, [adding('ann', ORPHAN)], DESELECTED).clock.advance(5000);
    expect(subjectsOf(running)).toEqual(['owner', 'ann']);
    expect(running.get(target).metadata.annotations ?? {}).toEqual({});
  });
});

test.each([
  ['withdraws a patch', {}],
  ["stores the start of a withdrawal's delay", { prune: { delaySeconds: 600 } }],
])('a refused write that %s is reported, and not sent again at once', async (_, spec) => {
  const running = await start(configMap('team/theirs'), [patch(configMap('{{ .Name }}/theirs', { a: '1' }))], spec);
  const sentAt = [];
  running.intercept = ({ method, path }) => {
    if (method !== 'PATCH' || !path.includes('/configmaps/theirs') || path.includes('dryRun')) return undefined;
    sentAt.push(running.clock.now());
    return refusal(422);
  };
  await edit(running, [], spec).clock.advance(5000);
  expect(sentAt.length).toBeGreaterThan(0);
  expect(sentAt).toEqual([...new Set(sentAt)]);
  expect(running.get(config()).status.conditions).toContainEqual(
    expect.objectContaining({ type: 'Stalled', status: 'True', message: expect.stringContaining('refused with 422') }),
  );
});
