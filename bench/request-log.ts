import { closeSync, openSync, readFileSync } from 'node:fs';

export interface Request {
  readonly verb: string;
  readonly code: number;
  readonly dryRun: boolean;
  readonly time: number;
  /** Absent for discovery. */
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** False for what goes on at rest: renewing the Lease and the watches. */
export function isWork({ verb, resource }: Request): boolean {
  return verb !== 'watch' && resource !== 'leases';
}

export function isWrite(request: Request): boolean {
  return isWork(request) && !request.dryRun && request.verb !== 'get' && request.verb !== 'list';
}

export function isRenewal({ resource, verb, code, dryRun }: Request): boolean {
  return resource === 'leases' && verb !== 'get' && !dryRun && code < 300;
}

export function isCreation(request: Request): boolean {
  return isWrite(request) && request.code === 201 && request.resource !== 'events';
}

/** The subject's requests, from the audit log. It is polled during timings, so a poll costs only what is new. */
export class RequestLog {
  readonly #requests: Request[] = [];
  readonly #descriptor: number;
  #unfinished = '';

  constructor(file: string) {
    this.#descriptor = openSync(file, 'r');
  }

  /** Gives a function that returns the requests logged since its last call, or at first since this one. */
  follow(): () => Request[] {
    let position = this.#catchUp();
    return () => {
      const from = position;
      position = this.#catchUp();
      return this.#requests.slice(from);
    };
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #catchUp(): number {
    const lines = (this.#unfinished + readFileSync(this.#descriptor, 'utf8')).split('\n');
    this.#unfinished = lines.pop() ?? '';
    for (const line of lines) {
      const { verb, stage, user, objectRef, responseStatus, requestURI, stageTimestamp } = JSON.parse(line);
      if (user.username !== 'operator' || (verb === 'watch' && stage !== 'ResponseStarted')) continue;
      const dryRun = requestURI.includes('dryRun=');
      this.#requests.push({ ...objectRef, verb, dryRun, code: responseStatus?.code, time: Date.parse(stageTimestamp) });
    }
    return this.#requests.length;
  }
}
