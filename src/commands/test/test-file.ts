import * as z from 'zod';

// The JSON Schema for test files is generated from this.

const name = z.string().min(1);

const manifest = z.looseObject({
  apiVersion: name,
  kind: name,
  metadata: z.looseObject({ name, namespace: z.string().optional() }),
});

const pattern = z.record(z.string(), z.unknown());

const testCase = z.strictObject({
  name: name.describe('What the test shows.'),
  given: z.array(manifest).optional().describe('Sources, and objects for lookup to find.'),
  now: name.optional().describe('The time that templates see: RFC 3339, or a date. When absent, the present.'),
  expect: z.array(pattern).optional().describe('Each must be part of some rendered object.'),
  absent: z.array(pattern).optional().describe('None may be part of a rendered object.'),
  error: name.optional().describe('Text that a render error must contain. When absent, any error fails the test.'),
  rejected: name.optional().describe('Text that a rejection must contain. When absent, any rejection fails the test.'),
});

export const TEST_FILE_SCHEMA = z.strictObject({
  files: z
    .array(name)
    .min(1)
    .describe('Files and folders with the configs, and with objects for every test. Relative to this file.'),
  tests: z.array(testCase).min(1).describe('Each test renders the configs afresh.'),
});
