import type { Call } from '../runtime/call.ts';
import type { Moment } from './wants.ts';

/** The operator reads from the server before each delete, and sends none on an answer that is older than this. */
const CHECK_LIFETIME_MS = 5000;

/** What the server has told one replica in one term. The oracle asks no more of it than this allows. */
export class Knowledge {
  /** The users who were refused a lookup. Their templates may fail where it would have found something. */
  readonly deniedLookups = new Set<string>();
  readonly #since: number;
  readonly #reads: { servedAt: number; endedAt: number }[] = [];
  /** When a watch brought each resourceVersion. */
  readonly #heardAt = new Map<string, number>();
  /** When a watch showed a config being deleted with `--cascade=orphan`, by UID. */
  readonly #orphaningAt = new Map<string, number>();
  /** When the answer to a create came, by the object's UID. */
  readonly #createdAt = new Map<string, number>();
  /** When it last tried to write an object as wanted, by the object's path. */
  readonly #wantedAt = new Map<string, number>();

  constructor(since: number) {
    this.#since = since;
  }

  sent({ verb, request: { path, body = '' }, sentAt }: Call): void {
    const isWanted = verb === 'patch' && body.includes('\\"template\\"') && !body.includes('unwantedSince');
    if (isWanted) this.#wantedAt.set(path.split('?')[0] ?? '', sentAt);
  }

  /** Names the term, by when it began. */
  get term(): number {
    return this.#since;
  }

  /** Even a write that failed shows that the operator wanted the object then. */
  wantedAt(path: string): number {
    return this.#wantedAt.get(path) ?? 0;
  }

  read(servedAt: number, endedAt: number): void {
    this.#reads.push({ servedAt, endedAt });
  }

  heard({ request }: Call, line: string, now: number): void {
    // A watch of managed objects is not where the operator learns what is wanted.
    if (request.path.includes('labelSelector')) return;
    const version = /"resourceVersion":"(\d+)"/.exec(line)?.[1];
    if (version) this.#heardAt.set(version, now);
    if (!line.includes('"orphan"')) return;
    const { uid, finalizers } = JSON.parse(line).object.metadata;
    if (finalizers?.includes('orphan') && !this.#orphaningAt.has(uid)) this.#orphaningAt.set(uid, now);
  }

  created(answer: string, now: number): void {
    this.#createdAt.set(/"uid":"([^"]+)"/.exec(answer)?.[1] ?? '', now);
  }

  /** After a restore of etcd, the same versions name other changes. */
  forget(): void {
    this.#heardAt.clear();
    this.#orphaningAt.clear();
    this.#wantedAt.clear();
  }

  /** The earliest time at which the server can have answered the check behind a request that was sent at `sentAt`. */
  checkedSince(sentAt: number): number {
    const oldest = sentAt - CHECK_LIFETIME_MS;
    const fresh = this.#reads.filter(({ endedAt }) => endedAt >= oldest && endedAt <= sentAt);
    return Math.max(this.#since, Math.min(oldest, ...fresh.map(({ servedAt }) => servedAt)));
  }

  /** Without the moments that a watch had already shown to be over. */
  stillPossible(moments: readonly Moment[], sentAt: number): Moment[] {
    return moments.filter((_, index) => {
      const next = moments[index + 1];
      const heardAt = next && this.#heardAt.get(next.version);
      return !(next && heardAt !== undefined && heardAt >= next.at && heardAt < sentAt);
    });
  }

  /** A term reads all afresh, so it knows what was stored before it began. */
  beganAfter(time: number | undefined): boolean {
    return time !== undefined && time < this.#since;
  }

  /** Whether it knew of the change that began the moment. */
  knewOf({ at, version }: Moment, sentAt: number): boolean {
    const heardAt = this.#heardAt.get(version) ?? sentAt;
    return this.beganAfter(at) || (heardAt >= at && heardAt < sentAt);
  }

  sawCreated(uid: string, sentAt: number): boolean {
    return (this.#createdAt.get(uid) ?? sentAt) < sentAt;
  }

  sawOrphaning(configUid: string, sentAt: number): boolean {
    return (this.#orphaningAt.get(configUid) ?? sentAt) < sentAt;
  }
}
