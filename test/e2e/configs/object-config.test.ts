import { afterAll, describe } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import { testInstalls } from './object-config/installs.ts';
import { testPruning } from './object-config/pruning.ts';
import { testReadyMade } from './object-config/ready-made.ts';
import { testSelection } from './object-config/selection.ts';
import { stageOn } from './object-config/stage.ts';
import { testTenants } from './object-config/tenants.ts';

const cluster = await useCluster({ controllers: [], userApi: false });
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());
const stage = stageOn(cluster, proxy, await cluster.startOperator({ server: proxy.server }));

describe.concurrent('an ObjectConfig', () => {
  testSelection(stage);
  testPruning(stage);
  testTenants(stage);
});
// These select by labels of their own and can render any name, so they would wait for the failing configs above.
describe.concurrent('a ready-made ObjectConfig', () => testReadyMade(stage));
describe('an install', () => testInstalls(stage));
