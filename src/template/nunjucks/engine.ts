import type { JsonObject } from '../../api/object.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import type { RenderFailure, Source } from '../contract.ts';
import type { Expiry } from '../expiry.ts';
import type { Gap } from '../gaps.ts';
import { TemplateError } from '../limits.ts';
import { askedKey, type Lookups } from '../lookups.ts';
import type { Printer } from '../printer.ts';
import type { LookupReads } from '../reads/reads.ts';
import type { SecretTrail } from '../secret-trail.ts';
import type { RenderedText, Span } from '../text.ts';
import { lineOf } from '../yaml/error.ts';
import { NunjucksProcess } from './process.ts';
import {
  DEADLINE_MESSAGE,
  DEADLINE_MS,
  type NunjucksJob,
  type Piece,
  type RenderReply,
  type Texts,
  type TimedOutcome,
} from './protocol.ts';

const GO_SYNTAX =
  /\{\{-?\s*(\.\w*[\s.|}]|\$\w|\/\*|(if|range|with|define|index|printf|lookup|toYaml|toJson) +[.$("]|end\s*-?\}\})/;
const RAW_BLOCK = /\{%-?\s*raw\b.*?endraw/gs;
/** Each lookup runs the template again, with all earlier answers. */
const LOOKUP_COST_MS = 2;

export class NunjucksEngine {
  private readonly shared: NunjucksProcess;
  /** For templates that have run into a limit, so that the others never wait for them again. */
  private readonly quarantine: NunjucksProcess;

  constructor(script: URL) {
    this.shared = new NunjucksProcess(script);
    this.quarantine = new NunjucksProcess(script);
  }

  compile(texts: Texts): Printer {
    let runner = this.shared;
    let reads: LookupReads | undefined;
    let turn: Promise<unknown> = Promise.resolve();
    const runNow = async (job: NunjucksJob): Promise<RenderReply> => {
      const outcome = await runner.run(job);
      if (outcome.type === 'asked') reads = outcome.reads;
      if (outcome.type === 'failed' && outcome.failure.cause === 'limit') runner = this.quarantine;
      return outcome;
    };
    // One job per template is queued at a time, so templates take turns.
    const run = (job: NunjucksJob): Promise<RenderReply> => {
      const outcome = turn.then(() => runNow(job));
      turn = outcome.catch(() => undefined);
      return outcome;
    };
    return {
      print: (source, lookups, expiry, trail) => print(texts, source, { lookups, expiry, trail }, run),
      reads: () => reads,
    };
  }

  close(): void {
    this.shared.close();
    this.quarantine.close();
  }
}

async function print(
  texts: Texts,
  source: Source,
  { lookups, expiry, trail }: { readonly lookups: Lookups; readonly expiry: Expiry; readonly trail: SecretTrail },
  run: (job: NunjucksJob) => Promise<TimedOutcome>,
): Promise<RenderedText> {
  const answers: Record<string, JsonObject> = {};
  for (let left = DEADLINE_MS; left > 0; ) {
    const outcome = await run({
      ...texts,
      source,
      answers,
      now: expiry.now,
      seal: placeholders.seal,
      timeoutMs: Math.ceil(left),
    });
    if (outcome.expiresAt !== undefined) expiry.before(outcome.expiresAt);
    for (const text of outcome.secrets ?? []) trail.derived.add(text);
    if (outcome.type === 'printed') return assemble(outcome.pieces);
    if (outcome.type === 'failed') throw withHint(outcome.failure, texts.template + texts.definitions);
    answers[askedKey(outcome.query)] = await lookups.wait(outcome.query, outcome.line);
    left -= outcome.tookMs + LOOKUP_COST_MS;
  }
  throw new TemplateError('limit', DEADLINE_MESSAGE);
}

function withHint({ cause, message, line, ownMessage }: RenderFailure, template: string): TemplateError {
  const go = cause !== 'limit' && cause !== 'rejected' && GO_SYNTAX.test(template.replace(RAW_BLOCK, ''));
  const hint = go ? '; this looks like a Go template, so remove templateEngine or set it to Go' : '';
  return new TemplateError(cause, message + hint, line, ownMessage);
}

function assemble(pieces: readonly Piece[]): RenderedText {
  const spans: Span[] = [];
  const gaps: Gap[] = [];
  const literals: { start: number; end: number }[] = [];
  let text = '';
  for (const { text: part, trust, isOwn, absences = [] } of pieces) {
    const [start, end] = [text.length, text.length + part.length];
    if (trust && end > start) spans.push({ start, end, trust, ...(isOwn && { isOwn }) });
    if (!trust) literals.push({ start, end });
    for (const { query, lead, path } of absences) gaps.push({ start, end, query, lead, path });
    text += part;
  }
  const lineAt = (offset: number): number => {
    let rest = offset;
    for (const piece of pieces) {
      if (rest < piece.text.length) return piece.trust ? piece.line : piece.line + lineOf(piece.text, rest) - 1;
      rest -= piece.text.length;
    }
    return pieces.at(-1)?.line ?? 1;
  };
  return { text, spans, gaps, literals, lineAt };
}
