import * as z from 'zod';
import type { ConfigKind } from './kinds.ts';
import type { ObjectMeta } from './object.ts';
import type { ConfigStatus } from './status.ts';

// The CRDs are generated from these schemas. Add optional fields only, and no defaults: OLM refuses other changes.

const requirement = z.strictObject({
  key: z.string().describe('The key to test.'),
  operator: z.string().describe('In, NotIn, Exists or DoesNotExist.'),
  values: z.array(z.string()).optional().describe('Required for In and NotIn; must be empty otherwise.'),
});

const selector = z.strictObject({
  matchExpressions: z.array(requirement).optional().describe('Requirements that must all hold.'),
  matchLabels: z.record(z.string(), z.string()).optional().describe('Keys that must have exactly these values.'),
});

function selectorOn(description: string): z.ZodOptional<typeof selector> {
  return selector.optional().meta({ description, 'x-kubernetes-map-type': 'atomic' });
}

function pathSet(description: string): z.ZodOptional<z.ZodArray<z.ZodString>> {
  return z.array(z.string()).optional().meta({ description, 'x-kubernetes-list-type': 'set' });
}

const template = z.strictObject({
  name: z.string().optional().describe('Names the template in dependsOn, in the status and in errors.'),
  dependsOn: z
    .array(z.string())
    .optional()
    .describe("Templates whose objects for a source must be healthy before this one's are first written."),
  readyWhen: z
    .string()
    .optional()
    .describe('A template that is given the live object, and prints true when it is healthy. When absent, kstatus.'),
  objectTemplate: z.string().describe('A template that renders to zero or more manifests for each source.'),
  excludedPaths: pathSet(
    'Paths that are set at creation and then left alone. .metadata, .status and .spec.replicas always are.',
  ),
  enforcedPaths: pathSet('Paths to enforce although an exclusion covers them.'),
  mode: z
    .enum(['Enforce', 'Exact', 'CreateOnly', 'Once', 'Patch', 'Audit'])
    .optional()
    .describe(
      'Enforce (when absent) holds the declared fields. Exact also removes fields that others add. ' +
        'CreateOnly never updates. Once also never makes a deleted object again. ' +
        "Patch holds fields on someone else's object. Audit only reports.",
    ),
  deletionPolicy: z
    .enum(['Delete', 'Orphan'])
    .optional()
    .describe('What pruning does. When absent, objects that the operator made are deleted and adopted ones stay.'),
  adopt: z
    .boolean()
    .optional()
    .describe("When false, an existing object that is not the operator's is left untouched and reported as Conflict."),
  recreate: z.boolean().optional().describe('Replace the object when an immutable field must change.'),
  protect: z.boolean().optional().describe('The API server refuses to delete the objects, or to change their content.'),
});

const count = z.int32().min(0).meta({ format: 'int32' });

const wave = z.strictObject({
  name: z.string().describe('Names the wave in the status.'),
  labelSelector: selectorOn('The sources that the wave may take. When absent, all.'),
  maxSources: z.union([z.int(), z.string()]).optional().meta({
    description: 'How many of them it takes at most: a number, or a percentage such as "5%".',
    'x-kubernetes-int-or-string': true,
  }),
  soakSeconds: count.optional().describe('How long the wave must be healthy before the next one starts.'),
  manual: z.boolean().optional().describe('The wave waits for nco rollout promote.'),
});

const rollout = z.strictObject({
  waves: z.array(wave).optional().describe('A source is in the first wave that takes it. The rest form a last wave.'),
  maxFailures: count
    .optional()
    .describe('How many sources of one wave may fail before the rollout halts; 0 when absent.'),
  progressDeadlineSeconds: count
    .optional()
    .describe('A source that is not healthy after this long has failed; 600 when absent.'),
});

const commonSpec = z.strictObject({
  labelSelector: selectorOn('Selects sources by label. When absent, all match.'),
  annotationSelector: selectorOn('Selects sources by annotation. When absent, all match.'),
  nameSelector: z
    .strictObject({
      include: z.array(z.string()).optional().describe('The name must match one of these, if there is any.'),
      exclude: z.array(z.string()).optional().describe('The name must match none of these.'),
    })
    .optional()
    .describe('Selects sources by name, with patterns in which * stands for any text. When absent, all match.'),
  templates: z.array(template).optional().describe('What to keep in place for each selected source.'),
  templateEngine: z.enum(['Go', 'Nunjucks']).optional().describe('The language of the templates; Go when absent.'),
  definitions: z.string().optional().describe('Go define blocks or Nunjucks macros that every template can use.'),
  prune: z
    .strictObject({
      delaySeconds: count.optional().describe('How long an object that is no longer rendered waits to be pruned.'),
      maxPending: count.optional().describe('While more objects than this wait, none is pruned. Needs delaySeconds.'),
      keepOnDelete: z
        .boolean()
        .optional()
        .describe('Deleting this config leaves its objects in place, with their markers.'),
    })
    .optional()
    .describe('Guards against pruning too soon or too much.'),
  wait: z.boolean().optional().describe('The config is Ready only when every object is healthy too.'),
  rollout: rollout.optional().describe('An edit of the config reaches its sources in waves.'),
  suspend: z.boolean().optional().describe('Write and delete nothing for this config.'),
  serviceAccount: z
    .strictObject({
      namespace: z.string().min(1).describe("The account's namespace."),
      name: z.string().min(1).describe("The account's name."),
    })
    .optional()
    .describe("Make this config's writes, deletes and lookups as this account."),
});

const namespaceSpec = commonSpec.extend({
  gatePods: z
    .boolean()
    .optional()
    .describe("A selected namespace accepts no Pod until this config's objects for it have been in place once."),
});

const userSpec = commonSpec.extend({
  providerName: z.string().optional().describe('Selects Users with an Identity from this provider.'),
  identityExtraFieldSelector: selectorOn('Selects Users by the extra fields of that same Identity.'),
});

const objectSpec = commonSpec.extend({
  source: z
    .strictObject({
      apiVersion: z.string().min(1).describe('The API group and version, such as apps/v1.'),
      kind: z.string().min(1).describe('The kind, such as Deployment.'),
    })
    .describe('The kind of object to select.'),
  namespaceSelector: selectorOn('Selects sources by the labels of their Namespace. When absent, all match.'),
  crossNamespace: z.boolean().optional().describe('Lets a source that has a namespace render objects outside it.'),
});

export const SPEC_SCHEMAS: Readonly<Record<ConfigKind, z.ZodType<ConfigSpec>>> = {
  NamespaceConfig: namespaceSpec,
  GroupConfig: commonSpec,
  UserConfig: userSpec,
  ObjectConfig: objectSpec,
};

export type LabelSelector = z.infer<typeof selector>;
export type TemplateSpec = z.infer<typeof template>;
export type RolloutSpec = z.infer<typeof rollout>;
export type WaveSpec = z.infer<typeof wave>;
export type ConfigSpec = z.infer<typeof userSpec> & z.infer<typeof namespaceSpec> & Partial<z.infer<typeof objectSpec>>;
export type Mode = NonNullable<TemplateSpec['mode']>;
export type DeletionPolicy = NonNullable<TemplateSpec['deletionPolicy']>;
export type TemplateEngine = NonNullable<ConfigSpec['templateEngine']>;

export type Config = {
  apiVersion: string;
  kind: ConfigKind;
  metadata: ObjectMeta;
  spec?: ConfigSpec;
  status?: ConfigStatus;
};
