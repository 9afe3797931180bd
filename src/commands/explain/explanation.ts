import { InputError } from '../../api/errors.ts';
import { invalidAnnotation } from '../../controller/report/summary.ts';
import { describeRef, type ObjectRef } from '../../kube/resource.ts';
import { confirmOrphans } from '../common/orphans.ts';
import type { ObjectName } from '../common/reported.ts';
import { explainObject, type Management } from './as-object.ts';
import { explainSource, type SourceInConfig } from './as-source.ts';
import { type ExamineOptions, examine } from './examine.ts';

/** A target can be both, such as a Namespace that one config makes and another selects. */
export interface Explanation {
  readonly target: ObjectName & { readonly exists: boolean };
  readonly asSource: readonly SourceInConfig[];
  readonly asObject?: Management | undefined;
  /** The malformed pauses and approvals on those configs. */
  readonly warnings: readonly string[];
}

export async function explain(ref: ObjectRef, options: ExamineOptions): Promise<Explanation> {
  const examination = await examine(ref, options);
  const exists = examination.target.object !== undefined;
  const asSource = explainSource(examination).filter(({ objects }) => exists || objects.length > 0);
  const { client } = options;
  const { configs, interventions } = examination.model;
  const management = await explainObject(examination, client);
  const check = {
    client,
    configs: configs.all.map(({ object }) => object),
    sharedWith: management?.sharedWith,
    onGap: (): void => {},
  };
  const asObject = management && { ...management, configs: await confirmOrphans(management.configs, check) };
  if (!exists && !asObject && asSource.length === 0) {
    const advice = ref.namespace ? `; explain namespace/${ref.namespace} to see why` : '';
    throw new InputError(`there is no ${describeRef(ref)}, and no config is known to render it${advice}`);
  }
  const concerned = new Set([...asSource, ...(asObject?.configs ?? [])].map(({ config }) => config));
  const warnings = configs.all
    .filter(({ key }) => concerned.has(key))
    .flatMap((config) =>
      interventions.malformedOn(config).map((each) => `${config.key}: ${invalidAnnotation(each).message}`),
    );
  const { resource, namespace, name } = ref;
  return {
    target: { apiVersion: resource.apiVersion, kind: resource.kind, namespace, name, exists },
    asSource,
    asObject,
    warnings,
  };
}
