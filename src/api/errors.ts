/** A mistake in what the user gave the command: shown without a stack trace, with exit code 2. */
export class InputError extends Error {}

/** A config that the CRD admits but that cannot be acted on. */
export class ConfigError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
