import { parseBoolean } from '../../api/boolean.ts';
import { InputError } from '../../api/errors.ts';
import type { PruneDefaults } from '../../enforce/policy.ts';

export interface PruneFlags {
  readonly pruneDelaySeconds?: string | undefined;
  readonly pruneMaxPending?: string | undefined;
  readonly deleteData?: boolean | string | undefined;
  readonly keepOnDelete?: boolean | string | undefined;
}

export function readPruneDefaults(flags: PruneFlags): PruneDefaults {
  const delaySeconds = count('--prune-delay-seconds', flags.pruneDelaySeconds);
  const maxPending = count('--prune-max-pending', flags.pruneMaxPending);
  if (maxPending !== undefined && !delaySeconds)
    throw new InputError('--prune-max-pending needs --prune-delay-seconds: without a delay nothing ever waits');
  return {
    delaySeconds,
    maxPending,
    keepOnDelete: parseBoolean('--keep-on-delete', String(flags.keepOnDelete ?? false)),
    deleteData: parseBoolean('--delete-data', String(flags.deleteData ?? false)),
  };
}

function count(flag: string, text: string | undefined): number | undefined {
  if (text !== undefined && !/^\d{1,9}$/.test(text))
    throw new InputError(`${flag} must be a whole number of up to nine digits, not "${text}"`);
  return text === undefined ? undefined : Number(text);
}
