import { groupKind, identityOf, type KubeObject } from '../../api/object.ts';
import { spelling } from '../../enforce/compare/list-items.ts';
import { isBinding } from '../../enforce/prune/access.ts';
import type { Rendered } from '../../template/contract.ts';

/**
 * How many expiries to look ahead. Each one that passes has the template rendered again, which finds the later ones.
 */
const MAX_TIMES = 16;

/**
 * When each object stops being rendered, or loses a subject, as `before` turns false. That is worked out now, because
 * the template may fail by then.
 */
export async function expiriesOf(
  rendered: Rendered & { ok: true },
  renderAt: (time: number) => Promise<Rendered>,
): Promise<Map<KubeObject, string>> {
  const expiries = new Map<KubeObject, string>();
  let time = rendered.expiresAt;
  for (let i = 0; time !== undefined && i < MAX_TIMES && expiries.size < rendered.objects.length; i++) {
    const later = await renderAt(time);
    if (!later.ok && later.failure.cause !== 'rejected') break;
    // A template that rejects a request because its time is up does not mean its bindings to last for ever.
    const staying = later.ok ? later.objects : rendered.objects.filter((object) => !isBinding(groupKind(object)));
    const remaining = new Map(staying.map((object) => [identity(object), new Set(subjectsOf(object))]));
    for (const object of rendered.objects) {
      const subjects = remaining.get(identity(object));
      const lasts = subjects && subjectsOf(object).every((subject) => subjects.has(subject));
      if (!lasts && !expiries.has(object)) expiries.set(object, new Date(time).toISOString());
    }
    time = later.expiresAt;
  }
  return expiries;
}

function identity(object: KubeObject): string {
  return identityOf(object, object.metadata.namespace, object.metadata.name);
}

function subjectsOf({ subjects }: KubeObject): string[] {
  return Array.isArray(subjects) ? subjects.map(spelling) : [];
}
