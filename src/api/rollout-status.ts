import * as z from 'zod';

const count = z.int().min(0).meta({ format: 'int64' });

const wave = z.object({
  name: z.string().describe('The name in spec.rollout.waves, or (rest).'),
  sources: count.describe('The sources that it takes.'),
  updated: count.describe('Those that have the new revision.'),
  healthy: count.describe('Those of them that are written and healthy.'),
  failed: count.describe('Those of them that have failed.'),
});

const failure = z.object({
  source: z.string().describe("The source's name."),
  message: z.string().describe('The cause.'),
});

export const ROLLOUT_STATUS = z.object({
  phase: z
    .enum(['Progressing', 'Soaking', 'AwaitingPromotion', 'Halted', 'Complete'])
    .describe('What the rollout is doing.'),
  message: z.string().optional().describe('The same, for people to read.'),
  id: z.string().optional().describe('Names this rollout in a promotion.'),
  revision: z.string().describe('The revision that is rolled out.'),
  completeRevision: z.string().describe('The revision that last reached every source.'),
  lostRevisions: z.array(z.string()).optional().describe("Revisions in use that the operator's store lacks."),
  wave: z.string().optional().describe('The wave that is under way, has halted, or waits to be promoted.'),
  waves: z.array(wave).optional().describe('Each wave, in order.'),
  failures: z.array(failure).optional().describe('The failed sources of that wave, ten at most.'),
});

export type RolloutStatus = z.infer<typeof ROLLOUT_STATUS>;
export type WaveStatus = z.infer<typeof wave>;
