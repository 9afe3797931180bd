import { type KubeObject, mayHaveCrd, sameJson } from '../../api/object.ts';
import { listPaths } from '../../controller/decide/apply/drift.ts';
import { serverBaseline } from '../../controller/decide/apply/dry-runs.ts';
import { type Job, type Move, SETTLED, type Write } from '../../controller/decide/step.ts';
import type { Findings } from '../../controller/decide/view.ts';
import { ApiWriter } from '../../controller/execute/writer.ts';
import { IN_SYNC, type Outcome } from '../../controller/model/outcome.ts';
import { beyond, isDropped } from '../../enforce/compare/baseline.ts';
import { type Difference, isVisible } from '../../enforce/compare/compare.ts';
import { type Content, contentOf, type Live } from '../../enforce/snapshot.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { CRDS, crdName, type Resource } from '../../kube/resource.ts';
import { Estimate } from './estimate.ts';
import { withoutMarkers } from './masking.ts';

const MISSING = outOfOrder('Missing', 'the object is missing');
const UNPRUNED = outOfOrder('Pending', 'it is no longer rendered, and the operator has yet to prune or retain it');
const UNWITHDRAWN = outOfOrder('Pending', 'the operator has yet to withdraw the patch');
const UNPATCHED = outOfOrder('Drifted', 'it is not as the patch says');
const UNFINISHED = outOfOrder('Pending', 'the operator has yet to replace it, or to hand it over');

/** Writes nothing. Each write that the controller comes to is taken for what it says of its object. */
export class CheckingWriter extends ApiWriter {
  readonly #estimate: Estimate;
  /** The kinds of which the caller may not send dry runs. */
  readonly #forbidden = new Set<string>();

  constructor(client: Client) {
    super(client, { dryRun: true });
    const crds = new Map<string, Promise<KubeObject | undefined>>();
    const crdOf = async (resource: Resource): Promise<KubeObject | undefined> => {
      const name = crdName(resource);
      if (mayHaveCrd(resource) && !crds.has(name))
        crds.set(
          name,
          client.get({ resource: CRDS, name }).catch(() => undefined),
        );
      return crds.get(name);
    };
    this.#estimate = new Estimate({ read: (job) => this.read(job), crdOf });
  }

  get isEstimating(): boolean {
    return this.#forbidden.size > 0;
  }

  override dryRunUpdate(job: Job, live: Live, found: readonly Difference[]): Promise<KubeObject> {
    const estimate = (): Promise<KubeObject> => this.#estimate.dryRunUpdate(job, live, found);
    if (this.#forbidden.has(job.entry.kind.type)) return estimate();
    return super.dryRunUpdate(job, live, found).catch((error) => {
      if (!hasCode(error, 403)) throw error;
      this.#forbidden.add(job.entry.kind.type);
      return estimate();
    });
  }

  override dryRunCreate(job: Job, content: Content, name?: string): Promise<KubeObject> {
    return this.#forbidden.has(job.entry.kind.type)
      ? this.#estimate.dryRunCreate(job, content, name)
      : super.dryRunCreate(job, content, name);
  }

  withhold(step: Write, findings: Findings): Move {
    if (step.do !== 'apply' && step.do !== 'takeOver') return { step: SETTLED, outcome: meaningOf(step) };
    const visible = step.found.filter(isVisible);
    // Where the markers need a write anyway, the controller has not asked which differences are the server's own.
    const isUnasked = visible.length > 0 && visible.length < step.found.length;
    const baseline = isUnasked ? serverBaseline({ ...step, findings }, visible) : '';
    if (typeof baseline !== 'string') return { step: baseline };
    const edited = new Set(beyond(baseline, visible));
    const drift = visible.filter((difference) => edited.has(difference) || isDropped(difference));
    return {
      step: SETTLED,
      outcome: drift.length > 0 ? outOfOrder('Drifted', `differs at ${listPaths(drift)}`) : IN_SYNC,
    };
  }
}

function meaningOf(step: Write): Outcome {
  const { unwanted, claims } = step.job.entry;
  if (step.do === 'create') return MISSING;
  if (step.do !== 'patch') return unwanted ? UNPRUNED : UNFINISHED;
  if (claims.length === 0 || step.action.kind === 'withdrawn') return UNWITHDRAWN;
  return sameJson(withoutMarkers(contentOf(step.live)), withoutMarkers(step.content)) ? IN_SYNC : UNPATCHED;
}

function outOfOrder(reason: string, message: string): Outcome {
  return { state: 'drifted', reason, message };
}
