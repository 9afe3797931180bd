import type { KubeObject } from '../../api/object.ts';
import { Owners } from '../../enforce/compare/owners.ts';
import { declaredBy } from '../../enforce/patch/fields.ts';
import type { PatchPart } from '../../enforce/patch/record.ts';
import { type Neighbours, revise } from '../../enforce/patch/revise.ts';
import { Seals } from '../../enforce/records/seals.ts';
import { type Content, contentOf, type Snapshot } from '../../enforce/snapshot.ts';
import type { Report } from '../../manifests/report.ts';
import { describeObject } from './admit.ts';

export interface RenderedPatch {
  readonly object: KubeObject;
  readonly desired: Snapshot;
  /** `<kind>/<name>`. */
  readonly config: string;
  readonly source: string;
  readonly subject: string;
}

/** All patches on one object as one, settled as the operator would if they came in this order. */
export function mergePatches(
  patches: readonly RenderedPatch[],
  managedAt: Neighbours['managedAt'],
  report: Report,
): KubeObject {
  const [{ object: first }] = patches as [RenderedPatch];
  const content: Content = { metadata: { labels: {}, annotations: {} } };
  const owners = Owners.of([], '');
  const records: { v: 1; config: string; at: string; parts: readonly PatchPart[] }[] = [];
  for (const { desired, config, source, subject } of patches) {
    const declaration = { ...declaredBy(contentOf(desired), content, owners), orphan: false };
    // As another config's, since the same source's earlier template must not be withdrawn.
    const neighbours = { records, awaits: (): boolean => false, managedAt };
    const { parts, conflicts } = revise(
      {
        content,
        owners,
        neighbours,
        uid: '',
        manager: '',
        config: '',
        parts: [],
        seals: new Seals(),
        isSecret: false,
        baseline: '',
      },
      [{ source, declarations: [declaration] }],
    );
    records.push({ v: 1, config, at: '', parts });
    for (const why of conflicts.values()) report.error(`${subject}: Conflict: ${describeObject(first)}: ${why}`);
  }
  if (patches.length === 1) return first;
  const { metadata, ...body } = content;
  const { name, namespace } = first.metadata;
  const filled = Object.entries(metadata).filter(([, value]) => Object.keys(value ?? {}).length > 0);
  const identity = { name, ...(namespace && { namespace }) };
  return {
    apiVersion: first.apiVersion,
    kind: first.kind,
    metadata: { ...identity, ...Object.fromEntries(filled) },
    ...body,
  };
}
