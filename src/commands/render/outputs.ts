import { isObject, type Json, type JsonObject, type KubeObject, own, put, sameJson } from '../../api/object.ts';
import { neverUpdates, type Policy, patches } from '../../enforce/policy.ts';

/** Who renders or reads an object. */
export interface Party {
  /** `<kind>/<name>`. */
  readonly config: string;
  /** Names one template for one source. Without it, the config is selecting. */
  readonly subject?: string;
}

/** What one template would write for one source. */
export interface OutputObject extends Required<Party> {
  readonly object: KubeObject;
  readonly policy: Policy;
}

/** As in the operator, a template is not fed with its own object, nor a config with its own patch. */
export function isHiddenFrom(reader: Party, output: OutputObject): boolean {
  return output.subject === reader.subject || (patches(output) && output.config === reader.config);
}

/** The object from the files, if there is one, once these have been written. Of two that disagree, the first wins. */
export function written(file: KubeObject | undefined, outputs: readonly OutputObject[]): KubeObject | undefined {
  const whole = outputs.filter((output) => !patches(output) && !(file && neverUpdates(output.policy)));
  const made = whole.reduceRight<Json | undefined>((below, { object }) => laidOver(below, object, false), file);
  const patched = outputs.filter(patches).reduce((below, { object }) => below && laidOver(below, object, true), made);
  return patched as KubeObject | undefined;
}

function laidOver(below: Json | undefined, top: Json, isPatch: boolean): Json {
  if (isPatch && Array.isArray(below) && Array.isArray(top)) return withItems(below, top);
  if (!isObject(below) || !isObject(top)) return top;
  const result: JsonObject = { ...below };
  for (const [key, value] of Object.entries(top)) put(result, key, laidOver(own(below, key), value ?? null, isPatch));
  return result;
}

/** A patch adds to a list, and knows an item by its name. */
function withItems(list: readonly Json[], items: readonly Json[]): Json[] {
  const result = [...list];
  const keyOf = (item: Json): Json => (isObject(item) ? (item.name ?? item) : item);
  for (const item of items) {
    const index = result.findIndex((other) => sameJson(keyOf(other), keyOf(item)));
    result[index < 0 ? result.length : index] = laidOver(result[index], item, true);
  }
  return result;
}
