import { SUSPENDED } from '../../../model/outcome.ts';
import type { Claim } from '../../../model/rows.ts';
import { isActive } from '../../standing.ts';
import type { Move } from '../../step.ts';
import { SETTLED } from '../../step.ts';
import type { View } from '../../view.ts';

/** A config that is suspended, or is being deleted, writes nothing. */
export function configIsActive(_view: View, claim: Claim): Move | undefined {
  return isActive(claim) ? undefined : { outcome: SUSPENDED, step: SETTLED };
}
