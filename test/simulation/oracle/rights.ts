import { type Call, patcherOf, userOf } from '../runtime/call.ts';
import { keyOfObject, type Stored, valueIn } from '../world/objects.ts';
import { partsOf } from '../world/patches.ts';
import type { Evidence } from './evidence.ts';
import { type Claim, slotOf } from './wants.ts';

/** Each part of a write is made as a config that asked for it, or has passed a dry run as one. */
export function objectionToRights(
  { cluster, history }: Evidence,
  call: Call,
  before: Stored | undefined,
  after: Stored | undefined,
): string | undefined {
  const { request, knowledge } = call;
  const key = keyOfObject((after ?? before) as Stored);
  const user = userOf(request);
  const tried = cluster.dryRuns.filter(
    (each) => each.knowledge === knowledge && pathOf(each.request) === pathOf(request),
  );
  const entitled = ['', user, ...tried.map((each) => userOf(each.request))];
  const claims = [...history.pastClaims(key), ...history.pastPatches(key)];
  const hasAccountOfItsOwn = ({ config }: Claim): boolean =>
    history.moments.every(({ configs }) => !entitled.includes(configs.get(config)?.user ?? 'absent'));
  const isUnasked = (askers: readonly Claim[]): boolean => askers.length > 0 && askers.every(hasAccountOfItsOwn);
  const writer = user || 'the operator';
  if (isUnasked(claims)) return `it was made as ${writer}, and not as its config's account`;
  if (!after) return undefined;
  const value = valueIn(after);
  // A withdrawal gives back the former value, whoever else may ask for the same.
  const isWithdrawal = patcherOf(call) && !partsOf(after).some(({ slots }) => slots.includes('value'));
  const isRendered = !isWithdrawal && claims.every(({ shape }) => shape.lookup !== 'copy');
  const askers = claims.filter((claim) => claim.value === value && slotOf(claim) === 'value');
  if (isRendered && value !== (before && valueIn(before)) && isUnasked(askers))
    return `its value was written as ${writer}`;
  const added = Object.keys(after.metadata.labels ?? {}).filter((label) => !before?.metadata.labels?.[label]);
  const label = added.find((each) => isUnasked(claims.filter(({ shape }) => shape.label === each)));
  return label && `its label ${label} was written as ${writer}`;
}

function pathOf({ path }: Call['request']): string | undefined {
  return path.split('?')[0];
}
