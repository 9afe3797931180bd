import { patches } from '../../../../enforce/policy.ts';
import { failed } from '../../../model/outcome.ts';
import type { Claim } from '../../../model/rows.ts';
import { writes } from '../../../model/rows.ts';
import { isTaken } from '../../apply/adoption.ts';
import type { Move } from '../../step.ts';
import { SETTLED } from '../../step.ts';
import type { View } from '../../view.ts';

const NOT_ADOPTED = failed(
  'Conflict',
  "an object of this name exists and is not the operator's; the template sets adopt: false, so it is left as it is",
);

/** A template with `adopt: false` leaves someone else's object alone. */
export function objectIsNotTaken({ model }: View, claim: Claim): Move | undefined {
  if (!writes(claim) || patches(claim) || !isTaken(model, claim)) return undefined;
  return { outcome: NOT_ADOPTED, step: SETTLED };
}
