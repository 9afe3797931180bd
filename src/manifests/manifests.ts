import { InputError } from '../api/errors.ts';
import { API_GROUP, isConfigKind } from '../api/kinds.ts';
import { isObject, type Json, type JsonObject, type KubeObject } from '../api/object.ts';
import { isList } from '../template/output/objects.ts';
import { lineOf, YamlError } from '../template/yaml/error.ts';
import { offsetOf } from '../template/yaml/locate.ts';
import { parseYamlTree, type TreeNode } from '../template/yaml/tree.ts';
import { jsonOf } from '../template/yaml/value.ts';
import { type InputFile, readFiles } from './files.ts';
import type { Report } from './report.ts';
import { isTooLarge, MAX_TOKENS, TOO_LARGE } from './size.ts';
import { syntaxProblem } from './syntax.ts';

export interface Manifest {
  readonly object: KubeObject;
  /** `file:line` of the field at this path. */
  where(...path: readonly PropertyKey[]): string;
}

export interface ParsedFile extends InputFile {
  readonly documents: readonly TreeNode[];
}

/** The documents of each text that has been parsed, for a caller that reads two versions of the same files. */
export type SyntaxTrees = Map<string, readonly TreeNode[]>;

const MAX_REMARKS = 100;
const SOURCE_KINDS: ReadonlySet<unknown> = new Set(['Namespace', 'Group', 'User', 'Identity']);

/** The Kubernetes objects in these paths; other documents are passed over. Throws an InputError naming each bad file. */
export async function readManifests(
  paths: readonly string[],
  report: Report,
  onParsed?: (file: ParsedFile) => void,
  trees: SyntaxTrees = new Map(),
): Promise<Manifest[]> {
  const problems: string[] = [];
  const manifests = (await readFiles(paths)).flatMap((file) => {
    if (isTooLarge(file.text)) throw new InputError(`${file.name}: ${TOO_LARGE}`);
    try {
      const parsed = parse(file, trees);
      onParsed?.(parsed);
      return manifestsIn(parsed, problems, report);
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      if (isChartTemplate(file)) report.warn(`${file.name}: skipped, as it looks like a Helm template`);
      else problems.push(syntaxProblem(file, error));
      return [];
    }
  });
  if (problems.length > 0) throw new InputError(problems.join('\n'));
  return manifests;
}

function isChartTemplate({ found, text }: InputFile): boolean {
  return found && text.includes('{{') && !text.includes(API_GROUP);
}

function parse(file: InputFile, trees: SyntaxTrees): ParsedFile {
  const { text } = file;
  // kubectl ends the last line too.
  const documents =
    trees.get(text) ?? parseYamlTree(text.endsWith('\n') ? text : `${text}\n`, { maxTokens: MAX_TOKENS }).documents;
  trees.set(text, documents);
  return { ...file, documents };
}

function manifestsIn({ name, text, found, documents }: ParsedFile, problems: string[], report: Report): Manifest[] {
  let remarks = 0;
  // Finding a line takes a pass over the text, so a list of a million strays must not ask for each.
  const skip = (where: () => string, why: string): void => {
    if (found) return;
    if (++remarks <= MAX_REMARKS) report.warn(`${where()}: skipped a document ${why}`);
    else if (remarks === MAX_REMARKS + 1) report.warn(`${name}: skipped more documents, which are not listed`);
  };
  const manifests: Manifest[] = [];
  for (const { value, at } of flatten(documents.map(jsonOf), [])) {
    const where = (...path: readonly PropertyKey[]): string =>
      `${name}:${lineOf(text, offsetOf(documents, [...at, ...path]))}`;
    const missing = isObject(value) ? missingField(value) : undefined;
    if (!isObject(value)) skip(where, 'that is not a Kubernetes object');
    else if (missing === undefined) manifests.push({ object: value as KubeObject, where });
    else if (!isNeeded(value, at)) skip(where, `without ${missing}`);
    else if (problems.length < MAX_REMARKS) problems.push(`${where()}: ${missing} is missing, empty or not a string`);
  }
  return manifests;
}

/** Each value with its path. Arrays and Kubernetes lists give their items, and empty values give nothing. */
function* flatten(value: Json | undefined, at: readonly PropertyKey[]): Generator<{ value: Json; at: typeof at }> {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* flatten(item, [...at, index]);
  else if (isObject(value) && isList(value)) yield* flatten(itemsOf(value), [...at, 'items']);
  else if (value) yield { value, at };
}

/** The items of a typed list, as the API server sends it, do not repeat their type. */
function itemsOf({ apiVersion, kind, items }: JsonObject): Json[] {
  const type = kind === 'List' ? {} : { apiVersion, kind: String(kind).replace(/List$/, '') };
  return Array.isArray(items) ? items.map((item) => (isObject(item) ? { ...type, ...item } : item)) : [];
}

function missingField({ apiVersion, kind, metadata }: JsonObject): string | undefined {
  const fields = { apiVersion, kind, 'metadata.name': isObject(metadata) ? metadata.name : undefined };
  return Object.entries(fields).find(([, value]) => typeof value !== 'string' || value === '')?.[0];
}

/** Whether skipping this would silently change the result. A bare list of RBAC subjects has these kinds too. */
function isNeeded({ apiVersion, kind, metadata }: JsonObject, at: readonly PropertyKey[]): boolean {
  if (SOURCE_KINDS.has(kind)) return metadata !== undefined || at.length === 1;
  return isConfigKind(String(kind)) || (kind === undefined && String(apiVersion).startsWith(`${API_GROUP}/`));
}
