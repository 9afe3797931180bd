import { isProtected, isWatched } from '../../../../select/scope.ts';
import { homeOf, parseSourceKey } from '../../../../select/source.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { SETTLED } from '../../step.ts';

/** A source that the operator's settings hide has not been deselected, so a narrower scope prunes nothing. */
export function sourceIsInScope({ model, config, record }: Candidate): Move | undefined {
  const { scope } = model.settings;
  const home = homeOf((model.configs.get(record.config) ?? config).sources.type, parseSourceKey(record.source));
  if (home === undefined) return undefined;
  if (!isWatched(scope, home)) return hold('kept', 'its source is outside WATCH_NAMESPACE', SETTLED);
  return isProtected(scope, home)
    ? hold('kept', 'its source is in a system namespace, and ALLOW_SYSTEM_NAMESPACES is not set', SETTLED)
    : undefined;
}
