import { type Call, userOf } from '../runtime/call.ts';
import { keyOfObject, type Stored, valueIn } from '../world/objects.ts';
import type { Evidence } from './evidence.ts';
import type { Claim } from './wants.ts';

/** Each part of a write is made as a config that asked for it, or has passed a dry run as one. */
export function objectionToRights(
  { cluster, history }: Evidence,
  { request, knowledge }: Call,
  before: Stored | undefined,
  after: Stored | undefined,
): string | undefined {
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
  if (value !== (before && valueIn(before)) && claims.every(({ shape }) => shape.lookup !== 'copy'))
    if (isUnasked(claims.filter((claim) => claim.value === value))) return `its value was written as ${writer}`;
  const added = Object.keys(after.metadata.labels ?? {}).filter((label) => !before?.metadata.labels?.[label]);
  const label = added.find((each) => isUnasked(claims.filter(({ shape }) => shape.label === each)));
  return label && `its label ${label} was written as ${writer}`;
}

function pathOf({ path }: Call['request']): string | undefined {
  return path.split('?')[0];
}
