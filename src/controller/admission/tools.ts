import type { Clock } from '../../kube/clock.ts';
import { hasCode, NotServedError } from '../../kube/errors.ts';
import { outcomeOfError } from '../decide/errors.ts';
import type { ModelView } from '../model/model.ts';
import { failed, type Outcome } from '../model/outcome.ts';
import type { PolicyClient } from './policy-client.ts';

export interface AdmissionTools {
  readonly model: ModelView;
  readonly api: PolicyClient;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** Has the config looked at again, and its status worked out again. */
  readonly changed: () => void;
}

const NO_API = failed(
  'KindNotServed',
  'protect and gatePods need ValidatingAdmissionPolicy in admissionregistration.k8s.io/v1, which this cluster does ' +
    'not serve. It is part of Kubernetes 1.30 and newer',
);

/** `what` is the work that failed, such as "keep the admission policy nco-gate-1f". */
export function failureTo(what: string, error: unknown): Outcome {
  if (error instanceof NotServedError || (hasCode(error, 404) && !error.status.details?.kind)) return NO_API;
  const outcome = outcomeOfError(error);
  return { ...outcome, message: `cannot ${what}: ${outcome.message}` };
}
