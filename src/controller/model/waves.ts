import { LAST_WAVE } from '../../api/rollout.ts';
import type { ConfigSpec, WaveSpec } from '../../api/spec.ts';
import { compileSelector, type Matcher } from '../../select/selector.ts';

export interface Wave extends WaveSpec {
  /** Whether it may take a source with these labels. */
  readonly matches: Matcher;
}

/** The waves of a valid spec, and the one for the rest. */
export function wavesOf({ rollout }: ConfigSpec): Wave[] {
  const waves: WaveSpec[] = [...(rollout?.waves ?? []), { name: LAST_WAVE }];
  return waves.map((wave) => ({ ...wave, matches: compileSelector('labelSelector', wave.labelSelector) }));
}
