import { isObject, type Json, type KubeObject } from '../../api/object.ts';
import { placeholders, type Recipe } from '../../generated-values/placeholders.ts';
import type { RenderOptions } from '../contract.ts';
import { TemplateError } from '../limits.ts';
import type { RenderedText } from '../text.ts';
import { describePath, type ManifestPath } from './manifest-error.ts';

const IDENTITY = /^(apiVersion|kind|metadata\.(name|generateName|namespace))$/;

/** Checks where a rendering has put its generated values. Throws a TemplateError that names the path. */
export function withGeneratedChecked(
  objects: readonly KubeObject[],
  output: RenderedText,
  { isWrittenOnce }: RenderOptions,
): readonly KubeObject[] {
  if (!placeholders.areIn(output.text)) return objects;
  const holders = new Map<number, KubeObject>();

  const refuse = (object: KubeObject, path: ManifestPath, recipe: Recipe | undefined, problem: string): never => {
    const offset = recipe ? output.text.indexOf(placeholders.of(recipe)) : -1;
    const message = `${object.kind} ${object.metadata.name}: ${describePath(path)} ${problem}`;
    throw new TemplateError('output', message, offset < 0 ? undefined : output.lineAt(offset));
  };
  const problemAt = (object: KubeObject, path: ManifestPath, text: string): string | undefined => {
    if (IDENTITY.test(describePath(path))) return 'holds a generated value, so the object could never be found again';
    if (!isWrittenOnce?.(object, path)) {
      return 'holds a generated value, which cannot be enforced or patched; in a template that makes the object, add the path to excludedPaths, or set mode: CreateOnly';
    }
    for (const { recipe, isWhole } of valuesIn(text)) {
      if ((recipe.make === 'randAscii' || recipe.make === 'genPrivateKey') && !isWhole) {
        return `holds the result of ${recipe.make} within other text, where it cannot be escaped or indented; give it a field of its own`;
      }
      if (!('id' in recipe)) continue;
      const holder = holders.get(recipe.id) ?? object;
      holders.set(recipe.id, holder);
      if (holder !== object) {
        return `holds the same generated value as ${holder.kind} ${holder.metadata.name}, but each object gets its own when it is created; keep the value in one object`;
      }
    }
    return undefined;
  };
  const checked = (object: KubeObject, value: Json, path: ManifestPath): Json => {
    if (Array.isArray(value)) return value.map((item, index) => checked(object, item, [...path, index]));
    if (isObject(value)) {
      const key = Object.keys(value).find((each) => placeholders.areIn(each));
      if (key) refuse(object, path, placeholders.recipesIn(key)[0], 'has a generated value in a key');
      const entries = Object.entries(value).map(([name, item]) => [
        name,
        checked(object, item as Json, [...path, name]),
      ]);
      return Object.fromEntries(entries);
    }
    if (typeof value !== 'string' || !placeholders.areIn(value)) return value;
    const [recipe] = placeholders.recipesIn(value);
    const problem = problemAt(object, path, value);
    if (problem) refuse(object, path, recipe, problem);
    const isNumber = recipe?.make === 'randInt' && value === placeholders.of(recipe) && !isText(path, value, output);
    return isNumber ? placeholders.of({ make: 'number', of: value }) : value;
  };
  return objects.map((object) => checked(object, object, []) as KubeObject);
}

/** Every value that goes into the text, and whether it is all of the text or of a function's argument. */
function* valuesIn(text: string): Generator<{ recipe: Recipe; isWhole: boolean }> {
  for (const recipe of placeholders.recipesIn(text)) {
    yield { recipe, isWhole: text.trim() === placeholders.of(recipe) };
    if ('of' in recipe) yield* valuesIn(recipe.of);
  }
}

function isText([field]: ManifestPath, placeholder: string, { text }: RenderedText): boolean {
  const takesOnlyText = field === 'metadata' || field === 'data' || field === 'stringData';
  return takesOnlyText || text.includes(`"${placeholder}"`) || text.includes(`'${placeholder}'`);
}
