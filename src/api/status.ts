import { z } from 'zod';

const int64 = z.int().min(0).meta({ format: 'int64' });

const condition = z.object({
  type: z.string().max(316).meta({
    pattern:
      '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$',
  }),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().min(1).max(1024).meta({ pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$' }),
  message: z.string().max(32768),
  observedGeneration: int64.optional(),
  lastTransitionTime: z.string().meta({ format: 'date-time' }),
});

const conditions = z.array(condition).meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

const renderError = z.object({
  template: int64.describe('The index in spec.templates.'),
  source: z.string().optional().describe('Absent when the template fails for every source.'),
  line: int64.optional(),
  message: z.string(),
});

export const STATUS_SCHEMA = z.object({
  observedGeneration: int64.optional().describe('The generation that this status describes.'),
  conditions: conditions.optional(),
  sources: int64.optional().describe('Selected sources.'),
  objects: int64.optional().describe('Objects that the templates render.'),
  inSync: int64.optional().describe('Objects that are in place.'),
  failed: int64.optional().describe('Objects that could not be written or pruned.'),
  drifted: int64.optional().describe('Objects that differ from their template under Audit, or are contested.'),
  pendingPrune: int64.optional().describe('Objects that are no longer rendered and wait to be pruned.'),
  renderErrors: z.array(renderError).optional().describe('The first render errors.'),
  lockedResourceStatuses: z
    .record(z.string(), conditions)
    .optional()
    .describe('Conditions by <apiVersion>/<kind>/<namespace>/<name>. Past 50 objects, only those in trouble.'),
  lockedPatchStatuses: z
    .record(z.string(), z.record(z.string(), conditions).meta({ 'x-kubernetes-map-type': 'granular' }))
    .optional()
    .describe('Never written; kept so that a stored status stays valid.'),
  managedKinds: z
    .array(z.object({ apiVersion: z.string(), kind: z.string() }))
    .optional()
    .describe('The kinds in use, which tell a restarted operator where to look for objects to prune.'),
  takenOver: z
    .boolean()
    .optional()
    .describe("The config came with upstream's finalizer, so objects that upstream made count as this operator's."),
});

export type Condition = z.infer<typeof condition>;
export type RenderErrorStatus = z.infer<typeof renderError>;
export type ConfigStatus = z.infer<typeof STATUS_SCHEMA>;
