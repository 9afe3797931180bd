import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** The dearest files among those that do not guard a tenant's data. With them, CI would take over twelve minutes. */
const LONG = [
  'test/e2e/commands/{diff,diff-base,explain,preview,render,report,run-command,test-command}.test.ts',
  'test/e2e/configs/rendering.test.ts',
  'test/e2e/conformance/{model-conformance,schema-agreement}.test.ts',
  'test/e2e/enforce/{protection-kills,server-defaults}.test.ts',
  'test/e2e/faults/{isolation,load,seeded-random}.test.ts',
  'test/e2e/install/install.test.ts',
  'test/unit/packaging/release.test.ts',
];
// No project is isolated, since loading the modules anew for each file would take about a second each time.
const OFFLINE = { testTimeout: 180_000, isolate: false };
const ON_A_SERVER = { testTimeout: 300_000, hookTimeout: 300_000, maxConcurrency: 12, isolate: false };

export default defineConfig({
  test: {
    // Each end-to-end file has a control plane of its own and often waits, so there are more workers than cores.
    maxWorkers: Math.min(availableParallelism() + 3, 8),
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], exclude: LONG, ...OFFLINE } },
      { test: { name: 'e2e', include: ['test/e2e/**/*.test.ts'], exclude: LONG, ...ON_A_SERVER } },
      { test: { name: 'long', include: LONG, ...ON_A_SERVER } },
    ],
  },
});
