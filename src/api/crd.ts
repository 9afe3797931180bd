import * as z from 'zod';
import { API_GROUP, CONFIG_KINDS, type ConfigKind } from './kinds.ts';
import type { JsonObject, KubeObject } from './object.ts';
import { SPEC_SCHEMAS } from './spec.ts';
import { STATUS_SCHEMA } from './status.ts';

const COLUMNS: JsonObject[] = [
  { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  { name: 'Sources', type: 'integer', jsonPath: '.status.sources' },
  { name: 'Objects', type: 'integer', jsonPath: '.status.objects' },
  { name: 'Failed', type: 'integer', jsonPath: '.status.failed' },
  { name: 'Failed-Sources', type: 'integer', jsonPath: '.status.failedSources' },
  { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  { name: 'Message', type: 'string', priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message' },
];

function structural(schema: z.ZodType): JsonObject {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    override: ({ jsonSchema }): void => {
      // A structural schema may not close an object, and the format already bounds an integer.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.type === 'integer') delete jsonSchema.maximum;
      // The server takes a choice of types in this one form only.
      if (jsonSchema['x-kubernetes-int-or-string']) jsonSchema.anyOf = [{ type: 'integer' }, { type: 'string' }];
    },
  }) as JsonObject;
}

/** With no status at all, Flux takes a config that the operator has yet to see for a healthy one. */
const UNSEEN = { observedGeneration: 0 };

export interface CrdOptions {
  readonly defaultsStatus: boolean;
}

export function crdFor(kind: ConfigKind, { defaultsStatus }: CrdOptions = { defaultsStatus: true }): KubeObject {
  const { plural, source } = CONFIG_KINDS[kind];
  const openAPIV3Schema: JsonObject = {
    description: `${kind} keeps templated objects in place for each selected ${source === 'Object' ? 'object, of any kind' : source}.`,
    type: 'object',
    properties: {
      apiVersion: { type: 'string' },
      kind: { type: 'string' },
      metadata: { type: 'object' },
      spec: structural(SPEC_SCHEMAS[kind].describe('Which sources to select, and what to keep in place for each.')),
      status: {
        ...structural(STATUS_SCHEMA.describe('What the operator last saw and did.')),
        ...(defaultsStatus && { default: UNSEEN }),
      },
    },
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${API_GROUP}` },
    spec: {
      group: API_GROUP,
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() },
      scope: 'Cluster',
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: COLUMNS,
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}
