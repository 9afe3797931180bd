import { entryOf, flowEntriesOf, type KeyLine, mayStayOpen, patternOf } from './lines.ts';
import { WORD } from './sketch.ts';

/** The patterns that may identify one object. A key may repeat, or only seem to be one, so each is a candidate. */
export interface Identity {
  readonly kind: readonly string[];
  readonly namespace: readonly string[];
  readonly name: readonly string[];
}

/** How far one document has been read. */
export interface DocumentState extends Identity {
  /** The columns of a list's dashes, of the object's keys and of its metadata's keys, once they are known. */
  readonly dashes?: number;
  readonly keys?: number;
  readonly metadata?: number | 'next line' | undefined;
  /** A line may now be part of a quoted text or a flow collection, so it is not trusted to end anything. */
  readonly inDoubt?: boolean;
}

export const START: DocumentState = { kind: [], namespace: [], name: [] };

/** The output may have a form that is not followed here. */
export class Unreadable extends Error {}

/** Passes each object that the line ends to `onObject`. */
export function readLine(before: DocumentState, line: string, onObject: (object: Identity) => void): DocumentState {
  const column = line.search(/[^ ]|$/);
  const text = line.slice(column).replace(/(?<![ \t\r])[ \t\r]+$/, '');
  if (/^[ \t]*(#|$)/.test(text)) return before;
  if (column === 0 && /^---( +#|$)/.test(text)) {
    onObject(before);
    return START;
  }
  const dash = /^- +/.exec(text)?.[0].length ?? 0;
  const startsItem = dash > 0 && (before.keys === undefined || column === before.dashes);
  const after = startsItem
    ? readText(nextItem(before, column, onObject), column + dash, text.slice(dash), true)
    : readText(before, column, text, false);
  return mayStayOpen(text) ? { ...after, inDoubt: true } : after;
}

function nextItem(reading: DocumentState, dashes: number, onObject: (object: Identity) => void): DocumentState {
  if (reading.inDoubt) return { ...reading, dashes };
  onObject(reading);
  return { ...START, dashes };
}

function readText(reading: DocumentState, column: number, text: string, startsItem: boolean): DocumentState {
  const { keys = column, metadata } = reading;
  if (column < keys || (startsItem && column > keys)) throw new Unreadable();
  if (column === keys) return readObjectKey({ ...reading, keys }, text);
  if (metadata === undefined || (metadata !== 'next line' && column > metadata)) return reading;
  const entry = entryOf(text);
  return readMetadata({ ...reading, metadata: metadata === 'next line' ? column : metadata }, entry && [entry]);
}

function readObjectKey(reading: DocumentState, text: string): DocumentState {
  // A list may stand in the column of its key.
  if (/^-( |$)/.test(text)) return reading;
  const entry = entryOf(text);
  if (entry === undefined) throw new Unreadable();
  if (entry.key === 'items') return readItems(reading, entry);
  const outside = reading.inDoubt ? reading : { ...reading, metadata: undefined };
  if (entry.key === 'kind') return withCandidate(outside, 'kind', entry.value);
  if (entry.key !== 'metadata') return outside;
  if (outside.metadata !== undefined) return readMetadata(outside, undefined);
  return entry.value === '' ? { ...outside, metadata: 'next line' } : readMetadata(outside, flowEntriesOf(entry.value));
}

/** The items of a `kind: List` are read as a document of their own. */
function readItems({ name, namespace, kind, inDoubt, dashes }: DocumentState, { value }: KeyLine): DocumentState {
  const isList = kind.join() === 'List' && name.length + namespace.length === 0;
  if (!isList || inDoubt || dashes !== undefined || value !== '') throw new Unreadable();
  return START;
}

/** Entries that cannot be read may be any. */
function readMetadata(reading: DocumentState, entries: readonly KeyLine[] | undefined): DocumentState {
  if (entries === undefined) return { ...reading, name: [WORD], namespace: [WORD] };
  return entries.reduce(
    (sum, { key, value }) => (key === 'name' || key === 'namespace' ? withCandidate(sum, key, value) : sum),
    reading,
  );
}

function withCandidate(reading: DocumentState, field: keyof Identity, value: string): DocumentState {
  return { ...reading, [field]: [...new Set([...reading[field], patternOf(value)])].sort() };
}
