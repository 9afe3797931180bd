import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Each end-to-end file has a control plane of its own and mostly waits, so there are more workers than cores.
    maxWorkers: Math.min(availableParallelism() + 3, 8),
    projects: [
      // Not isolated, since loading the source anew for each file would take as long as the tests.
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000, isolate: false } },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
          maxConcurrency: 12,
        },
      },
    ],
  },
});
