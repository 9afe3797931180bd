import { createContext, Script } from 'node:vm';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../api/errors.ts';
import type { RenderFailure } from '../contract.ts';
import { Expiry } from '../expiry.ts';
import { TemplateError } from '../limits.ts';
import { SecretTrail } from '../secret-trail.ts';
import { asSyntax, parseNunjucks } from './parse.ts';
import { Program } from './program.ts';
import { DEADLINE_MESSAGE, type Message, type NunjucksJob, type RenderReply, type Texts } from './protocol.ts';
import { Unanswered } from './variables.ts';

// The entry point of the child process. It is no sandbox: it keeps a template's mistakes from ending the operator.

const MAX_PROGRAMS = 1000;

class Worker {
  private readonly programs = new LRUCache<string, Program>({ max: MAX_PROGRAMS });
  private readonly scope = createContext({});
  private readonly script = new Script('task()');

  work(job: NunjucksJob, expiry: Expiry, trail: SecretTrail): RenderReply {
    const started = process.cpuUsage();
    // A deadline kept here spares the process a restart, and ends a loop even when the operator is gone.
    this.scope.task = (): RenderReply => ({ type: 'printed', pieces: this.programFor(job).run(job, expiry, trail) });
    try {
      return this.script.runInContext(this.scope, { timeout: job.timeoutMs, displayErrors: false });
    } catch (error) {
      const { line, reads } = this.programs.get(keyOf(job)) ?? {};
      const { user, system } = process.cpuUsage(started);
      const tookMs = (user + system) / 1000;
      if (!(error instanceof Unanswered)) return { type: 'failed', failure: failureOf(error, line), tookMs };
      return { type: 'asked', query: error.query, line: line ?? 1, tookMs, reads };
    }
  }

  private programFor(texts: Texts): Program {
    const key = keyOf(texts);
    const program = this.programs.get(key) ?? asSyntax(texts.template, () => new Program(parseNunjucks(texts)));
    this.programs.set(key, program);
    return program;
  }
}

function keyOf({ template, definitions }: Texts): string {
  return `${template.length} ${template}${definitions}`;
}

function failureOf(error: unknown, line: number | undefined): RenderFailure {
  if (error instanceof TemplateError) return { line, ...error.failure };
  if ((error as { code?: string } | null)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') {
    return { cause: 'limit', line, message: DEADLINE_MESSAGE };
  }
  if (error instanceof RangeError) {
    return { cause: 'limit', line, message: `a value or a recursion is past the limit of 4 MiB or 100 levels` };
  }
  return { cause: 'evaluation', line, message: messageOf(error).replace(/^\(unknown path\)\s*(Error: )?/, '') };
}

function send(message: Message): void {
  process.send?.(message);
}

const worker = new Worker();
process.on('message', (job: NunjucksJob) => {
  const expiry = new Expiry(job.now);
  const trail = new SecretTrail();
  const outcome = worker.work(job, expiry, trail);
  send({ ...outcome, expiresAt: expiry.expiresAt, secrets: outcome.type === 'asked' ? [] : [...trail.derived] });
});
process.on('disconnect', () => process.exit());
send({ type: 'ready' });
