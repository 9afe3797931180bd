import { ConfigError } from '../../api/errors.ts';

/** `[*]`: every item of a list, or every key of a map. */
export const ANY = Symbol('any');
export type Pattern = readonly (string | typeof ANY)[];
/** Where a `Place` is in one copy of an object, by index: for JSON patches, path lists and messages. */
export type Path = readonly (string | number)[];

const STEP = /\.?\[(?:(\d+|\*)|'([^']+)'|"([^"]+)")\]|\.((?:\\\.|[^.[\]\s'"\\])+)/y;

/** Reads `.a.b`, `$.a.b`, `.a[0].b`, `.a.0.b`, `.a[*].b`, `.a['x.y/z']`, `a.b` and `/a/b`. */
export function parsePath(text: string): Pattern {
  const trimmed = text.trim();
  const steps = trimmed.startsWith('/') ? pointerSteps(trimmed) : dottedSteps(trimmed);
  if (!steps?.length) {
    throw new ConfigError(`"${text}" is not a path; write it like .spec.replicas, .rules[0] or .data['tls.crt']`);
  }
  return steps;
}

function pointerSteps(text: string): Pattern | undefined {
  const steps = text.slice(1).split('/');
  if (steps.some((step) => step === '' || /~(?![01])/.test(step))) return undefined;
  return steps.map((step) => (step === '*' ? ANY : step.replaceAll('~1', '/').replaceAll('~0', '~')));
}

function dottedSteps(text: string): Pattern | undefined {
  const dotted = text.replace(/^\$(?=[.[]|$)/, '').replace(/^(?=[^.[])/, '.');
  const step = new RegExp(STEP);
  const steps: (string | typeof ANY)[] = [];
  while (step.lastIndex < dotted.length) {
    const match = step.exec(dotted);
    if (!match) return undefined;
    const [, index, single, double, name] = match;
    const bare = index ?? name?.replaceAll('\\.', '.');
    steps.push(bare === '*' ? ANY : (bare ?? single ?? double ?? ''));
  }
  return steps;
}

/** Prints a path so that it can be pasted into `excludedPaths`. */
export function formatPath(path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return /^[\w-]+$/.test(step) ? `.${step}` : `['${step}']`;
  });
  return steps.join('');
}

export function toPointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
