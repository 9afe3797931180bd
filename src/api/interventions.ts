import { MARKER_PREFIX } from './markers.ts';
import { isObject, type JsonObject, type StringMap } from './object.ts';

// Pauses and approvals, which people put on a config. A stored format: see docs/reference/markers.md.

/** Each pause has an annotation of its own, so that two people can pause at once, and one mistake spoils no other. */
export const PAUSE_PREFIX = `${MARKER_PREFIX}pause`;
export const APPROVAL_ANNOTATION = `${MARKER_PREFIX}approve`;

export const MAX_PAUSE_MS = 7 * 24 * 3600_000;
export const MAX_REASON = 200;
/** The clock of whoever wrote `from` may be this far ahead of the operator's. */
export const CLOCK_SKEW_MS = 5 * 60_000;

export interface Pause {
  /** `<Kind>[.<group>]/<namespace>/<name>` of a managed object, a source, or something that is both. */
  readonly target: string;
  /** Both by `Clock.now`. */
  readonly from: number;
  readonly until: number;
  readonly reason?: string | undefined;
}

export interface Malformed {
  readonly key: string;
  readonly why: string;
}

export interface Interventions {
  /** By the annotation's key. Past and future ones too. */
  readonly pauses: ReadonlyMap<string, Pause>;
  /** See `approvalToken`. */
  readonly approved: ReadonlySet<string>;
  readonly malformed: readonly Malformed[];
}

const TARGET = /^[A-Z][A-Za-z0-9-]{0,62}(\.[a-z0-9.-]{1,253})?\/[a-z0-9-]{0,63}\/[^/]{1,253}$/;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const TOKEN = /.{8}/g;

class FormatError extends Error {}

export function isPauseKey(key: string): boolean {
  return key.startsWith(PAUSE_PREFIX);
}

/** The annotations that are, or were meant to be, pauses and approvals. */
export function interventionsIn(annotations: StringMap = {}): StringMap {
  return Object.fromEntries(
    Object.entries(annotations).filter(([key]) => isPauseKey(key) || key.startsWith(APPROVAL_ANNOTATION)),
  );
}

export function readInterventions(annotations: StringMap | undefined): Interventions {
  const pauses = new Map<string, Pause>();
  const approved = new Set<string>();
  const malformed: Malformed[] = [];
  for (const [key, text] of Object.entries(interventionsIn(annotations)).sort()) {
    try {
      if (isPauseKey(key)) pauses.set(key, decodePause(text));
      else for (const token of decodeApproval(text)) approved.add(token);
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      malformed.push({ key, why: error.message });
    }
  }
  return { pauses, approved, malformed };
}

export function isInForce({ from, until }: Pause, now: number): boolean {
  return from - CLOCK_SKEW_MS <= now && now < until;
}

export function encodePause({ target, from, until, reason }: Pause): string {
  return JSON.stringify({ v: 1, target, from: formatTime(from), until: formatTime(until), reason });
}

export function encodeApproval(tokens: readonly string[]): string {
  return JSON.stringify({ v: 1, objects: tokens.join('') });
}

/** To the second, as Kubernetes writes times. */
export function formatTime(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+/, '');
}

function decodePause(text: string): Pause {
  const fields = decodeFields(text, ['target', 'from', 'until', 'reason']);
  const { target, reason = '' } = fields;
  if (typeof target !== 'string' || !TARGET.test(target))
    throw new FormatError('"target" must be like ResourceQuota/shop/pods or Namespace//shop');
  if (typeof reason !== 'string') throw new FormatError('"reason" must be text');
  const [from, until] = [timeAt(fields, 'from'), timeAt(fields, 'until')];
  if (until <= from) throw new FormatError('"until" must be after "from"');
  return {
    target,
    from,
    until: Math.min(until, from + MAX_PAUSE_MS),
    reason: reason.slice(0, MAX_REASON) || undefined,
  };
}

function decodeApproval(text: string): string[] {
  const { objects } = decodeFields(text, ['objects']);
  if (typeof objects !== 'string' || objects.length % 8 !== 0 || /[^\w-]/.test(objects))
    throw new FormatError('"objects" must be digests of eight characters each');
  return objects.match(TOKEN) ?? [];
}

/** An unknown key may have been meant to narrow what is covered, so it is not passed over. */
function decodeFields(text: string, keys: readonly string[]): JsonObject {
  let fields: unknown;
  try {
    fields = JSON.parse(text);
  } catch {
    throw new FormatError('it is not JSON');
  }
  if (!isObject(fields) || fields.v !== 1) throw new FormatError('it must be a JSON object whose "v" is 1');
  const unknown = Object.keys(fields).find((key) => key !== 'v' && !keys.includes(key));
  if (unknown !== undefined) throw new FormatError(`${JSON.stringify(unknown.slice(0, 40))} is not one of its keys`);
  return fields;
}

function timeAt(fields: JsonObject, key: string): number {
  const text = fields[key];
  const ms = typeof text === 'string' && TIME.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(ms)) throw new FormatError(`"${key}" must be a time like 2030-01-31T18:00:00Z`);
  return ms;
}
