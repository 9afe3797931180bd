import { patches } from '../../../../enforce/policy.ts';
import { grantsAccess, revocation } from '../../../../enforce/prune/access.ts';
import type { Claim } from '../../../model/rows.ts';
import { deletionPending } from '../../prune/deleted.ts';
import { type Move, SETTLED } from '../../step.ts';
import type { View } from '../../view.ts';

/** A deleted binding or Role that a finalizer holds has been emptied. A patch must not make it grant something again. */
export function targetIsNotRevoked({ entry: { kind, live } }: View, claim: Claim): Move | undefined {
  if (!live?.terminating || !patches(claim) || !grantsAccess(kind.type) || kind.type === 'Secret') return undefined;
  if (revocation(kind.type, live, undefined).length > 0) return undefined;
  return { outcome: { state: 'skipped', ...deletionPending(live) }, step: SETTLED };
}
