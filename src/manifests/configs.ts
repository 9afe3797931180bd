import * as z from 'zod';
import { InputError } from '../api/errors.ts';
import { API_GROUP, API_VERSION, CONFIG_KIND_NAMES, type ConfigKind, isConfigKind } from '../api/kinds.ts';
import { groupOf, isObject, type Json, type JsonObject } from '../api/object.ts';
import { type Config, type ConfigSpec, SPEC_SCHEMAS } from '../api/spec.ts';
import { templateLabel } from '../enforce/order.ts';
import { Layout } from './layout.ts';
import type { Manifest } from './manifests.ts';
import { problemsAgainst } from './problems.ts';
import type { Report } from './report.ts';
import { suggestion } from './schema/suggest.ts';

export interface ConfigFile {
  readonly config: Config;
  /** `file:line: Kind name`, for a message about the field at this path. */
  subject(...path: readonly PropertyKey[]): string;
  /** The same for a template, or for a one-based line of its text. */
  templateSubject(index: number, line?: number): string;
}

/** As `configsIn`, but throws an InputError when there is no config. */
export function requireConfigs(manifests: readonly Manifest[], report: Report, layout?: Layout): ConfigFile[] {
  const configs = configsIn(manifests, report, layout);
  if (configs.length === 0 && !report.failed)
    throw new InputError('the input holds no NamespaceConfig, GroupConfig, UserConfig or ObjectConfig');
  return configs;
}

/** The configs that fit their CRD; the others' problems are reported. */
export function configsIn(
  manifests: readonly Manifest[],
  report: Report,
  layout: Layout = new Layout([]),
): ConfigFile[] {
  const configs = new Map<string, ConfigFile>();
  for (const { object, where } of manifests) {
    const { kind } = object;
    // The API server ignores the namespace of a cluster-scoped object.
    const { namespace: _, ...metadata } = object.metadata;
    const id = `${kind} ${metadata.name}`;
    const subject = (...path: readonly PropertyKey[]): string => `${where(...path)}: ${id}`;
    if (!isConfigKind(kind) || object.apiVersion !== API_VERSION) {
      reportNearMiss(object, subject, report);
      continue;
    }
    const config = withoutNullFields({ ...object, metadata }) as JsonObject;
    const problems = problemsAgainst(schemaOf(kind), config, (parent, key) => adviceOn(kind, parent, key));
    for (const { path, message } of problems) report.error(`${subject(...path)}: ${message}`);
    const earlier = configs.get(id);
    if (earlier) report.warn(`${subject()}: replaces ${earlier.subject()}`);
    if (problems.length === 0)
      configs.set(id, {
        config: config as Config,
        subject,
        templateSubject: templateSubjects(id, where, layout, (config as Config).spec),
      });
  }
  return [...configs.values()];
}

/** Reports an object that is no config but was probably meant to be one. */
function reportNearMiss(
  { kind, apiVersion }: Manifest['object'],
  subject: ConfigFile['subject'],
  report: Report,
): void {
  if (isConfigKind(kind)) {
    const message = `${subject('apiVersion')}: the apiVersion of a ${kind} is ${API_VERSION}`;
    if (apiVersion.includes('redhat')) report.error(message);
    else report.warn(`${message}; skipped`);
    return;
  }
  const meant = groupOf(apiVersion) === API_GROUP && suggestion(kind.normalize('NFKC'), CONFIG_KIND_NAMES);
  if (meant) report.error(`${subject('kind')}: unknown kind; did you mean ${meant}?`);
}

/** Finding a line takes a pass over the file, and each source asks again, so the answers are kept. */
function templateSubjects(
  id: string,
  where: Manifest['where'],
  layout: Layout,
  spec?: ConfigSpec,
): ConfigFile['templateSubject'] {
  const places = new Map<string, string>();
  return (index, line) => {
    const path = ['spec', 'templates', index];
    const label = templateLabel(index, spec?.templates?.[index]?.name);
    const part = line === undefined ? `template ${label}` : `template ${label}, line ${line}`;
    if (!places.has(part)) {
      places.set(part, line === undefined ? where(...path) : layout.within(where(...path, 'objectTemplate'), line));
    }
    return `${places.get(part)}: ${id}: ${part}`;
  };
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

function adviceOn(kind: ConfigKind, parent: string, key: string): string | undefined {
  if (parent === '.spec.templates[]' && /^(apiVersion|kind|metadata|spec)$/.test(key)) {
    return 'a manifest belongs under "objectTemplate: |", indented further';
  }
  if (parent === '.spec' && /^(source|namespaceSelector|crossNamespace)$/.test(key))
    return 'only an ObjectConfig has source, namespaceSelector and crossNamespace';
  return /^(provider|identity)/.test(key) && kind !== 'UserConfig'
    ? 'only a UserConfig has providerName and identityExtraFieldSelector'
    : undefined;
}
