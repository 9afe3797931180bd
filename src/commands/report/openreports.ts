import { FIELD_MANAGER, MARKER_PREFIX } from '../../api/markers.ts';
import { groupKind, type JsonObject } from '../../api/object.ts';
import { MAX_MESSAGE } from '../../controller/report/verdict.ts';
import { homeOf } from '../../select/source.ts';
import { slug } from '../../template/slug.ts';
import { type Evidence, tallyOf } from './formats.ts';
import type { Line, Section } from './lines.ts';

/** With messages of full length, this many still fit into one object of etcd. */
const MAX_RESULTS = 500;
const MAX_NAME_PART = 63;
/** Holds the time of the check, so that one selector finds what earlier checks have left. */
const CHECKED_LABEL = `${MARKER_PREFIX}checked`;

/**
 * A stream of YAML documents, each a line of JSON: one for each config, and one for each of its sources. They are
 * ClusterReports unless all that they tell is about the source's own namespace, since its tenant may read a Report.
 */
export function* asOpenReports({ sections, time }: Evidence): Generator<string> {
  const seconds = Date.parse(time) / 1000;
  for (const section of sections()) {
    const [scope] = section as [Line];
    const namespace = namespaceFor(section);
    for (let start = 0; start < section.length; start += MAX_RESULTS) {
      const lines = section.slice(start, start + MAX_RESULTS);
      const report = {
        apiVersion: 'openreports.io/v1alpha1',
        kind: namespace ? 'Report' : 'ClusterReport',
        metadata: {
          name: nameOf(scope, start / MAX_RESULTS),
          namespace,
          labels: { 'app.kubernetes.io/managed-by': FIELD_MANAGER, [CHECKED_LABEL]: String(seconds) },
        },
        source: FIELD_MANAGER,
        scope: referenceTo(scope),
        summary: tallyOf([lines]),
        results: lines.map((line) => resultOf(line, seconds)),
      };
      yield `---\n${JSON.stringify(report)}\n`;
    }
  }
}

/** A slug has no dot, so no two sources share a name. */
function nameOf({ config, source }: Line, part: number): string {
  const [kind = '', name = ''] = config.split('/');
  const words = [
    kind.toLowerCase(),
    name,
    ...(source === undefined ? [] : [source]),
    ...(part > 0 ? [`${part + 1}`] : []),
  ];
  return ['nco', ...words.map((word) => slug(MAX_NAME_PART, word))].join('.');
}

function namespaceFor(section: Section): string | undefined {
  const [scope] = section as [Line];
  const homeOfLine = (line: Line): string | undefined => homeOf(groupKind(line), line);
  // A namespace that is gone or going takes no Report, and a failure's message may quote another tenant's object.
  const isPrivate = ({ state }: Line): boolean => /^(NotSelected|NamespaceTerminating|Unknown)$/.test(state);
  const isAtHome = section.every((line) => homeOfLine(line) === homeOfLine(scope) && !isPrivate(line));
  return isAtHome && !/^(RenderFailed|Rejected)$/.test(scope.state) ? homeOfLine(scope) : undefined;
}

function resultOf(line: Line, seconds: number): JsonObject {
  const { config, role, state, result, message, source, patch } = line;
  return {
    policy: config,
    rule: patch ? 'patch' : role,
    result,
    message: message?.slice(0, MAX_MESSAGE) ?? state,
    resources: [referenceTo(line)],
    properties: { state, source },
    timestamp: { seconds, nanos: 0 },
  };
}

function referenceTo({ apiVersion, kind, namespace, name }: Line): JsonObject {
  return { apiVersion, kind, namespace, name };
}
