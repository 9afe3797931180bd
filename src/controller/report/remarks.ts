import type { MassPrune } from '../../api/status.ts';
import { describePause } from '../decide/pauses.ts';
import type { State } from '../model/outcome.ts';
import type { Summary } from './summary.ts';

const STANDINGS: readonly (readonly [what: string, ...states: State[]])[] = [
  ['paused', 'paused'],
  ['waiting to be written', 'waiting'],
  ['not healthy yet', 'unready'],
  ['waiting to be pruned', 'prunePending', 'pruneBlocked'],
  ['no longer rendered, but held back from pruning', 'held', 'kept'],
  ['no longer rendered, but retained', 'retained'],
  ['deleted, but held by a finalizer', 'deleting'],
];

/** What `Ready` must mention besides its main point, however well all else is. */
export function remarksOn(
  { counts, pauses, unselected, passedOver, rejections }: Summary,
  pruned: MassPrune | undefined,
): string[] {
  const standings = STANDINGS.flatMap(([what, ...states]) => {
    const count = states.reduce((sum, state) => sum + counts[state], 0);
    return count > 0 ? `${count} ${count === 1 ? 'object is' : 'objects are'} ${what}` : [];
  });
  const [pause] = pauses;
  return [
    ...(unselected ? [`no ${unselected} is selected`] : []),
    ...(passedOver
      ? [`${passedOver} matches, but system namespaces are left out unless ALLOW_SYSTEM_NAMESPACES is set`]
      : []),
    ...(pruned ? [`${pruned.objects} objects that were no longer rendered were deleted at ${pruned.time}`] : []),
    ...rejections.slice(0, 1).map(({ source }) => `the source ${source}${andMore(rejections.length)} is rejected`),
    ...standings,
    ...(pause ? [describePause({ ...pause, reason: undefined }) + andMore(pauses.length)] : []),
  ];
}

export function andMore(count: number): string {
  return count > 1 ? ` (and ${count - 1} more)` : '';
}
