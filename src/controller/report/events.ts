import type { Logger } from 'pino';
import { FIELD_MANAGER } from '../../api/markers.ts';
import { groupKind, type ObjectMeta, type TypeName } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode, isNamespaceTerminating } from '../../kube/errors.ts';
import { outcomeOfError } from '../decide/errors.ts';

/** A config, a source, or a managed object. */
interface InvolvedObject extends TypeName {
  readonly metadata: Pick<ObjectMeta, 'name' | 'namespace' | 'uid'>;
}

interface PendingEvent {
  readonly subject: InvolvedObject;
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  /** A digest. The server keeps only one Event with it. */
  readonly id?: string;
}

/** Past this backlog, Events are dropped; the log still has each action. A mass prune leaves room for repairs. */
const MAX_BACKLOG = { Normal: 100, Warning: 1000 };

/** Raises Events one at a time, so that they never crowd out the work that they describe. */
export class Events {
  readonly #client: Client;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  readonly #backlog: PendingEvent[] = [];
  /** By reason, since a role may allow Events in one namespace and refuse them in each of the others. */
  readonly #logged = new Set<string>();

  constructor(client: Client, log: Logger, signal: AbortSignal) {
    this.#client = client;
    this.#log = log;
    this.#signal = signal;
  }

  raise(subject: InvolvedObject, type: PendingEvent['type'], reason: string, message: string): void {
    this.add({ subject, type, reason, message });
  }

  add(event: PendingEvent): void {
    if (this.#backlog.length >= MAX_BACKLOG[event.type]) return;
    if (this.#backlog.push(event) === 1) void this.#drain();
  }

  async #drain(): Promise<void> {
    for (let next = this.#backlog[0]; next && !this.#signal.aborted; next = this.#backlog[0]) {
      await this.#send(next).catch((error) => this.#failed(error));
      this.#backlog.shift();
    }
  }

  #failed(error: unknown): void {
    const { reason, message } = outcomeOfError(error);
    const isNamespaceGoing = isNamespaceTerminating(error) || hasCode(error, 404);
    if (this.#logged.has(reason) || isNamespaceGoing || hasCode(error, 409) || this.#signal.aborted) return;
    this.#logged.add(reason);
    this.#log.warn({ problem: message }, 'cannot raise Events');
  }

  #send({ subject, type, reason, message, id }: PendingEvent): Promise<unknown> {
    const { apiVersion, kind, metadata } = subject;
    const { name, uid } = metadata;
    // A Namespace's tenant can read only what is in it. Events about other cluster-scoped objects live in `default`.
    const home = groupKind(subject) === 'Namespace' ? name : metadata.namespace;
    const namespace = home ?? 'default';
    // An object's name need not be fit for an Event, as with `system:viewers`.
    const words = name
      .slice(0, 40)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [FIELD_MANAGER];
    const now = new Date(this.#client.clock.now()).toISOString();
    const prefix = `${words.join('-')}-`;
    const naming = id ? { name: prefix + Buffer.from(id, 'base64url').toString('hex') } : { generateName: prefix };
    const body = {
      metadata: { namespace, ...naming },
      involvedObject: { apiVersion, kind, namespace: home, name, uid },
      source: { component: FIELD_MANAGER },
      ...{ type, reason, message: message.slice(0, 1000), firstTimestamp: now, lastTimestamp: now, count: 1 },
    };
    return this.#client.json({ verb: 'create', path: `/api/v1/namespaces/${namespace}/events`, body });
  }
}
