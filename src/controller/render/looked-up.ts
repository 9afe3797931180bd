import { groupKind, identityOf, type KubeObject } from '../../api/object.ts';
import { depthAsOutput } from '../../enforce/records/record.ts';
import type { LookupQuery } from '../../template/contract.ts';
import type { SelfLookup } from '../model/rows.ts';
import type { Found } from '../observe/lookup-reading.ts';

type Input = SelfLookup['input'];

/** What one template has looked up in one rendering, to tell which of its objects are among that. */
export class LookedUp {
  /** By identity, with what was found. */
  readonly #named = new Map<string, { readonly input: Input; readonly object: KubeObject | undefined }>();
  readonly #lists = new Map<Input, { readonly type: string; readonly found: Found }>();

  /** `standIn` is the vanished object that the template was given instead. */
  add(query: LookupQuery, input: Input, found: Found, standIn: KubeObject | undefined): void {
    if (!query.name) {
      this.#lists.set(input, { type: groupKind(query), found });
      return;
    }
    const [object = standIn] = found.objects.values();
    const identity = identityOf(query, object ? object.metadata.namespace : query.namespace, query.name);
    if (object || !this.#named.has(identity)) this.#named.set(identity, { input, object });
  }

  find(rendered: KubeObject): SelfLookup | undefined {
    const { namespace = '', name } = rendered.metadata;
    const named = this.#named.get(identityOf(rendered, namespace, name));
    if (named) return selfLookupOf(named.input, named.object);
    for (const [input, { type, found }] of this.#lists) {
      const object = type === groupKind(rendered) ? found.objects.get(`${namespace}/${name}`) : undefined;
      if (object) return selfLookupOf(input, object);
    }
    return undefined;
  }
}

function selfLookupOf(input: Input, object: KubeObject | undefined): SelfLookup {
  return { input, foundForeign: object !== undefined && depthAsOutput(object) === 0 };
}
