import { ConfigError } from '../api/errors.ts';
import type { TemplateSpec } from '../api/spec.ts';

/** A template's place among the others of its config. */
export interface Order {
  readonly name: string | undefined;
  readonly dependsOn: readonly { readonly name: string; readonly index: number }[];
  /** The names of all that it depends on, directly or not. */
  readonly after: ReadonlySet<string>;
  readonly hasDependants: boolean;
}

const NAME = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/;

/** As in `2 (quota)`. */
export function templateLabel(index: number, name: string | undefined): string {
  return name === undefined ? String(index) : `${index} (${name})`;
}

/** Names of templates and of waves appear in messages and on command lines, so they are kept plain. */
export function checkName(field: string, name: string): void {
  if (NAME.test(name)) return;
  throw new ConfigError(
    `${field}: ${JSON.stringify(name.slice(0, 100))} is not a valid name; ` +
      'use up to 63 letters, digits, "-", "_" and ".", with a letter or a digit at each end',
  );
}

/** One for each template. Throws a ConfigError on a repeated or unknown name, and on a cycle. */
export function compileOrder(templates: readonly TemplateSpec[]): Order[] {
  const indexes = indexesByName(templates);
  const direct = templates.map(({ dependsOn = [] }, i) =>
    [...new Set(dependsOn)].map((name) => ({ name, index: indexOf(name, indexes, `spec.templates[${i}].dependsOn`) })),
  );
  const closures = new Map<number, Set<string>>();
  const closureOf = (index: number, path: readonly number[]): Set<string> => {
    if (path.includes(index)) {
      const cycle = [...path.slice(path.indexOf(index)), index].map((each) => templates[each]?.name);
      throw new ConfigError(
        `spec.templates[${index}].dependsOn: these templates wait in a cycle: ${cycle.join(' -> ')}`,
      );
    }
    const closure =
      closures.get(index) ??
      new Set(direct[index]?.flatMap((each) => [each.name, ...closureOf(each.index, [...path, index])]));
    closures.set(index, closure);
    return closure;
  };
  const awaited = new Set(direct.flat().map(({ index }) => index));
  return direct.map((dependsOn, index) => ({
    name: templates[index]?.name,
    dependsOn,
    after: closureOf(index, []),
    hasDependants: awaited.has(index),
  }));
}

function indexesByName(templates: readonly TemplateSpec[]): Map<string, number> {
  const indexes = new Map<string, number>();
  for (const [index, { name }] of templates.entries()) {
    if (name === undefined) continue;
    const field = `spec.templates[${index}].name`;
    checkName(field, name);
    if (indexes.has(name)) throw new ConfigError(`${field}: spec.templates[${indexes.get(name)}] is named ${name} too`);
    indexes.set(name, index);
  }
  return indexes;
}

function indexOf(name: string, indexes: ReadonlyMap<string, number>, field: string): number {
  const index = indexes.get(name);
  if (index !== undefined) return index;
  const known = indexes.size > 0 ? `the names are ${[...indexes.keys()].join(', ')}` : 'none has a name';
  throw new ConfigError(`${field}: no template of this config is named ${JSON.stringify(name)}; ${known}`);
}
