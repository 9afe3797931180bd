import { ConfigError } from '../api/errors.ts';
import { own, type StringMap } from '../api/object.ts';
import type { LabelSelector } from '../api/spec.ts';

export type Matcher = (values: StringMap | undefined) => boolean;

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

const NAME = '[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?';
const KEY = new RegExp(`^(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?/)?${NAME}$`);
const LABEL_VALUE = new RegExp(`^(?:${NAME})?$`);

/** Throws on a selector that could never match, which would otherwise look like an order to prune everything. */
export function compileSelector(field: string, selector: LabelSelector | undefined): Matcher {
  const requirements: Requirement[] = [
    ...Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...(selector?.matchExpressions ?? []),
  ];
  const tests = requirements.map((requirement) => compileRequirement(field, requirement));
  return (values) => tests.every((test) => test(values));
}

function compileRequirement(field: string, { key, operator, values = [] }: Requirement): Matcher {
  const invalid = (cause: string): ConfigError => new ConfigError(`spec.${field}: ${cause}`);
  if (!KEY.test(key)) throw invalid(`"${key}" is not a valid key`);
  // Annotations and identity fields hold free text, so only label values are checked.
  const badValue = field === 'labelSelector' ? values.find((value) => !LABEL_VALUE.test(value)) : undefined;
  if (badValue !== undefined) throw invalid(`"${badValue}" is not a valid label value`);

  if (operator === 'In' || operator === 'NotIn') {
    if (values.length === 0) throw invalid(`${operator} on "${key}" needs at least one value`);
    const listed = new Set<string | undefined>(values);
    return (actual) => listed.has(own(actual, key)) === (operator === 'In');
  }
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (values.length > 0) throw invalid(`${operator} on "${key}" takes no values`);
    return (actual) => (own(actual, key) !== undefined) === (operator === 'Exists');
  }
  throw invalid(`"${operator}" is not an operator; use In, NotIn, Exists or DoesNotExist`);
}
