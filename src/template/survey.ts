import type { TypeName } from '../api/object.ts';
import type { TemplateEngine } from '../api/spec.ts';
import { COMPUTED, type Skeleton, STRING, skeletonOf } from './skeleton.ts';
import { lineOf, YamlError } from './yaml/error.ts';
import { parseYamlTree, type TreeNode } from './yaml/tree.ts';
import { isMergeKey } from './yaml/value.ts';

/** Undefined where the template computes any of them. */
export type Literals = readonly string[] | undefined;

export interface Outline {
  /** Several when they stand in different branches. */
  readonly apiVersions: readonly string[];
  readonly kind: string;
  readonly hasNamespace: boolean;
  readonly names: Literals;
  readonly roleKinds: Literals;
  readonly roleNames: Literals;
}

export interface Survey {
  readonly objects: Outline[];
  readonly lookups: TypeName[];
  readonly unknowns: { readonly line: number; readonly cause: string }[];
}

const LOOKUP = new RegExp(
  `${STRING}|(?<![.$\\w])(lookup|mustLookup|lookupAll)\\b(?:[\\s(]+(${STRING})[\\s,]+(${STRING})(?=[\\s,]))?`,
  'g',
);

/** What a template may render and look up, for any source. */
export function surveyTemplate(engine: TemplateEngine, template: string): Survey {
  const skeleton = skeletonOf(engine, template);
  const survey = surveyLookups(skeleton);
  try {
    surveyObjects(skeleton, survey);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const cause = 'the text between its actions is not YAML on its own, so no kind can be read from it';
    survey.unknowns.push({ line: lineOf(skeleton.yaml, error.offset), cause });
  }
  return survey;
}

/** Only their lookups: an object that a definition writes is a computed one to the template that calls it. */
export function surveyDefinitions(engine: TemplateEngine, definitions: string): Survey {
  return surveyLookups(skeletonOf(engine, definitions));
}

function surveyLookups({ actions }: Skeleton): Survey {
  const survey: Survey = { objects: [], lookups: [], unknowns: [] };
  for (const { line, code } of actions) {
    for (const [, call, apiVersion, kind] of code.matchAll(LOOKUP)) {
      if (apiVersion && kind) survey.lookups.push({ apiVersion: apiVersion.slice(1, -1), kind: kind.slice(1, -1) });
      else if (call) survey.unknowns.push({ line, cause: 'the kind or apiVersion of a lookup is computed' });
    }
  }
  return survey;
}

function surveyObjects({ yaml, insertions }: Skeleton, survey: Survey): void {
  const starts: { line: number; column: number }[] = [];
  const visit = (node: TreeNode): void => {
    if (node.type === 'scalar' && node.text === '') return;
    const line = lineOf(yaml, node.start);
    const kinds = literalsAt(node, 'kind');
    const apiVersions = literalsAt(node, 'apiVersion');
    if (node.type === 'list') {
      node.items.forEach(visit);
    } else if (kinds?.every((kind) => kind.endsWith('List')) && childrenAt(node, 'items').length > 0) {
      childrenAt(node, 'items').forEach(visit);
    } else {
      starts.push({ line, column: node.start - yaml.lastIndexOf('\n', node.start) - 1 });
      if (kinds && apiVersions) survey.objects.push(...kinds.map((kind) => outline(node, apiVersions, kind)));
      else survey.unknowns.push({ line, cause: 'the kind or apiVersion of an object is computed' });
    }
  };
  parseYamlTree(yaml).documents.forEach(visit);

  const lines = yaml.split('\n');
  for (const { line, indent } of insertions) {
    const start = starts.findLast((object) => object.line <= line);
    const inObject =
      start && indent >= start.column && !lines.slice(start.line, line).some((text) => text.startsWith('---'));
    if (!inObject) survey.unknowns.push({ line, cause: 'a whole object, with its kind, is computed' });
  }
}

function outline(node: TreeNode, apiVersions: readonly string[], kind: string): Outline {
  return {
    apiVersions,
    kind,
    hasNamespace: childrenAt(node, 'metadata').some((metadata) => childrenAt(metadata, 'namespace').length > 0),
    names: literalsAt(node, 'metadata', 'name'),
    roleKinds: literalsAt(node, 'roleRef', 'kind'),
    roleNames: literalsAt(node, 'roleRef', 'name'),
  };
}

/** All of them: a key repeats when each branch has its own. */
function childrenAt(node: TreeNode, key: string): TreeNode[] {
  if (node.type !== 'map') return [];
  const direct = node.entries.filter(([name]) => name.type === 'scalar' && name.text === key);
  if (direct.length > 0) return direct.map(([, value]) => value);
  const merged = node.entries.filter(([name]) => isMergeKey(name)).map(([, value]) => value);
  return merged
    .flatMap((value) => (value.type === 'list' ? value.items : value))
    .flatMap((map) => childrenAt(map, key));
}

function literalsAt(node: TreeNode, ...path: string[]): Literals {
  let level = [node];
  for (const key of path) {
    const children = level.map((parent) => childrenAt(parent, key));
    if (children.some((found) => found.length === 0)) return undefined;
    level = children.flat();
  }
  const texts = level.map((value) => (value.type === 'scalar' ? value.text : ''));
  // A space is where the lines of two branches ran together.
  return texts.every((text) => /^\S+$/.test(text) && !text.includes(COMPUTED)) ? [...new Set(texts)] : undefined;
}
