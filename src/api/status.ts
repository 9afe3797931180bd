import * as z from 'zod';
import { ROLLOUT_STATUS } from './rollout-status.ts';

const int64 = z.int().min(0).meta({ format: 'int64' });

const condition = z.object({
  type: z.string().max(316).meta({
    description: 'What the condition is about, such as Ready.',
    pattern:
      '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$',
  }),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether the condition holds.'),
  reason: z.string().min(1).max(1024).meta({
    description: 'The cause, as one word for programs to read.',
    pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$',
  }),
  message: z.string().max(32768).describe('The cause, for people to read.'),
  observedGeneration: int64.optional().describe('The generation of the config that the condition describes.'),
  lastTransitionTime: z
    .string()
    .meta({ description: 'When the status of the condition last changed.', format: 'date-time' }),
});

const conditions = z.array(condition).meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

const renderError = z.object({
  template: int64.describe('The index in spec.templates.'),
  templateName: z.string().optional().describe("The template's name, if it has one."),
  source: z.string().optional().describe('Absent when the template fails for every source.'),
  line: int64.optional().describe('The line within the template, counted from 1.'),
  message: z.string().describe('What went wrong.'),
});

const managedKind = z.object({
  apiVersion: z.string().describe('The API group and version.'),
  kind: z.string().describe('The kind.'),
  patched: z.boolean().optional().describe('Objects of this kind are patched, not managed.'),
});

const time = (description: string): z.ZodString => z.string().meta({ description, format: 'date-time' });

const pause = z.object({
  target: z.string().describe('The object or source, as <Kind>[.<group>]/<namespace>/<name>.'),
  until: time('When the pause ends.'),
  reason: z.string().optional().describe('Why it was paused.'),
});

const massPrune = z.object({
  objects: int64.describe('How many objects were deleted.'),
  time: time('When the last of them was deleted.'),
  generation: int64.describe('The generation of the config at that time.'),
});

export const STATUS_SCHEMA = z.object({
  observedGeneration: int64.optional().describe('The generation that this status describes.'),
  conditions: conditions.optional().describe('Whether the config is ready, still at work, or needs a person.'),
  sources: int64.optional().describe('Selected sources.'),
  failedSources: int64.optional().describe('Selected sources for which a template fails to render.'),
  rejectedSources: int64.optional().describe('Selected sources that a template rejects.'),
  objects: int64.optional().describe('Objects that the templates render.'),
  inSync: int64.optional().describe('Objects that are in place.'),
  failed: int64.optional().describe('Objects that could not be written or pruned.'),
  drifted: int64.optional().describe('Objects that differ from their template under Audit, or are contested.'),
  pendingPrune: int64.optional().describe('Objects that are no longer rendered and wait to be pruned.'),
  retained: int64.optional().describe('Objects that are no longer rendered, and stay because they hold data.'),
  missingTargets: int64.optional().describe('Objects that a patch names and that do not exist.'),
  paused: int64.optional().describe('Objects that a pause keeps from being written or pruned.'),
  pauses: z.array(pause).optional().describe('The pauses in force, the newest first, and ten at most.'),
  rollout: ROLLOUT_STATUS.optional().describe('How far the latest edit has come, if spec.rollout is set.'),
  lastMassPrune: massPrune.optional().describe('The latest prune that deleted five objects or more.'),
  renderErrors: z.array(renderError).optional().describe('The first render errors.'),
  rejections: z.array(renderError).optional().describe('The first rejected sources, and why.'),
  lockedResourceStatuses: z
    .record(z.string(), conditions)
    .optional()
    .describe('Conditions by <apiVersion>/<kind>/<namespace>/<name>. Past 50 objects, only those in trouble.'),
  lockedPatchStatuses: z
    .record(z.string(), z.record(z.string(), conditions).meta({ 'x-kubernetes-map-type': 'granular' }))
    .optional()
    .describe('Never written; kept so that a stored status stays valid.'),
  managedKinds: z
    .array(managedKind)
    .optional()
    .describe('The kinds in use, which tell a restarted operator where to look for objects to prune.'),
  admissionPolicies: z
    .array(z.string())
    .optional()
    .describe('The ValidatingAdmissionPolicies, and bindings of the same names, that protect and gatePods use.'),
  operatorNamespace: z.string().optional().describe('Where the operator keeps its key and its memory.'),
  patchKey: z.string().optional().describe('Never written; an upgrade moves what an earlier release stored here.'),
  once: z.string().optional().describe('Never written; an upgrade moves what an earlier release stored here.'),
  takenOver: z
    .boolean()
    .optional()
    .describe("Upstream ran this config before, so objects that upstream made count as this operator's."),
  takenOverAt: time('When it was taken over. Upstream made nothing after that.').optional(),
});

export type Condition = z.infer<typeof condition>;
export type RenderErrorStatus = z.infer<typeof renderError>;
export type KindInUse = z.infer<typeof managedKind>;
export type MassPrune = z.infer<typeof massPrune>;
export type ConfigStatus = z.infer<typeof STATUS_SCHEMA>;
