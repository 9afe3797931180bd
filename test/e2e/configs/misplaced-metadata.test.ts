import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { namespace } from '../../support/manifests.ts';
import { scenariosOn } from '../../support/scenario.ts';

const cluster = await useCluster({ userApi: false });
const { scenario } = scenariosOn(cluster);
await cluster.startOperator();

test('an object with labels and annotations beside its metadata is created without them', async () => {
  const { enforce, staysAtRest } = await scenario('slip');
  const made = namespace('slip-made');
  await enforce([{ ...made, labels: { tier: 'low' }, annotations: 'a=b' }]);
  expect((await cluster.admin.get(made)).metadata.labels).not.toHaveProperty('tier');
  await staysAtRest();
});
