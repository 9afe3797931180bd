import type { LabelSelector } from '../api/spec.ts';
import { compileSelector, LABEL_KEY, LABEL_VALUE, type Matcher, type Requirement, requirementsOf } from './selector.ts';

const CLAUSE = /^(!?)\s*([^\s!=(),]+)(?:\s*(==?|!=)\s*(\S*)|\s+(in|notin)\s*\(([^()]*)\))?$/;
const COMMA_BETWEEN_CLAUSES = /,(?![^()]*\))/;
const MAX_LENGTH = 10_000;

/** Takes what `kubectl get -l` does. The empty text matches everything. */
export function compileSelectorText(text: string): Matcher {
  if (text.length > MAX_LENGTH) throw new Error(`the selector is longer than ${MAX_LENGTH} characters`);
  const clauses = text.trim() === '' ? [] : text.split(COMMA_BETWEEN_CLAUSES);
  return compileSelector('selector', { matchExpressions: clauses.map(requirementOf) });
}

/** Checks each label on its own, so that no value can add a clause. */
export function selectorTextOf(labels: readonly (readonly [string, unknown])[]): string {
  const clauses = labels.map(([key, value], index) => {
    if (LABEL_KEY.test(key) && typeof value === 'string' && LABEL_VALUE.test(value)) return `${key}=${value}`;
    throw new Error(`entry ${index + 1} of the selector is not a valid label with a string for its value`);
  });
  return clauses.join(',');
}

/** A valid selector, as the server takes it, without the keys that it must not filter by. */
export function serverSelectorOf(selector: LabelSelector | undefined, isLeftOut?: (key: string) => boolean): string {
  const requirements = requirementsOf(selector).filter(({ key }) => !isLeftOut?.(key));
  const clauses = requirements.map(({ key, operator, values = [] }) => {
    if (values.length === 0) return operator === 'Exists' ? key : `!${key}`;
    if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`;
    return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return clauses.sort().join(',');
}

/** A selector that matches all that any of these from `serverSelectorOf` does: the clauses that they share. */
export function commonSelectorOf(selectors: readonly string[]): string {
  const [first = [], ...others] = selectors.map((text) => text.split(COMMA_BETWEEN_CLAUSES));
  return first.filter((clause) => others.every((clauses) => clauses.includes(clause))).join(',');
}

function requirementOf(clause: string, index: number): Requirement {
  const [, not, key = '', equality, value = '', membership, list] = CLAUSE.exec(clause.trim()) ?? [];
  const relation = equality ?? membership;
  const values = (list?.split(',') ?? [value]).map((each) => each.trim());
  if (!LABEL_KEY.test(key) || (not && relation) || !values.every((each) => LABEL_VALUE.test(each))) {
    throw new Error(
      `clause ${index + 1} of the selector is not valid; write key=value, key!=value, key in (a,b), key notin (a,b), key or !key`,
    );
  }
  if (!relation) return { key, operator: not ? 'DoesNotExist' : 'Exists' };
  return { key, operator: relation === '!=' || relation === 'notin' ? 'NotIn' : 'In', values };
}
