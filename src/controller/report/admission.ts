import type { AdmissionStanding } from '../admission/config-policies.ts';
import { andMore } from './remarks.ts';
import type { Summary } from './summary.ts';
import type { ConfigVerdict } from './verdict.ts';

export function withAdmission(summary: Summary, standing: AdmissionStanding | undefined): Summary {
  if (!standing) return summary;
  return {
    ...summary,
    problems: [...summary.problems, ...standing.problems],
    // `nco pause` returns once the status shows its pause, and the edit that follows must not be refused.
    pauses: summary.pauses.filter(({ target }) => !standing.unlifted.includes(target)),
  };
}

/** A config is not Ready until its policies are in force. Once it has settled, it says what they do not cover, or hold up. */
export function awaitingAdmission(verdict: ConfigVerdict, standing: AdmissionStanding | undefined): ConfigVerdict {
  if (!standing || verdict.phase === 'progressing') return verdict;
  const { awaited, warnings, closed } = standing;
  if (verdict.phase === 'ready' && awaited) return { phase: 'progressing', reason: 'Progressing', message: awaited };
  const closure = closed.length > 0 ? [`its gate accepts no Pod in ${closed[0]}${andMore(closed.length)}`] : [];
  return { ...verdict, message: [verdict.message, ...closure, ...warnings].filter(Boolean).join('; ') };
}
