import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

export interface AuditedRequest {
  readonly user: string;
  readonly impersonated?: string;
  readonly verb: string;
  readonly uri: string;
  readonly code: number;
  readonly dryRun: boolean;
  /** When the server received it, in milliseconds since the epoch. */
  readonly time: number;
  readonly apiGroup?: string;
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** Fields that must be equal, and `since`: a result of `mark()`. */
export type AuditFilter = Partial<AuditedRequest> & { readonly since?: number };

export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [{ level: 'None', userGroups: ['system:masters'] }, { level: 'Metadata' }],
};

export const OPERATOR_NAMESPACE = 'namespace-configuration-operator';

/** The operator's key and memory. */
function isBookkeeping({ resource, name = '' }: AuditedRequest): boolean {
  return resource === 'secrets' ? /^nco-(key|trusted|once)-/.test(name) : name === OPERATOR_NAMESPACE;
}

const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** The requests of everyone but the admin and the control plane itself. A watch counts once, when it starts. */
export class AuditLog {
  readonly #requests: AuditedRequest[] = [];
  #offset = 0;

  constructor(readonly file: string) {}

  /** A time, not a place in the log: a request can be logged after its effect was seen. */
  mark(): number {
    return Date.now();
  }

  /** Those for the Lease that `operator` holds count only when they are asked for, since they go on all the time. */
  requests({ since = 0, ...fields }: AuditFilter = {}): AuditedRequest[] {
    this.#catchUp();
    const wanted = Object.entries(fields) as [keyof AuditedRequest, unknown][];
    const counts = ({ user, resource, time }: AuditedRequest): boolean =>
      time >= since && (user !== 'operator' || resource !== 'leases' || fields.resource === 'leases');
    return this.#requests.filter(
      (request) => counts(request) && wanted.every(([field, value]) => request[field] === value),
    );
  }

  /**
   * Attempts to change something, whether or not they succeeded. Dry runs, Leases and the store do not count.
   * Nor do the Events about repairs within a namespace, unless they are asked for.
   */
  writes(filter: AuditFilter = {}): AuditedRequest[] {
    const requests = this.requests(filter).filter((request) => !isBookkeeping(request));
    return requests.filter(
      ({ verb, dryRun, resource }) =>
        WRITE_VERBS.includes(verb) &&
        !dryRun &&
        resource !== 'leases' &&
        // A question, which stores nothing.
        resource !== 'selfsubjectaccessreviews' &&
        (resource !== 'events' || filter.resource === 'events' || filter.namespace === undefined),
    );
  }

  #catchUp(): void {
    const descriptor = openSync(this.file, 'r');
    const added = Buffer.alloc(fstatSync(descriptor).size - this.#offset);
    readSync(descriptor, added, 0, added.length, this.#offset);
    closeSync(descriptor);
    const complete = added.lastIndexOf('\n') + 1;
    this.#offset += complete;
    for (const line of added.toString('utf8', 0, complete).split('\n').slice(0, -1)) {
      const event = JSON.parse(line);
      if (event.verb === 'watch' && event.stage !== 'ResponseStarted') continue;
      this.#requests.push({
        ...event.objectRef,
        user: event.user.username,
        impersonated: event.impersonatedUser?.username,
        verb: event.verb,
        uri: event.requestURI,
        code: event.responseStatus?.code,
        dryRun: event.requestURI.includes('dryRun='),
        time: Date.parse(event.requestReceivedTimestamp),
      });
    }
  }
}
