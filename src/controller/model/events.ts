import type { EventEmitter } from 'node:events';
import type { Resource } from '../../kube/resource.ts';
import type { Topic } from './known.ts';
import type { ConfigState, Entry, ManagedKind, Pair, SourceSet } from './rows.ts';

/** `drift` is someone's edit, `fresh` follows from a source that has just changed, and `bulk` is the rest. */
export type Urgency = 'drift' | 'fresh' | 'bulk';

/** What the model announces. Listeners run in the middle of a change, so they only take note, and act later. */
export type ModelEvents = EventEmitter<{
  topic: [topic: Topic];
  /** The entry needs a new decision. */
  entry: [entry: Entry, urgency: Urgency];
  entryForgotten: [entry: Entry];
  /** The pair needs rendering. */
  pair: [pair: Pair, urgency: Urgency];
  pairDropped: [pair: Pair];
  /** Something about the config or its objects changed. Very frequent. */
  config: [config: ConfigState];
  configRemoved: [config: ConfigState];
  /** A Namespace has come or gone, or has other labels. */
  namespaceRelabelled: [name: string];
  kindAdded: [kind: ManagedKind];
  /** A request for one of its objects found no such path. */
  kindNotServed: [kind: ManagedKind, asked: Resource];
  kindDropped: [kind: ManagedKind];
  sourcesAdded: [sources: SourceSet];
  sourcesDropped: [sources: SourceSet];
}>;
