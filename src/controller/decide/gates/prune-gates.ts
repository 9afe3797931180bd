import type { Candidate } from '../prune/candidate.ts';
import type { Move } from '../step.ts';
import { configMayPrune } from './prune/config-may-prune.ts';
import { configsAreKnown } from './prune/configs-are-known.ts';
import { contendersAreRendered } from './prune/contenders-are-rendered.ts';
import { delayHasPassed } from './prune/delay-has-passed.ts';
import { dependantsAreGone } from './prune/dependants-are-gone.ts';
import { doesNotStayWithNamespace } from './prune/does-not-stay-with-namespace.ts';
import { heldNoDataAtFirst, holdsNoData } from './prune/holds-no-data.ts';
import { instancesAreDecided } from './prune/instances-are-decided.ts';
import { isNotAudited } from './prune/is-not-audited.ts';
import { isNotBeingDeleted } from './prune/is-not-being-deleted.ts';
import { isNotPaused } from './prune/is-not-paused.ts';
import { namespaceIsUnused } from './prune/namespace-is-unused.ts';
import { onceIsMarked } from './prune/once-is-marked.ts';
import { patchDidNotDeselectItself } from './prune/patch-did-not-deselect-itself.ts';
import { serverAgrees } from './prune/server-agrees.ts';
import { sharersAreRendered } from './prune/sharers-are-rendered.ts';
import { sourceIsInScope } from './prune/source-is-in-scope.ts';
import { sourcesWereMeantToGo } from './prune/sources-were-meant-to-go.ts';
import { successorsAreWritten } from './prune/successors-are-written.ts';
import { templateIsRendered } from './prune/template-is-rendered.ts';

/** Gives what must happen, or be waited for, before the candidate may go. Gives nothing if it has no objection. */
export type PruneGate = (candidate: Candidate) => Move | undefined;

/** An object is deleted or released, and a patch withdrawn, only if none of these objects. They are asked in order. */
const PRUNE_GATES: readonly PruneGate[] = [
  // Is it really no longer wanted?
  configsAreKnown,
  configMayPrune,
  sourceIsInScope,
  templateIsRendered,
  successorsAreWritten,
  sharersAreRendered,
  contendersAreRendered,
  sourcesWereMeantToGo,
  isNotAudited,
  patchDidNotDeselectItself,
  // Would anything be lost with it?
  isNotPaused,
  isNotBeingDeleted,
  namespaceIsUnused,
  instancesAreDecided,
  heldNoDataAtFirst,
  doesNotStayWithNamespace,
  // Is it time?
  delayHasPassed,
  dependantsAreGone,
  onceIsMarked,
  holdsNoData,
  serverAgrees,
];

/** The first gate's objection. All are asked again for every step, so nothing waits between the last and the request. */
export function objectionToPruning(candidate: Candidate): Move | undefined {
  for (const gate of PRUNE_GATES) {
    const objection = gate(candidate);
    if (objection) return objection;
  }
  return undefined;
}
