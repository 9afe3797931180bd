import { z } from 'zod';
import { API_VERSION, CONFIG_KIND_NAMES } from '../../src/api/kinds.ts';
import { SPEC_SCHEMAS } from '../../src/api/spec.ts';
import { TEST_FILE_SCHEMA } from '../../src/commands/test/test-file.ts';
import type { Files } from './files.ts';

/** JSON Schemas that give editors completion. Draft 7 is the newest that all of them read. */
export function editorSchemaFiles(folder: string): Files {
  const text = (schema: object): string => `${JSON.stringify(schema, null, 2)}\n`;
  return {
    [`${folder}/config.schema.json`]: text(configSchema()),
    [`${folder}/test.schema.json`]: text(draft7(TEST_FILE_SCHEMA.meta({ title: 'nco test file' }))),
  };
}

/** An editor gives precise errors for a choice made by `if`, and vague ones for `oneOf`. */
function configSchema(): object {
  const envelope = z.strictObject({
    apiVersion: z.literal(API_VERSION),
    kind: z.enum(CONFIG_KIND_NAMES),
    metadata: z.looseObject({ name: z.string().min(1) }),
    spec: z.looseObject({}).optional(),
    status: z.unknown().optional(),
  });
  const allOf = CONFIG_KIND_NAMES.map((kind) => {
    const { $schema: _, ...spec } = draft7(SPEC_SCHEMAS[kind]);
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    return { if: { properties: { kind: { const: kind } } }, then: { properties: { spec } } };
  });
  return { ...draft7(envelope.meta({ title: 'nco config' })), allOf };
}

function draft7(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  return z.toJSONSchema(schema, {
    target: 'draft-7',
    override: ({ jsonSchema }): void => {
      // Strict validators refuse what only Kubernetes knows.
      for (const key of Object.keys(jsonSchema)) if (/^(x-kubernetes-|format$)/.test(key)) delete jsonSchema[key];
    },
  });
}
