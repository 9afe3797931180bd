import { isObject, type JsonObject, type KubeObject } from '../../api/object.ts';
import { withoutOwnPatch } from '../../enforce/patch/undo.ts';
import { patches } from '../../enforce/policy.ts';
import { templatesInUse } from '../model/revisions.ts';
import type { ConfigState } from '../model/rows.ts';

/** Cached, since thousands of pairs may share one long list. */
const views = new WeakMap<ConfigState, WeakMap<JsonObject, JsonObject>>();

/** A looked-up object or list without the config's own patches, so that a patch cannot feed on itself. */
export function unpatched(answer: JsonObject, config: ConfigState): JsonObject {
  if (!mayHavePatches(config)) return answer;
  const known = views.get(config) ?? new WeakMap<JsonObject, JsonObject>();
  const view = known.get(answer) ?? viewOf(answer, config);
  views.set(config, known.set(answer, view));
  return view;
}

function mayHavePatches(config: ConfigState): boolean {
  return templatesInUse(config).some(patches) || [...config.kinds.values()].some(({ patched }) => patched);
}

function viewOf(answer: JsonObject, config: ConfigState): JsonObject {
  const { metadata, items } = answer;
  if (isObject(metadata) && metadata.uid !== undefined) return withoutOwnPatch(answer as KubeObject, config);
  if (!Array.isArray(items)) return answer;
  return { ...answer, items: items.map((item) => (isObject(item) ? unpatched(item, config) : item)) };
}
