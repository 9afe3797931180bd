import { InputError } from '../../api/errors.ts';
import type { LeaseTimes } from '../../kube/lease.ts';
import { milliseconds } from '../common/duration.ts';

export interface LeaseFlags {
  readonly leaderElectLeaseDuration: string;
  readonly leaderElectRenewDeadline: string;
  readonly leaderElectRetryPeriod: string;
}

export function readLeaseTimes(flags: LeaseFlags): LeaseTimes {
  const durationMs = milliseconds('--leader-elect-lease-duration', flags.leaderElectLeaseDuration);
  const renewDeadlineMs = milliseconds('--leader-elect-renew-deadline', flags.leaderElectRenewDeadline);
  const retryPeriodMs = milliseconds('--leader-elect-retry-period', flags.leaderElectRetryPeriod);
  if (renewDeadlineMs >= durationMs) {
    throw new InputError(
      '--leader-elect-renew-deadline must be shorter than --leader-elect-lease-duration, or two replicas could write at once',
    );
  }
  if (retryPeriodMs >= renewDeadlineMs) {
    throw new InputError(
      '--leader-elect-retry-period must be shorter than --leader-elect-renew-deadline, or the Lease is never renewed in time',
    );
  }
  return { durationMs, renewDeadlineMs, retryPeriodMs };
}
