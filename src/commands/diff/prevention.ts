import { PROTECTED_BY_LABEL } from '../../api/markers.ts';
import { openLabel } from '../../controller/admission/gate-policies.ts';
import { placementOf } from '../../controller/admission/in-place.ts';
import { isExempt } from '../../controller/admission/policy.ts';
import type { ConfigState, Pair } from '../../controller/model/rows.ts';
import { andMore } from '../../controller/report/remarks.ts';
import { contentOf, type Snapshot } from '../../enforce/snapshot.ts';
import type { Preview } from './preview.ts';

/** `protect` and `gatePods` change only markers, which a diff does not show, but they decide what tenants can do. */
export function notesOnPrevention(preview: Preview, config: ConfigState): string[] {
  const { writer, relevance } = preview;
  const counts = { gain: 0, lose: 0 };
  for (const [entry, { before, after, config: author, source }] of writer.changes) {
    if (author !== config || !before || !after || !relevance.part(config, source, entry)) continue;
    if (isProtected(before) !== isProtected(after)) counts[isProtected(after) ? 'gain' : 'lose']++;
  }
  const pairs = config.plan.spec.gatePods ? [...config.pairs.values()] : [];
  const closed = pairs.filter((pair) => staysClosed(preview, pair)).map(({ source }) => source);
  return [
    ...(counts.gain > 0 ? [`objects that would become protected: ${counts.gain}`] : []),
    ...(counts.lose > 0 ? [`objects that would lose their protection: ${counts.lose}`] : []),
    ...(closed.length > 0 ? [`its gate would accept no Pod in ${closed.sort()[0]}${andMore(closed.length)}`] : []),
  ].map((note) => `${config.key}: ${note}`);
}

function isProtected(snapshot: Snapshot): boolean {
  return snapshot.metadata.includes(PROTECTED_BY_LABEL) && PROTECTED_BY_LABEL in contentOf(snapshot).metadata.labels;
}

function staysClosed({ model, relevance }: Preview, pair: Pair): boolean {
  const { config, source } = pair;
  const { uid, labels } = model.sources.namespaceOf(source)?.metadata ?? {};
  const isOpen = uid !== undefined && labels?.[openLabel(config.key)] === uid;
  const isGated = !isExempt(model.settings.scope, source) && relevance.part(config, source);
  return isGated && !isOpen && placementOf(pair) !== 'inPlace';
}
