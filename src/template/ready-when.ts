import { messageOf } from '../api/errors.ts';
import type { TemplateEngine } from '../api/spec.ts';
import type { Readiness, ReadyWhen, RenderFailure } from './contract.ts';
import { Lines } from './definitions.ts';
import { Expiry } from './expiry.ts';
import { compileGo } from './go-printer.ts';
import { TemplateError } from './limits.ts';
import { Lookups } from './lookups.ts';
import type { NunjucksEngine } from './nunjucks/engine.ts';
import { parseNunjucks } from './nunjucks/parse.ts';
import type { Printer } from './printer.ts';
import { SecretTrail } from './secret-trail.ts';

/** Throws a TemplateError when the text does not parse. */
export function compileReadyWhen(
  engine: TemplateEngine,
  text: string,
  definitions: string,
  nunjucks: NunjucksEngine,
): ReadyWhen {
  const lines = new Lines(text, definitions);
  const texts = { template: text, definitions: lines.definitions };
  try {
    // Parsing runs none of the template's code, so it is safe in this process.
    if (engine === 'Nunjucks') parseNunjucks(texts);
    return readyWhenOf(engine === 'Nunjucks' ? nunjucks.compile(texts) : compileGo(text, lines.definitions), lines);
  } catch (error) {
    const { cause, message, line } = lines.place(failureOf(error));
    throw new TemplateError(cause, message, line);
  }
}

function readyWhenOf(printer: Printer, lines: Lines): ReadyWhen {
  return async (object): Promise<Readiness> => {
    try {
      const source = { kind: 'Object', object } as const;
      const { text } = await printer.print(source, new Lookups(refuseLookup), new Expiry(), new SecretTrail());
      return { isReady: text.trim() === 'true' };
    } catch (error) {
      return { isReady: false, failure: lines.place(failureOf(error)) };
    }
  };
}

/** Nothing would evaluate it again when the other object changes. */
function refuseLookup(): never {
  throw new Error('readyWhen sees only its own object; depend on an Audit template of the other one');
}

function failureOf(error: unknown): RenderFailure {
  return error instanceof TemplateError ? error.failure : { cause: 'evaluation', message: messageOf(error) };
}
