import { ConfigError } from '../../api/errors.ts';
import type { Config, ConfigSpec } from '../../api/spec.ts';
import { readyWhenOf } from '../../enforce/health/ready-when.ts';
import {
  compilePolicies,
  type Policy,
  type PruneDefaults,
  type PrunePolicy,
  prunePolicies,
} from '../../enforce/policy.ts';
import type { Scope } from '../../select/scope.ts';
import { compileSelection, type Selection } from '../../select/selection.ts';
import { serverSelectorOf } from '../../select/selector-text.ts';
import { sourceTypeOf } from '../../select/source.ts';
import type { Engines, ReadyWhen, Template } from '../../template/contract.ts';
import { keyedReach, type Reach, reachOf } from '../../template/reach.ts';
import type { SourceQuery } from './rows.ts';

export interface CompiledTemplate {
  readonly policy: Policy;
  readonly template: Template;
  readonly reach: Reach;
  readonly readyWhen?: ReadyWhen | undefined;
}

/** One version of a config's spec, ready to use. */
export interface Plan {
  readonly spec: ConfigSpec;
  readonly suspended: boolean;
  /** The user to act as, if not the operator's own. */
  readonly user: string | undefined;
  readonly delayMs: number;
  readonly maxPending: number;
  readonly keepOnDelete: boolean;
  /** It has `wait`, `dependsOn` or `rollout`. No other config hears of a change of health. */
  readonly tracksHealth: boolean;
  readonly hasReadyWhen: boolean;
  readonly prunePolicies: readonly PrunePolicy[];
  readonly templates: readonly CompiledTemplate[];
  /** The templates that may render a Namespace with `adopt: false`. */
  readonly namespaceMakers: readonly CompiledTemplate[];
  readonly selects: Selection;
  /** Of a valid ObjectConfig. */
  readonly query?: SourceQuery | undefined;
  /** Why the spec cannot be acted on. It then selects nothing, and nothing is pruned for that. */
  readonly invalid?: string;
}

export interface PlanSettings {
  readonly scope: Scope;
  readonly engines: Engines;
  readonly pruneDefaults: PruneDefaults;
}

export function compilePlan(config: Config, { scope, engines, pruneDefaults }: PlanSettings): Plan {
  const spec = config.spec ?? {};
  const { prune = {}, serviceAccount: account, templateEngine: engine = 'Go' } = spec;
  const delaySeconds = prune.delaySeconds ?? pruneDefaults.delaySeconds ?? 0;
  const base = {
    spec,
    suspended: spec.suspend === true,
    user: account && `system:serviceaccount:${account.namespace}:${account.name}`,
    delayMs: delaySeconds * 1000,
    maxPending: prune.maxPending ?? pruneDefaults.maxPending ?? Number.POSITIVE_INFINITY,
    keepOnDelete: prune.keepOnDelete ?? pruneDefaults.keepOnDelete ?? false,
    tracksHealth: asksForHealth(spec),
    hasReadyWhen: (spec.templates ?? []).some(({ readyWhen }) => readyWhen !== undefined),
    prunePolicies: prunePolicies(spec),
  };
  try {
    const selects = compileSelection(config, scope);
    const query = config.kind === 'ObjectConfig' ? queryOf(config, base.user) : undefined;
    const keyed = (reach: Reach): Reach => (query ? keyedReach(reach, !spec.crossNamespace) : reach);
    const templates = compilePolicies({ ...spec, prune: { ...prune, delaySeconds } }).map((policy) => ({
      policy,
      template: engines.compile(engine, policy.text, spec.definitions),
      readyWhen: readyWhenOf(spec, policy.index, engines),
      reach: keyed(reachOf(engine, spec.definitions ? `${spec.definitions}\n${policy.text}` : policy.text)),
    }));
    const namespaceMakers = templates.filter(
      ({ policy, reach }) => !policy.adopt && reach({ kind: 'Namespace' }).length > 0,
    );
    return { ...base, selects, query, templates, namespaceMakers };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return { ...base, selects: (): boolean => false, templates: [], namespaceMakers: [], invalid: error.message };
  }
}

function asksForHealth({ wait, rollout, templates = [] }: ConfigSpec): boolean {
  return wait === true || rollout !== undefined || templates.some(({ dependsOn }) => dependsOn?.length);
}

/** The sources are read as the config's account, or it could copy what that account may not look up. */
function queryOf(config: Config, user: string | undefined): SourceQuery {
  const { labelSelector, namespaceSelector } = config.spec ?? {};
  const selectsNamespaces = namespaceSelector !== undefined;
  const type = sourceTypeOf(config);
  const filter = serverSelectorOf(labelSelector, (key) => mayPatchLabel(config.spec ?? {}, type.kind, key));
  return { type, labelSelector: filter, user, selectsNamespaces };
}

/** A config selects its sources as they would be without its patches, which the server cannot do for it. */
function mayPatchLabel({ templates = [], definitions = '' }: ConfigSpec, kind: string, key: string): boolean {
  const kinds = kind === 'Namespace' ? [kind, 'Project'] : [kind];
  return templates
    .flatMap(({ mode, objectTemplate }) => (mode === 'Patch' ? definitions + objectTemplate : []))
    .filter((text) => kinds.some((each) => text.includes(each)))
    .some((text) => [':', '":', "':"].some((end) => text.includes(key + end)));
}

export function isCurrent(plan: Plan, policy: Policy): boolean {
  return plan.templates[policy.index]?.policy === policy;
}
