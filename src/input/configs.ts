import { z } from 'zod';
import { InputError } from '../api/errors.ts';
import { API_GROUP, API_VERSION, CONFIG_KIND_NAMES, type ConfigKind, isConfigKind } from '../api/kinds.ts';
import { groupOf, isObject, type Json, type JsonObject } from '../api/object.ts';
import { type Config, SPEC_SCHEMAS } from '../api/spec.ts';
import { describePath } from '../template/output/manifest-error.ts';
import type { Manifest } from './manifests.ts';
import type { Report } from './report.ts';
import { suggestion } from './suggest.ts';

export interface ConfigFile {
  readonly config: Config;
  /** `file:line: Kind name`, for a message about the field at this path. */
  subject(...path: readonly PropertyKey[]): string;
}

type Problem = { readonly path: readonly PropertyKey[]; readonly message: string };

/** The configs that fit their CRD; the others' problems are reported. Throws an InputError when there is no config. */
export function requireConfigs(manifests: readonly Manifest[], report: Report): ConfigFile[] {
  const configs = new Map<string, ConfigFile>();
  for (const { object, where } of manifests) {
    const { kind, apiVersion } = object;
    // The API server ignores the namespace of a cluster-scoped object.
    const { namespace: _, ...metadata } = object.metadata;
    const id = `${kind} ${metadata.name}`;
    const subject = (...path: readonly PropertyKey[]): string => `${where(...path)}: ${id}`;
    if (!isConfigKind(kind)) {
      const meant = groupOf(apiVersion) === API_GROUP && suggestion(kind.normalize('NFKC'), CONFIG_KIND_NAMES);
      if (meant) report.error(`${subject('kind')}: unknown kind; did you mean ${meant}?`);
    } else if (apiVersion !== API_VERSION) {
      const message = `${subject('apiVersion')}: the apiVersion of a ${kind} is ${API_VERSION}`;
      if (apiVersion.includes('redhat')) report.error(message);
      else report.warn(`${message}; skipped`);
    } else {
      const config = withoutNullFields({ ...object, metadata }) as JsonObject;
      const problems = problemsOf(kind, config);
      for (const { path, message } of problems) report.error(`${subject(...path)}: ${message}`);
      const earlier = configs.get(id);
      if (earlier) report.warn(`${subject()}: replaces ${earlier.subject()}`);
      if (problems.length === 0) configs.set(id, { config: config as Config, subject });
    }
  }
  if (configs.size === 0 && !report.failed) {
    throw new InputError('the input holds no NamespaceConfig, GroupConfig or UserConfig');
  }
  return [...configs.values()];
}

/** As the API server does. A null under matchLabels stays, to be refused: dropping it would select more. */
function withoutNullFields(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => withoutNullFields(item) ?? null);
  if (!isObject(value)) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(
    fields.map(([key, field]) => [key, key === 'matchLabels' ? field : withoutNullFields(field)]),
  );
}

function schemaOf(kind: ConfigKind): z.ZodType {
  const free = z.unknown().optional();
  return z.strictObject({
    apiVersion: free,
    kind: free,
    metadata: free,
    status: free,
    spec: SPEC_SCHEMAS[kind].optional(),
  });
}

function problemsOf(kind: ConfigKind, config: JsonObject): Problem[] {
  const issues = schemaOf(kind).safeParse(config, { reportInput: true }).error?.issues ?? [];
  return issues.flatMap((issue): Problem[] => {
    const { path } = issue;
    if (issue.code !== 'unrecognized_keys') return [{ path, message: `${describePath(path)} ${complaint(issue)}` }];
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `unknown field ${describePath([...path, key])}${adviceOn(kind, path, key)}`,
    }));
  });
}

function complaint(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code !== 'invalid_type') return `is not valid: ${issue.message}`;
  if (issue.input === undefined) return 'is required';
  if (issue.path.at(-1) === 'objectTemplate') return 'must be a string; write "objectTemplate: |"';
  const names: Record<string, string> = { string: 'a string; quote it', array: 'a list', boolean: 'true or false' };
  return `must be ${names[issue.expected] ?? (/^(int|number)$/.test(issue.expected) ? 'a whole number' : 'a map')}`;
}

function adviceOn(kind: ConfigKind, parent: readonly PropertyKey[], key: string): string {
  const here = parent.map((step) => (typeof step === 'number' ? '[]' : `.${String(step)}`)).join('');
  const fields = fieldsOf(z.toJSONSchema(schemaOf(kind)) as JsonObject, '');
  const home = fields.findLast((field) => field.name === key && !/annotationSelector|Extra/.test(field.parent));
  const meant = suggestion(
    key,
    fields.flatMap((field) => (field.parent === here ? field.name : [])),
  );
  if (here === '.spec.templates[]' && /^(apiVersion|kind|metadata|spec)$/.test(key)) {
    return '; a manifest belongs under "objectTemplate: |", indented further';
  }
  if (home) return `; it belongs ${home.parent ? `under ${home.parent.slice(1)}` : 'at the top level'}`;
  if (meant) return `; did you mean ${meant}?`;
  return /^(provider|identity)/.test(key) && kind !== 'UserConfig'
    ? '; only a UserConfig has providerName and identityExtraFieldSelector'
    : '';
}

function fieldsOf({ properties, items }: JsonObject, parent: string): { parent: string; name: string }[] {
  if (isObject(items)) return fieldsOf(items, `${parent}[]`);
  return Object.entries(isObject(properties) ? properties : {}).flatMap(([name, schema]) => [
    { parent, name },
    ...fieldsOf(schema as JsonObject, `${parent}.${name}`),
  ]);
}
