import { diffChars } from 'diff';

/** Likely mistakes that are too far off for spelling to find. */
const MISNOMERS: ReadonlyMap<string, string> = new Map([
  ['selector', 'labelSelector'],
  ['namespaceSelector', 'labelSelector'],
  ['provider', 'providerName'],
  ['resources', 'templates'],
  ['template', 'objectTemplate'],
  ['engine', 'templateEngine'],
]);

/** The known name that was most likely meant, if any is close. */
export function suggestion(name: string, known: readonly string[], maxEdits?: number): string | undefined {
  const meant = MISNOMERS.get(name);
  if (meant !== undefined && known.includes(meant)) return meant;
  const maxEditLength = maxEdits ?? Math.max(2, Math.floor(Math.min(name.length, 30) / 3));
  const close = known.flatMap((candidate) => {
    const changes = diffChars(name, candidate, { ignoreCase: true, maxEditLength });
    const edits = changes?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
    return edits === undefined ? [] : [{ candidate, edits }];
  });
  return close.sort((a, b) => a.edits - b.edits)[0]?.candidate;
}
