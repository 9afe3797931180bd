import type { StringMap } from '../../api/object.ts';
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

/** The names of the spec's waves that could take none of the sources with these labels. */
export function emptyWaves(spec: ConfigSpec, sources: Iterable<StringMap | undefined>): string[] {
  const waves = wavesOf(spec).slice(0, -1);
  const empty = new Set(waves);
  for (const labels of sources) {
    if (empty.size === 0) break;
    for (const wave of waves) {
      if (!wave.matches(labels)) continue;
      empty.delete(wave);
      if (wave.maxSources === undefined) break;
    }
  }
  return [...empty].map(({ name }) => name);
}
