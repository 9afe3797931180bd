import { MARKER_PREFIX } from '../../api/markers.ts';
import { isObject, type Json } from '../../api/object.ts';
import { targetOf } from '../../controller/decide/apply/target.ts';
import type { Claim } from '../../controller/model/rows.ts';
import { type Difference, differences, isVisible } from '../../enforce/compare/compare.ts';
import { formatPath, type Path } from '../../enforce/compare/paths.ts';
import type { Rules } from '../../enforce/compare/rules.ts';
import type { Target } from '../../enforce/target.ts';
import type { Examined } from './examine.ts';
import { recordIn } from './focus.ts';

export interface HeldPaths {
  /** The paths that the template declares and the operator enforces. */
  readonly held: readonly string[];
  /** The paths that the template declares, and that others may change afterwards. */
  readonly excluded: readonly string[];
}

/** Paths are named down to this depth, and further only where the rules differ below. */
const DEPTH = 2;

/** By the same rules that the operator compares with. */
export function pathsOf(finding: Examined, claim: Claim): HeldPaths {
  const paths = { held: [] as string[], excluded: [] as string[] };
  const walk = (value: Json | undefined, rules: Rules, path: Path): void => {
    if (String(path[2]).startsWith(MARKER_PREFIX)) return;
    const parts = partsToName(value, rules, path);
    if (parts) for (const [step, child] of parts) walk(child, rules.at(step), [...path, step]);
    else paths[rules.verdict === 'excluded' ? 'excluded' : 'held'].push(formatPath(path));
  };
  const { content, rules } = targetFor(finding, claim);
  walk(content, rules, []);
  return paths;
}

/** The members that get a path each. Undefined if the value is named as a whole. */
function partsToName(
  value: Json | undefined,
  rules: Rules,
  path: Path,
): [Path[number], Json | undefined][] | undefined {
  if (Array.isArray(value)) return value.length > 0 && !rules.uniform ? [...value.entries()] : undefined;
  if (!isObject(value)) return undefined;
  const entries = Object.entries(value);
  if (path[0] === 'metadata' && path.length <= DEPTH) return entries;
  return entries.length > 0 && (!rules.uniform || path.length < DEPTH) ? entries : undefined;
}

/**
 * What others have changed or removed, for an object that the controller did not get to compare, such as a paused one.
 * Without a dry run, the rest cannot be told from the server's own defaults.
 */
export function editsOf(finding: Examined, claim: Claim): Difference[] {
  const all = finding.live && finding.ownership ? differences(targetFor(finding, claim), finding.live) : [];
  return all.filter((each) => isVisible(each) && !each.ours && (each.kind !== 'remove' || each.others.length > 0));
}

function targetFor(finding: Examined, holder: Claim): Target {
  return targetOf(finding.entry, { holder, record: recordIn(finding), shared: [], unsure: undefined }, holder);
}
