import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import type { ObserverContext } from '../../../src/controller/observe/context.ts';
import { watchPatchedKinds } from '../../../src/controller/observe/patch-watches.ts';
import { systemClock } from '../../../src/kube/clock.ts';
import { Cuts } from '../../../src/kube/cuts.ts';
import { World } from './world.ts';

const TYPE = { apiVersion: 'v1', kind: 'ConfigMap', patched: true };

test("a config learns the patched kind's resource, at whatever moment it joins the watch", async () => {
  const { model } = await World.with();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const client = {
    clock: systemClock,
    cuts: new Cuts(systemClock),
    list: async () => '1',
    watch: () => new Promise(() => {}),
  };
  const discovery = { resolveAnyVersion: async () => ({ ...TYPE, plural: 'configmaps', namespaced: true }) };
  watchPatchedKinds({ model, client, discovery, signal: stop.signal } as unknown as ObserverContext);

  for (let turn = 0; turn < 10; turn++) {
    model.kinds.of(TYPE, `GroupConfig/${turn}`);
    await Promise.resolve();
  }
  await setImmediate();
  expect(model.kinds.patchTables('ConfigMap').map(({ resource }) => resource.plural)).toEqual(
    Array(10).fill('configmaps'),
  );
});
