import { ConfigError, messageOf } from '../api/errors.ts';
import type { ConfigSpec, DeletionPolicy, Mode, TemplateSpec } from '../api/spec.ts';
import { parsePath } from './compare/paths.ts';
import { type Rule, Rules, type Verdict } from './compare/rules.ts';
import { type Lock, lockOf } from './lock.ts';
import { compileOrder, type Order } from './order.ts';
import { digest } from './records/digest.ts';
import { checkRollout } from './rollout.ts';

/** The part of a template's policy that pruning needs. It can be read even from an invalid config. */
export interface PrunePolicy {
  readonly mode: Mode;
  readonly deletionPolicy: DeletionPolicy | undefined;
  /** `<index>/<number of templates>`. */
  readonly position: string;
  readonly textDigest: string;
}

/** How one template's objects are held. */
export interface Policy extends PrunePolicy, Order {
  readonly index: number;
  readonly text: string;
  readonly readyWhen: string | undefined;
  readonly adopt: boolean;
  readonly recreate: boolean;
  readonly rules: Rules;
  /** Set with `protect`. */
  readonly lock: Lock | undefined;
}

/** For configs that do not set these themselves. */
export interface PruneDefaults {
  readonly delaySeconds?: number | undefined;
  readonly maxPending?: number | undefined;
  readonly keepOnDelete?: boolean | undefined;
  /** Data is deleted without an approval, as if each template that deletes had `deletionPolicy: Delete`. */
  readonly deleteData?: boolean | undefined;
}

const ALWAYS_EXCLUDED = ['.metadata', '.status', '.spec.replicas'];

export function prunePolicies({ templates = [] }: ConfigSpec): PrunePolicy[] {
  return templates.map((template, index) => prunePolicy(template, index, templates.length));
}

/** One policy for each template. Throws a ConfigError on a malformed path, order, rollout or prune setting. */
export function compilePolicies({ templates = [], prune, rollout }: ConfigSpec): Policy[] {
  if (prune?.maxPending !== undefined && !prune.delaySeconds) {
    throw new ConfigError('spec.prune.maxPending needs spec.prune.delaySeconds: without a delay nothing ever waits');
  }
  if (rollout) checkRollout(rollout);
  const orders = compileOrder(templates);
  return templates.map((template, index) => ({
    ...(orders[index] as Order),
    ...prunePolicy(template, index, templates.length),
    index,
    text: template.objectTemplate,
    readyWhen: template.readyWhen,
    adopt: template.adopt ?? true,
    recreate: template.recreate ?? false,
    ...holdingOf(template, `spec.templates[${index}]`),
  }));
}

/** A template in mode Patch names someone else's object, and fields to hold on it. */
export function patches({ policy }: { readonly policy: PrunePolicy }): boolean {
  return policy.mode === 'Patch';
}

export function neverUpdates({ mode }: PrunePolicy): boolean {
  return mode === 'CreateOnly' || mode === 'Once';
}

function holdingOf(template: TemplateSpec, field: string): Pick<Policy, 'rules' | 'lock'> {
  const rules = rulesOf(template, field);
  return { rules, lock: lockOf(template, rules, field) };
}

function rulesOf(template: TemplateSpec, field: string): Rules {
  const { mode, deletionPolicy, excludedPaths = [], enforcedPaths = [] } = template;
  const rules = [
    ...rulesFor(`${field}.excludedPaths`, [...ALWAYS_EXCLUDED, ...excludedPaths], 'excluded'),
    ...rulesFor(`${field}.enforcedPaths`, enforcedPaths, 'enforced'),
  ];
  if (mode === 'Patch' && deletionPolicy === 'Delete') {
    throw new ConfigError(
      `${field}: mode Patch never deletes its target, so deletionPolicy cannot be Delete; ` +
        'leave it out to withdraw the fields, or set Orphan to keep them',
    );
  }
  // Upstream writes the usual exclusions into every template. Any other would be ignored, and its field overwritten.
  const excluded = mode === 'Patch' && excludedPaths.find((path) => !ALWAYS_EXCLUDED.includes(path));
  if (excluded) {
    throw new ConfigError(
      `${field}: mode Patch holds every field that it declares, so it cannot exclude ${excluded}; ` +
        'leave that field out of the template',
    );
  }
  return Rules.of(mode === 'Patch' ? [] : rules);
}

function prunePolicy(
  { mode = 'Enforce', deletionPolicy, objectTemplate }: TemplateSpec,
  index: number,
  count: number,
): PrunePolicy {
  return { mode, deletionPolicy, position: `${index}/${count}`, textDigest: digest(objectTemplate) };
}

function rulesFor(field: string, paths: readonly string[], verdict: Verdict): Rule[] {
  try {
    return [...new Set(paths)].map(parsePath).flatMap((pattern) => {
      // A Secret's stringData is written as data.
      const patterns = pattern[0] === 'stringData' ? [pattern, ['data', ...pattern.slice(1)]] : [pattern];
      return patterns.map((each) => ({ pattern: each, verdict }));
    });
  } catch (error) {
    throw new ConfigError(`${field}: ${messageOf(error)}`, { cause: error });
  }
}
