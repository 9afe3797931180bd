import { identityOf, type KubeObject } from '../api/object.ts';
import type { Policy } from '../enforce/policy.ts';
import { disagreement, type Rendering } from '../enforce/sharing.ts';
import { Snapshots } from '../enforce/snapshot.ts';
import type { Report } from '../input/report.ts';
import { describeObject } from './admit.ts';

interface Claim {
  readonly object: KubeObject;
  readonly policy: Policy;
  readonly subject: string;
}

/** Keeps the first rendering of each object, and reports a later one that disagrees. */
export class Claims {
  private readonly holders = new Map<string, Claim>();
  private readonly snapshots = new Snapshots();
  private readonly report: Report;

  constructor(report: Report) {
    this.report = report;
  }

  add(object: KubeObject, policy: Policy, subject: string): void {
    const identity = identityOf(object, object.metadata.namespace, object.metadata.name);
    const claim = { object, policy, subject };
    const holder = this.holders.get(identity);
    // An Audit template writes nothing, so it neither holds an object against others nor conflicts.
    if (!holder || (holder.policy.mode === 'Audit' && policy.mode !== 'Audit')) this.holders.set(identity, claim);
    if (!holder || holder.policy.mode === 'Audit' || policy.mode === 'Audit') return;
    const path = disagreement(this.rendering(holder), this.rendering(claim));
    if (path !== undefined) {
      this.report.error(
        `${subject}: Conflict: ${describeObject(object)} differs at ${path} from that of ${holder.subject}`,
      );
    }
  }

  objects(): KubeObject[] {
    return [...this.holders.values()].map(({ object }) => object);
  }

  private rendering({ object, policy }: Claim): Rendering {
    return { desired: this.snapshots.desired(object), policy };
  }
}
