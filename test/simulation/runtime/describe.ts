import { keyOfObject, marksOf, type Stored, valueIn } from '../world/objects.ts';
import { partsOf, valueAt } from '../world/patches.ts';
import type { Call } from './call.ts';

// The trace's words for requests, answers and objects.

const WORTH_SHOWING = ['fieldSelector', 'resourceVersion', 'dryRun'];

export function describeCall({ verb, request }: Call): string {
  const [path = '', query] = request.path.split('?');
  const shown = [...new URLSearchParams(query)].filter(([name]) => WORTH_SHOWING.includes(name));
  const target = path.replace(/^\/(api\/v1|apis\/[^/]+\/[^/]+)\//, '');
  return [verb, target, ...shown.map((pair) => pair.join('='))].join(' ');
}

export function describeAnswer(code: number, body: string): string {
  const { message, items, metadata } = body.startsWith('{') ? JSON.parse(body) : { message: body.trim() };
  const listed = items?.map((item: Stored) => item.metadata.name).join(' ');
  const version = metadata?.resourceVersion && `@${metadata.resourceVersion}`;
  return [code, message, listed !== undefined && `[${listed}]`, version].filter(Boolean).join(' ');
}

export function describeEvent(line: string): string {
  const { type, object } = JSON.parse(line);
  return `${type} ${type === 'ERROR' ? object.message : `${keyOfObject(object)} @${object.metadata.resourceVersion}`}`;
}

/** Without what is truly random, so that a seed always gives the same trace. */
function describeData({ data }: Stored): string {
  return JSON.stringify(data)
    .replace(/"seed":"\w{8}"/, '"seed":<random>')
    .replace(/"object.json.gz":"[^"]*"/, '<packed>');
}

export function describeObject(object: Stored): string {
  const { resourceVersion, deletionTimestamp, finalizers } = object.metadata;
  const ready = object.status?.conditions?.find(({ type }) => type === 'Ready');
  const marks = marksOf(object);
  const isTelling = ([name]: [string, unknown]): boolean =>
    !['v', 'id', 'template', 'text', 'labels', 'seal', 'fields'].includes(name);
  return [
    `${keyOfObject(object)} @${resourceVersion}`,
    deletionTimestamp && 'terminating',
    finalizers?.length && `finalizers=${finalizers}`,
    object.data ? describeData(object) : valueIn(object),
    ...partsOf(object).map(
      ({ config, source, slots, unwantedSince = '' }) =>
        `patch(${config} ${source} ${slots.map((slot) => `${slot}=${valueAt(object, slot)}`)} ${unwantedSince})`,
    ),
    marks &&
      `record(${Object.entries(marks)
        .filter(isTelling)
        .map((pair) => pair.map(show).join('='))
        .join(' ')})`,
    ready?.reason && `${ready.reason}: ${ready.message}`,
  ]
    .filter(Boolean)
    .join(' ');
}

function show(value: unknown): string {
  return JSON.stringify(value).replaceAll('"', '');
}
