import { identityOf, type KubeObject } from '../../api/object.ts';
import { lowest, type Rank, share, type Wanting } from '../../controller/decide/apply/sharing.ts';
import { enforcedBy } from '../../controller/decide/patch/neighbours.ts';
import { writes } from '../../controller/model/rows.ts';
import { type Policy, patches } from '../../enforce/policy.ts';
import { contentOf, Snapshots } from '../../enforce/snapshot.ts';
import type { Report } from '../../manifests/report.ts';
import { describeObject } from './admit.ts';
import type { OutputObject } from './outputs.ts';
import { mergePatches } from './patches.ts';

interface Claim extends Wanting {
  readonly object: KubeObject;
  readonly rank: Rank;
  readonly subject: string;
}

/** Gathers the renderings of each object, and settles between them as the operator would for a new object. */
export class OfflineClaims {
  readonly #byIdentity = new Map<string, Claim[]>();
  readonly #snapshots = new Snapshots();

  add(object: KubeObject, policy: Policy, rank: Rank, subject: string): void {
    const identity = identityOf(object, object.metadata.namespace, object.metadata.name);
    const claims = this.#byIdentity.get(identity) ?? [];
    claims.push({ object, policy, rank, subject, desired: this.#snapshots.desired(object) });
    this.#byIdentity.set(identity, claims);
  }

  /** All that would be written, with the claim that ranks first on an object before the others. */
  outputs(): OutputObject[] {
    return [...this.#byIdentity.values()].flatMap((claims) =>
      claims.filter(writes).map(({ object, policy, subject, rank }) => ({
        object,
        policy,
        subject,
        config: `${rank.configKind}/${rank.configName}`,
      })),
    );
  }

  /** Each object once, and after it the patches on it as one. Conflicts go to the report. */
  settle(report: Report): KubeObject[] {
    return [...this.#byIdentity.values()].flatMap((claims) => {
      const whole = claims.filter((claim) => !patches(claim));
      const parts = claims.filter(patches).map(({ rank, ...claim }) => ({
        ...claim,
        source: rank.source,
        config: `${rank.configKind}/${rank.configName}`,
      }));
      const managedAt = enforcedBy(whole, ({ subject }) => subject);
      return [
        ...(whole.length > 0 ? [settleWhole(whole, report)] : []),
        ...(parts.length > 0 ? [mergePatches(parts, managedAt, report)] : []),
      ];
    });
  }
}

function settleWhole(claims: readonly Claim[], report: Report): KubeObject {
  const writers = claims.filter(writes);
  const holder = lowest(writers.length > 0 ? writers : claims, ({ rank }) => rank) as Claim;
  if (writers.length <= 1) return holder.object;
  const { desired, conflicts, overridden } = share(holder, writers, ({ subject }) => subject);
  const name = describeObject(holder.object);
  for (const [{ subject }, path] of conflicts)
    report.error(`${subject}: Conflict: ${name} differs at ${path} from that of ${holder.subject}`);
  // Within one config it is usual, as when each team's rendering of a shared object carries the team's name.
  for (const [{ subject, rank }, why] of overridden)
    if (rank.configName !== holder.rank.configName) report.warn(`${subject}: ${name}: ${why}`);
  const { labels, annotations } = contentOf(desired).metadata;
  const merged = Object.entries({ labels, annotations }).filter(([, map]) => Object.keys(map).length > 0);
  return { ...holder.object, metadata: { ...holder.object.metadata, ...Object.fromEntries(merged) } };
}
