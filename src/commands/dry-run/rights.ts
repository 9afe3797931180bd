import type { RenderErrorStatus } from '../../api/status.ts';
import { outcomeOfError } from '../../controller/decide/errors.ts';
import { lostRevision } from '../../controller/model/revisions.ts';
import type { ConfigState, Pair } from '../../controller/model/rows.ts';
import { failedCollection } from '../../controller/model/sources.ts';

// Requests are sent with the caller's rights, which say nothing about the operator's.

export interface RenderError extends RenderErrorStatus {
  /** It is only the caller who may not make a lookup, so the template may well work for the operator. */
  readonly unchecked?: true;
  /** The template has called `reject`. */
  readonly rejected?: true;
}

/** How a refusal by RBAC is worded, alone or as a lookup's or a watch's failure. One by admission keeps the server's words. */
const DENIED = /(?:^|(?:: cannot read|^cannot watch) [^:]+: )Forbidden: (.*)/s;

/** Says which right the caller lacks, if that is what this message is about. */
export function lackOfRights(message: string, { plan: { user } }: ConfigState): string | undefined {
  const advice = DENIED.exec(message)?.[1];
  if (advice === undefined) return undefined;
  const grantee = /^grant (\S+) the verb/.exec(advice)?.[1];
  const isCallers = user === undefined || (grantee !== undefined && grantee !== user);
  return isCallers ? `your rights do not allow the check: ${advice}` : undefined;
}

export function stateOfError({ unchecked, rejected }: RenderError): string {
  if (unchecked) return 'Unknown';
  return rejected ? 'Rejected' : 'RenderFailed';
}

/** The right without which the caller cannot tell what the config renders for these sources. */
export function lackToRender(config: ConfigState, sources: readonly string[]): string | undefined {
  const unreadable = failedCollection(config.sources)?.watch.error;
  const errors = sources.flatMap((source) => config.pairs.get(source)?.trouble?.errors ?? []);
  const failures = [...(unreadable ? [outcomeOfError(unreadable)] : []), ...errors];
  return [
    ...failures.map(({ message }) => lackOfRights(message, config)),
    ...sources.map((source) => lackToKnowRevision(config, source)),
  ].find((lack) => lack !== undefined);
}

/** The revision of this source, or else of any, is lost only to the caller, since the operator does not miss it. */
export function lackToKnowRevision(config: ConfigState, source?: string): string | undefined {
  const lost = lostRevision(config, source);
  const isHidden = lost && !config.object.status?.rollout?.lostRevisions?.includes(lost.id);
  return isHidden ? "your rights do not allow the check: the source's revision is in the operator's store" : undefined;
}

export function errorsAsSeenByCaller({ trouble, config }: Pair): RenderError[] {
  return (trouble?.errors ?? []).map((error): RenderError => {
    if (trouble?.rejections?.includes(error)) return { ...error, rejected: true };
    const message = lackOfRights(error.message, config);
    return message ? { ...error, message, unchecked: true } : error;
  });
}
