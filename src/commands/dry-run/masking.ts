import { MARKER_PREFIX } from '../../api/markers.ts';
import { isObject, type Json, type JsonObject, own, type StringMap } from '../../api/object.ts';
import { redact } from '../../enforce/secrets.ts';
import type { Content } from '../../enforce/snapshot.ts';

type Value = Json | undefined;

/** This annotation repeats the whole object, Secret values included. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export function withoutMarkers(content: Content): Content {
  const clean = (map: StringMap = {}): StringMap =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !key.startsWith(MARKER_PREFIX) && key !== LAST_APPLIED));
  const { labels, annotations } = content.metadata;
  return { ...content, metadata: { ...content.metadata, labels: clean(labels), annotations: clean(annotations) } };
}

/** A Secret's annotations can hold credentials, as OpenShift's tokens do, so only those that change are shown. */
export function withoutSameAnnotations(content: Content, other: Content): Content {
  const changed = Object.entries(content.metadata.annotations).filter(
    ([key, value]) => own(other.metadata.annotations, key) !== value,
  );
  return { ...content, metadata: { ...content.metadata, annotations: Object.fromEntries(changed) } };
}

/** Both sides of a diff, with Secret values hidden but their changes still visible. */
export function masked(
  before: JsonObject | undefined,
  after: JsonObject,
  isSecret: boolean,
  secrets: readonly string[],
): [Value, Value] {
  const mask = (value: Value, other: Value, side: string, hideAll: boolean): Value => {
    const below = (key: string | number): Value =>
      other && typeof other === 'object' ? own(other as JsonObject, String(key)) : undefined;
    if (Array.isArray(value)) return value.map((item, i) => mask(item, below(i), side, hideAll) ?? null);
    if (isObject(value)) {
      const hides = (key: string): boolean => hideAll || (isSecret && (key === 'data' || key === 'stringData'));
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, mask(item, below(key), side, hides(key))]),
      );
    }
    // What stood where a Secret's value is about to go is probably its previous value.
    const holdsSecret = [value, other].some((text) => typeof text === 'string' && reveals(text, secrets));
    if (value === undefined || !(hideAll || holdsSecret)) return value;
    return other === undefined || other === value ? '<hidden>' : `<hidden, ${side}>`;
  };
  return [mask(before, after, 'old', false), mask(after, before, 'new', false)];
}

/** Encoded together with other text, as in `user:password`, a value has a different base64 spelling. */
function reveals(text: string, secrets: readonly string[]): boolean {
  if (secrets.length === 0) return false;
  const decoded = (text.match(/[A-Za-z0-9+/]{6,}/g) ?? []).map((run) => Buffer.from(run, 'base64').toString());
  const spellings = [text, ...decoded].join('\n');
  return redact(spellings, secrets) !== spellings;
}
