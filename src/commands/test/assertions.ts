import { diffLines } from 'diff';
import { isObject, type Json, type JsonObject, type KubeObject } from '../../api/object.ts';
import { redact, secretValues } from '../../enforce/secrets.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { describeObject } from '../render/admit.ts';
import { asPatternSees, closest, hasFields } from './match.ts';
import type { ObjectPattern, TestCase } from './suites.ts';

export interface TestOutput {
  readonly objects: readonly KubeObject[];
  readonly errors: readonly string[];
  readonly rejections: readonly string[];
  /** All that `lookup` could find. */
  readonly known: readonly KubeObject[];
}

const MAX_LISTED = 10;

/** A text for each assertion of the test that does not hold. */
export function failuresOf(test: TestCase, outcome: TestOutput): string[] {
  return [
    ...messageFailures(`${test.place}: expected an error`, test.error, outcome.errors),
    ...messageFailures(`${test.place}: expected a rejection`, test.rejected, outcome.rejections),
    ...test.expect.flatMap((pattern) => missing(pattern, outcome)),
    ...test.absent.flatMap((pattern) => unwanted(pattern, outcome.objects)),
  ];
}

function messageFailures(lead: string, text: string | undefined, messages: readonly string[]): readonly string[] {
  if (text === undefined) return messages;
  if (messages.some((message) => message.includes(text))) return [];
  const expected = `${lead} with ${JSON.stringify(text)}`;
  return [messages.length === 0 ? `${expected}, but there was none` : listed(`${expected}, but got:`, messages)];
}

function missing({ fields, place }: ObjectPattern, { objects, known }: TestOutput): string[] {
  if (objects.length === 0) return [`${place}: nothing was rendered`];
  if (objects.some((object) => matches(fields, object))) return [];
  const ofKind = objects.filter(({ kind }) => fields.kind === undefined || kind === fields.kind);
  const nearest = closest(fields, ofKind);
  if (!nearest) return [listed(`${place}: no ${fields.kind} was rendered, only:`, objects.map(describeObject))];

  const expected = asStored(fields, nearest);
  // Results end up in CI logs.
  const secrets = [...known, ...objects, { ...nearest, ...expected, kind: nearest.kind }].flatMap(secretValues);
  const lines = diff(expected, asPatternSees(expected, asStored(nearest, nearest)) ?? null);
  const heading = `${place}: no object matches; the closest is ${describeObject(nearest)} (- expected, + rendered)`;
  return [[heading, ...lines.map((line) => redact(line, secrets))].join('\n  ')];
}

function unwanted({ fields, place }: ObjectPattern, objects: readonly KubeObject[]): string[] {
  const found = objects.filter((object) => matches(fields, object)).map(describeObject);
  return found.length === 0 ? [] : [listed(`${place}: should be absent, but matches:`, found)];
}

function matches(fields: JsonObject, object: KubeObject): boolean {
  return hasFields(asStored(fields, object), asStored(object, object));
}

/** A Secret's stringData is stored as data, so a test may spell a value either way. */
function asStored(fields: JsonObject, { apiVersion, kind }: KubeObject): JsonObject {
  const { stringData, ...rest } = fields;
  if (kind !== 'Secret' || apiVersion !== 'v1' || !isObject(stringData)) return fields;
  const encoded = Object.entries(stringData).map(([key, text]) => [key, text === null ? null : base64(String(text))]);
  return { ...rest, data: { ...(isObject(rest.data) ? rest.data : {}), ...Object.fromEntries(encoded) } };
}

function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}

function diff(expected: Json, actual: Json): string[] {
  const changes = diffLines(writeYaml(expected, { blocks: true }), writeYaml(actual, { blocks: true }));
  return changes.flatMap(({ added, removed, value }) => {
    const sign = added ? '+' : removed ? '-' : ' ';
    const lines = value.replace(/\n$/, '').split('\n');
    return lines.map((line) => `${sign} ${line}`);
  });
}

function listed(heading: string, items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : [];
  return [heading, ...items.slice(0, MAX_LISTED), ...more].join('\n  ');
}
