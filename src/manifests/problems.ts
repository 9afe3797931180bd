import * as z from 'zod';
import { isObject, type Json, type JsonObject } from '../api/object.ts';
import { describePath } from '../template/output/manifest-error.ts';
import { suggestion } from './schema/suggest.ts';

export interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

/** Advice on an unknown key that a schema alone cannot give. `parent` is such as `.spec.templates[]`. */
export type Advisor = (parent: string, key: string) => string | undefined;

/** Where a value does not fit one of our own schemas, in plain words. */
export function problemsAgainst(schema: z.ZodType, value: Json, advisor?: Advisor): Problem[] {
  const issues = schema.safeParse(value, { reportInput: true }).error?.issues ?? [];
  return issues.flatMap((issue): Problem[] => {
    const { path } = issue;
    if (issue.code !== 'unrecognized_keys') return [{ path, message: `${describePath(path)} ${complaint(issue)}` }];
    const parent = path.map((step) => (typeof step === 'number' ? '[]' : `.${String(step)}`)).join('');
    return issue.keys.map((key) => {
      const advice = advisor?.(parent, key) ?? adviceOn(schema, parent, key);
      const field = describePath([...path, key]);
      return { path: [...path, key], message: `unknown field ${field}${advice ? `; ${advice}` : ''}` };
    });
  });
}

function complaint(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'too_small' && issue.origin !== 'number' && issue.minimum === 1) return 'must not be empty';
  if (issue.code !== 'invalid_type') return `is not valid: ${issue.message}`;
  if (issue.input === undefined) return 'is required';
  if (issue.input === null) return 'has no value';
  if (issue.path.at(-1) === 'objectTemplate') return 'must be a string; write "objectTemplate: |"';
  const names: Record<string, string> = { string: 'a string; quote it', array: 'a list', boolean: 'true or false' };
  return `must be ${names[issue.expected] ?? (/^(int|number)$/.test(issue.expected) ? 'a whole number' : 'a map')}`;
}

function adviceOn(schema: z.ZodType, parent: string, key: string): string | undefined {
  if (parent === '' && key === 'namespace') return 'remove it';
  const fields = fieldsOf(z.toJSONSchema(schema) as JsonObject, '');
  const home = fields.findLast((field) => field.name === key && !/annotationSelector|Extra/.test(field.parent));
  if (home) return `it belongs ${home.parent ? `under ${home.parent.slice(1)}` : 'at the top level'}`;
  const meant = suggestion(
    key,
    fields.flatMap((field) => (field.parent === parent ? field.name : [])),
  );
  return meant && `did you mean ${meant}?`;
}

function fieldsOf({ properties, items }: JsonObject, parent: string): { parent: string; name: string }[] {
  if (isObject(items)) return fieldsOf(items, `${parent}[]`);
  return Object.entries(isObject(properties) ? properties : {}).flatMap(([name, schema]) => [
    { parent, name },
    ...fieldsOf(schema as JsonObject, `${parent}.${name}`),
  ]);
}
