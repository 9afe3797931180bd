import { isConfigKind } from '../../api/kinds.ts';
import { describeRenderError } from '../../controller/report/verdict.ts';
import { templateLabel } from '../../enforce/order.ts';
import { describeRef } from '../../kube/resource.ts';
import type { ObjectName, Standing } from '../common/reported.ts';
import { columns, paint, paintState } from '../common/terminal.ts';
import { stateOfError } from '../dry-run/rights.ts';
import type { Interest, Management } from './as-object.ts';
import type { SourceInConfig } from './as-source.ts';
import type { Explanation } from './explanation.ts';
import { describeRevision } from './revision.ts';

type Field = readonly [label: string, value: string | undefined];

const MAX_PATHS = 12;
const ERROR_LABELS: Readonly<Record<string, string>> = { Unknown: 'Not checked', Rejected: 'Rejected' };
const HELD: Readonly<Record<string, string>> = { Audit: 'Compared' };

export function explanationLines({ target, asSource, asObject, warnings }: Explanation): string[] {
  const name = nameOf(target);
  const isOnlyPatched = asObject?.configs.length && asObject.configs.every(({ patch }) => patch);
  const role = isOnlyPatched ? 'a patched object' : 'a managed object';
  const sections = [
    ...(target.exists ? [] : [[`${name} does not exist.`]]),
    ...(asObject ? [[`${name} as ${role}:`, ...indented(objectLines(asObject))]] : []),
    ...(asSource.length > 0 ? [[`${name} as a source:`, ...indented(sourceLines(asSource))]] : []),
    ...(warnings.length > 0 ? [warnings.map((warning) => `${paint('red', 'warning')}: ${warning}`)] : []),
  ];
  if (sections.length === 0) {
    const hint = `For this config's own objects, run nco get ${target.kind.toLowerCase()}/${target.name}.`;
    return [`No config manages ${name}, or selects from its kind.`, ...(isConfigKind(target.kind) ? [hint] : [])];
  }
  return sections.flatMap((lines) => [...lines, '']);
}

function sourceLines(selections: readonly SourceInConfig[]): string[] {
  const weight = ({ selected, objects }: SourceInConfig): number => (selected ? 2 : Math.min(objects.length, 1));
  return selections
    .toSorted((a, b) => weight(b) - weight(a))
    .flatMap(
      ({ config, selected, reason, revision, paused, gate, withholdsBindings, withheldIn, renderErrors, objects }) => {
        const details = [
          ...(revision ? [`its revision is ${describeRevision(revision)}`] : []),
          ...(gate ? [`its gate is ${gate} for Pods`] : []),
          ...(paused && !objects.some(({ state }) => state === 'Paused') ? [`${paintState('Paused')}: ${paused}`] : []),
          ...(withholdsBindings ? ['The Namespace is retained, so its bindings are not rendered'] : []),
          ...(withheldIn
            ? [`It gets no bindings, Roles or copies of Secrets in a retained Namespace: ${withheldIn.join(', ')}`]
            : []),
          ...renderErrors.map((error) => `${paintState(stateOfError(error))}: ${describeRenderError(error)}`),
          ...columns(
            objects.map((object) => [
              nameOf(object) + (object.patch ? ' (patch)' : ''),
              paintState(object.state),
              messageOf(object),
            ]),
          ),
        ];
        if (!selected) return [`${config} does not select it: ${reason}`, ...indented(details)];
        return [
          `${config} selects it${details.length > 0 ? ':' : ', and renders nothing for it'}`,
          ...indented(details),
        ];
      },
    );
}

function objectLines(management: Management): string[] {
  const { configs, renderErrors, sharedWith, adopted, differs, diff, changedBy, lastRepair, pruning } = management;
  const { morePatches } = management;
  const writers = changedBy.map(({ manager, time }) => (time ? `${manager} at ${time}` : manager));
  const errors = renderErrors.map(
    (error): Field => [
      ERROR_LABELS[stateOfError(error)] ?? 'Render error',
      `${error.config}: ${describeRenderError(error)}`,
    ],
  );
  const fields: Field[] = [
    ...configs.flatMap(fieldsOf),
    ['Also patched', morePatches ? `for ${morePatches} more ${morePatches === 1 ? 'source' : 'sources'}` : undefined],
    ...errors,
    ['Shared with', sharedWith?.join(', ')],
    ['Adopted', adopted ? 'yes, it was there before the operator wrote it' : undefined],
    ['Differs at', listed(differs)],
    ['Changed by', writers.join(', ')],
    ['Last repair', lastRepair && `${lastRepair.time}: ${lastRepair.message}`],
    ['Pruning would', pruning],
  ];
  const lines = columns(fields.flatMap(([label, value]) => (value ? [[`${label}:`, value]] : [])));
  return diff.length > 0 ? [...lines, 'The operator would write:', ...diff.map(paintChange)] : lines;
}

function fieldsOf(interest: Interest): Field[] {
  const {
    config,
    source,
    template,
    templateName,
    mode,
    held,
    excluded = [],
    excludedPaths = [],
    patch,
    pruning,
  } = interest;
  const rest = mode === 'Exact' ? '; fields that others add are removed' : '';
  const none = interest.state === 'Unknown' ? undefined : `none renders ${patch ? 'its patch' : 'it'} at present`;
  return [
    ['Config', config],
    ['  Source', source],
    ['  Revision', interest.revision && describeRevision(interest.revision)],
    ['  Template', mode ? `${templateLabel(template ?? 0, templateName)}, in mode ${mode}` : none],
    ['  State', described(interest)],
    [`  ${HELD[mode ?? ''] ?? 'Held'}`, held && `${listed(held) || 'no field'}${rest}`],
    ['  Excluded', listed([...new Set([...excludedPaths, ...excluded])])],
    ['  Protected', interest.protection],
    ['  Pruning would', pruning],
  ];
}

function described(standing: Standing): string {
  return [paintState(standing.state), messageOf(standing)].filter(Boolean).join(': ');
}

/** The status spends no words on an object that is as it should be. */
function messageOf({ state, message = '' }: Standing): string {
  return state === 'MadeOnce' ? 'it was made for this source and has been deleted, so it is not made again' : message;
}

function listed(paths: readonly string[]): string {
  return (
    paths.slice(0, MAX_PATHS).join(', ') + (paths.length > MAX_PATHS ? ` and ${paths.length - MAX_PATHS} more` : '')
  );
}

function paintChange(line: string): string {
  return /^ {2}[-+]/.test(line) ? paint(line[2] === '+' ? 'green' : 'red', line) : line;
}

function nameOf(named: ObjectName): string {
  return describeRef({ ...named, resource: named });
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
