import { isObject, type Json, type JsonObject, type KubeObject } from '../../api/object.ts';

// Whoever may write an object's status decides what is in it, so nothing here trusts a field's type.

const NO_FIELDS: JsonObject = {};
const MAX_QUOTED = 200;

/** The parts of an object that its health is read from. */
export interface Observed {
  readonly metadata: KubeObject['metadata'];
  readonly spec: JsonObject;
  readonly status: JsonObject;
  readonly conditions: readonly JsonObject[];
}

export function observedOf({ metadata, spec, status }: KubeObject): Observed {
  return { metadata, spec: mapIn(spec), status: mapIn(status), conditions: mapsIn(mapIn(status).conditions) };
}

export function mapIn(value: Json | undefined): JsonObject {
  return isObject(value) ? value : NO_FIELDS;
}

export function mapsIn(value: Json | undefined): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function countIn(value: Json | undefined, absent = 0): number {
  return typeof value === 'number' ? value : absent;
}

export function conditionIn({ conditions }: Observed, type: string, status?: string): JsonObject | undefined {
  return conditions.find((each) => each.type === type && (status === undefined || each.status === status));
}

/** As in `its condition Ready is False: no such bucket`. */
export function describeCondition({ type, status, reason, message }: JsonObject): string {
  const detail = [message, reason].find((text): text is string => typeof text === 'string' && text !== '');
  const quoted = detail && detail.length > MAX_QUOTED ? `${detail.slice(0, MAX_QUOTED)}…` : detail;
  return `its condition ${type} is ${status}${quoted ? `: ${quoted}` : ''}`;
}
