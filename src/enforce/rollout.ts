import { ConfigError } from '../api/errors.ts';
import type { RolloutSpec, WaveSpec } from '../api/spec.ts';
import { compileSelector } from '../select/selector.ts';
import { checkName } from './order.ts';

/** Throws a ConfigError on a repeated wave, or a malformed name, selector or size. */
export function checkRollout({ waves = [] }: RolloutSpec): void {
  for (const [index, wave] of waves.entries()) {
    const field = `spec.rollout.waves[${index}]`;
    checkName(`${field}.name`, wave.name);
    const first = waves.findIndex(({ name }) => name === wave.name);
    if (first < index) throw new ConfigError(`${field}.name: spec.rollout.waves[${first}] is named ${wave.name} too`);
    compileSelector(`rollout.waves[${index}].labelSelector`, wave.labelSelector);
    checkSize(`${field}.maxSources`, wave);
  }
}

function checkSize(field: string, { maxSources }: WaveSpec): void {
  if (maxSources === undefined) return;
  const isValid = typeof maxSources === 'number' ? maxSources >= 1 : /^([1-9][0-9]?|100)%$/.test(maxSources);
  if (isValid) return;
  throw new ConfigError(
    `${field}: ${JSON.stringify(maxSources)} is neither a number from 1 nor a percentage from "1%" to "100%"`,
  );
}
