import { revisionOf } from '../../controller/model/revision-specs.ts';
import type { ConfigState } from '../../controller/model/rows.ts';
import { lackToKnowRevision } from '../dry-run/rights.ts';

/** Which revision of a config with `rollout` a source has. */
export interface SourceRevision {
  /** Absent if the caller may not read the operator's store. */
  readonly current?: string | undefined;
  /** The revision that a wave has yet to bring it. */
  readonly awaited?: string | undefined;
  readonly lost?: true | undefined;
}

export function revisionOfSource(config: ConfigState, source: string): SourceRevision | undefined {
  const { plan, revisions } = config;
  if (!plan.spec.rollout || plan.invalid) return undefined;
  if (!revisions) return { current: revisionOf(plan.spec) };
  if (lackToKnowRevision(config, source)) return {};
  const { id, isLost } = revisions.of(source);
  return { current: id, awaited: id === revisions.target ? undefined : revisions.target, lost: isLost || undefined };
}

export function describeRevision({ current, awaited, lost }: SourceRevision): string {
  if (!current) return "not known, since you may not read the operator's store";
  return `${current}${lost ? ', which is lost' : ''}${awaited ? `, until its wave brings ${awaited}` : ''}`;
}
