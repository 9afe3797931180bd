import type { AdmissionStanding } from '../admission/config-policies.ts';
import type { Summary } from './summary.ts';
import type { ConfigVerdict } from './verdict.ts';

export function withAdmission(summary: Summary, standing: AdmissionStanding | undefined): Summary {
  if (!standing) return summary;
  return {
    ...summary,
    problems: [...summary.problems, ...standing.problems],
    warnings: [...summary.warnings, ...standing.warnings],
    // `nco pause` returns once the status shows its pause, and the edit that follows must not be refused.
    pauses: summary.pauses.filter(({ target }) => !standing.unlifted.includes(target)),
  };
}

/** A config is not Ready until its policies are in force. */
export function awaitingAdmission(verdict: ConfigVerdict, standing: AdmissionStanding | undefined): ConfigVerdict {
  if (verdict.phase !== 'ready' || !standing?.awaited) return verdict;
  return { phase: 'progressing', reason: 'Progressing', message: standing.awaited };
}
