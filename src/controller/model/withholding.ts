import { RECORD_ANNOTATION } from '../../api/markers.ts';
import { groupKind, isObject, type KubeObject } from '../../api/object.ts';
import { patches } from '../../enforce/policy.ts';
import { isBinding, isNamespacedRole } from '../../enforce/prune/access.ts';
import { parseOrNothing } from '../../enforce/records/record.ts';
import { Snapshots } from '../../enforce/snapshot.ts';
import type { Wanted } from './claims.ts';
import type { Model } from './model.ts';
import { type Claim, type Pair, writes } from './rows.ts';

// A retained Namespace keeps its labels and its objects, by which other configs would go on giving access to the team
// that has left. So no config's access is wanted in it, and no binding is wanted for it as a source.

type Selection = Pick<Pair, 'config' | 'source'>;

export interface Grant {
  /** Group and kind. */
  readonly type: string;
  readonly namespace: string;
  /** It is a Secret whose template read a Secret. */
  readonly isCopy?: boolean | undefined;
}

export function withholdsBindings({ config, source }: Selection): boolean {
  return config.sources.type === 'Namespace' && config.retainedNamespaces.has(source);
}

/** The retained Namespace because of which the object is not wanted, whatever the pair's templates render. */
export function withheldBy(
  pair: Pair,
  { type, namespace, isCopy }: Grant,
  wanted?: readonly Wanted[],
): string | undefined {
  if (isBinding(type) && withholdsBindings(pair)) return pair.source;
  const isAccess = isBinding(type) || isNamespacedRole(type) || isCopy;
  if (!isAccess || !pair.config.retainedNamespaces.has(namespace)) return undefined;
  // A source that renders the Namespace itself has come back to it.
  const isHome = (each: Wanted | Claim): boolean =>
    each.resource.kind === 'Namespace' &&
    ('entry' in each ? each.entry : each).name === namespace &&
    writes(each) &&
    !patches(each);
  return (wanted ?? pair.claims).some(isHome) ? undefined : namespace;
}

/** The retained Namespaces that have cost the pair a claim. */
export function retentionsAffecting(pair: Pair): string[] {
  return [...pair.config.retainedNamespaces].flatMap(([name, deprived]) =>
    deprived.get(idOf(pair)) === pair ? name : [],
  );
}

function idOf({ config, source }: Selection): string {
  return `${config.key} ${source}`;
}

/** Knows which Namespaces are retained, and takes claims away and gives them back as that changes. */
export class Withholding {
  readonly #model: Model;
  /** For each retained Namespace, the pairs that it has cost a claim, by their config and source. */
  readonly namespaces = new Map<string, Map<string, Pair>>();

  constructor(model: Model) {
    this.#model = model;
  }

  /** `namespace` is undefined for one that is gone. */
  namespaceChanged(name: string, namespace: KubeObject | undefined): void {
    const deprived = this.namespaces.get(name);
    if (this.#isRetained(namespace) === (deprived !== undefined)) return;
    if (deprived) {
      this.namespaces.delete(name);
      for (const pair of deprived.values()) this.#model.pairs.invalidate(pair, 'fresh');
    } else {
      this.namespaces.set(name, new Map());
      this.#withhold(name);
    }
  }

  /** What a rendering may claim. */
  admitted(pair: Pair, wanted: readonly Wanted[]): readonly Wanted[] {
    if (this.namespaces.size === 0) return wanted;
    return wanted.filter(
      (each) => !writes(each) || !this.#withholds(pair, { ...each, type: groupKind(each.resource) }, wanted),
    );
  }

  /** The record decides, since anyone who may label a Namespace could set or remove the label. */
  #isRetained(namespace: KubeObject | undefined): boolean {
    if (!namespace?.metadata.annotations?.[RECORD_ANNOTATION]?.includes('"retained":')) return false;
    const record = parseOrNothing(new Snapshots(this.#model.seals).live(namespace).record);
    return isObject(record) && record.retained !== undefined;
  }

  #withhold(name: string): void {
    const { configs, kinds, claims } = this.#model;
    const inside = kinds.entriesIn(name);
    const ofSource = configs.all.flatMap(({ pairs }) => pairs.get(name) ?? []);
    const isWithheld = ({ pair, entry: { kind, namespace }, isCopy }: Claim): boolean =>
      this.#withholds(pair, { type: kind.type, namespace, isCopy });
    for (const pair of new Set([...inside.flatMap((entry) => entry.claims.map(({ pair }) => pair)), ...ofSource]))
      claims.drop(pair, pair.claims.filter(writes).filter(isWithheld));
    // A failing template may have been holding some of it.
    for (const entry of inside) if (entry.unwanted) this.#model.entryChanged(entry, 'fresh');
  }

  #withholds(pair: Pair, grant: Grant, wanted?: readonly Wanted[]): boolean {
    const name = withheldBy(pair, grant, wanted);
    if (name !== undefined) this.namespaces.get(name)?.set(idOf(pair), pair);
    return name !== undefined;
  }
}
