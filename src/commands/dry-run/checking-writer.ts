import { sameJson } from '../../api/object.ts';
import { listPaths } from '../../controller/decide/apply/drift.ts';
import type { Write } from '../../controller/decide/step.ts';
import { ApiWriter } from '../../controller/execute/writer.ts';
import { IN_SYNC, type Outcome } from '../../controller/model/outcome.ts';
import { isVisible } from '../../enforce/compare/compare.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import type { Client } from '../../kube/client.ts';
import { withoutMarkers } from './masking.ts';

const MISSING = outOfOrder('Missing', 'the object is missing');
const UNPRUNED = outOfOrder('Pending', 'it is no longer rendered, and the operator has yet to prune or retain it');
const UNWITHDRAWN = outOfOrder('Pending', 'the operator has yet to withdraw the patch');
const UNPATCHED = outOfOrder('Drifted', 'it is not as the patch says');
const UNFINISHED = outOfOrder('Pending', 'the operator has yet to replace it, or to hand it over');

/** Writes nothing. Each write that the controller comes to is taken for what it says of its object. */
export class CheckingWriter extends ApiWriter {
  isEstimating = false;

  constructor(client: Client) {
    super(client, { dryRun: true });
  }

  withhold(step: Write): Outcome {
    const { unwanted, claims } = step.job.entry;
    const isPruning = unwanted !== undefined && claims.length === 0;
    if (step.do === 'patch') {
      if (isPruning || step.action.kind === 'withdrawn') return UNWITHDRAWN;
      return sameJson(withoutMarkers(contentOf(step.live)), withoutMarkers(step.content)) ? IN_SYNC : UNPATCHED;
    }
    if (step.do === 'create') return MISSING;
    if (step.do !== 'apply' && step.do !== 'takeOver') return unwanted ? UNPRUNED : UNFINISHED;
    const visible = step.found.filter(isVisible);
    return visible.length === 0 ? IN_SYNC : outOfOrder('Drifted', `differs at ${listPaths(visible)}`);
  }
}

function outOfOrder(reason: string, message: string): Outcome {
  return { state: 'drifted', reason, message };
}
