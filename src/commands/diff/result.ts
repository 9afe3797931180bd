import { type ActionVerb, actionsIn } from './actions.ts';
import { type Group, grouped, type Member } from './groups.ts';
import type { Preview } from './preview.ts';
import { type Remarks, remarksOnPreview } from './remarks.ts';

/** All that a preview has found, as `-o json` prints it. */
export interface Result extends Remarks {
  /** How many objects get each action. */
  readonly summary: Partial<Record<ActionVerb, number>>;
  readonly markersOnly: number;
  readonly changes: readonly Group[];
}

export function resultOf(preview: Preview): Result {
  const { groups, markersOnly } = grouped(actionsIn(preview));
  const summary: Result['summary'] = {};
  for (const { action, count } of groups) summary[action] = (summary[action] ?? 0) + count;
  return { summary, markersOnly, changes: groups, ...remarksOnPreview(preview) };
}

export function totalsOf({ summary, markersOnly, errors }: Result): string {
  const totals = Object.entries(summary).map(([action, count]) => `${count} to ${action}`);
  const objectsGet = markersOnly === 1 ? 'object gets' : 'objects get';
  const markers = markersOnly > 0 ? ` ${markersOnly} ${objectsGet} only the operator's markers.` : '';
  if (errors.length === 0) return `${totals.join(', ') || 'No changes'}.${markers}`;
  return `${totals.join(', ') || 'No change was found'}.${markers} Errors may leave this incomplete.`;
}

/** Such as `update ConfigMap shop/settings`, or `delete 3 RoleBinding objects`. */
export function headingOf({ action, kind, patch, count, objects: [first] }: Group): string {
  const subject = first && count === 1 ? `${kind} ${nameOf(first)}` : `${count} ${kind} objects`;
  return `${action} ${patch && action === 'prune later' ? 'the patch on ' : ''}${subject}`;
}

export function reasonFor({ config, why }: Group): string {
  return [config, why].filter(Boolean).join(': ');
}

function nameOf({ namespace, name }: Member): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Each object, with what the placeholders stand for where its name does not say. */
export function memberLines({ objects }: Group): string[] {
  return objects.map((member) => {
    const others = Object.entries(member.values ?? {}).filter(([placeholder]) => !/^<name(space)?>$/.test(placeholder));
    return [nameOf(member), ...others.map(([placeholder, text]) => `${placeholder} is ${text}`)].join(', ');
  });
}
