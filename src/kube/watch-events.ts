import type { KubeObject } from '../api/object.ts';
import type { Status } from './errors.ts';

export type WatchEvent =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: KubeObject } | { type: 'ERROR'; object: Status };

export function parseEvent(line: string): WatchEvent {
  try {
    return JSON.parse(line);
  } catch {
    // The parser's message would quote the line, which may hold a Secret.
    throw new Error('a watch event is not JSON');
  }
}

/** Whole lines, a chunk at a time, and undefined if the connection breaks. */
export async function* linesOf(body: AsyncIterable<string>): AsyncGenerator<string[] | undefined> {
  let rest = '';
  try {
    for await (const chunk of body) {
      const lines = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      yield lines;
    }
  } catch {
    yield undefined;
  }
}
