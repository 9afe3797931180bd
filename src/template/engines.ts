import { messageOf } from '../api/errors.ts';
import type { KubeObject } from '../api/object.ts';
import type { TemplateEngine } from '../api/spec.ts';
import { placeholders } from '../generated-values/placeholders.ts';
import type { Engines, Rendered, RenderFailure, Template } from './contract.ts';
import { Lines } from './definitions.ts';
import { Expiry } from './expiry.ts';
import { engineHint } from './go/index.ts';
import { compileGo } from './go-printer.ts';
import { TemplateError } from './limits.ts';
import { Lookups } from './lookups.ts';
import { withMemberLists } from './member-lists.ts';
import { NunjucksEngine } from './nunjucks/engine.ts';
import { withoutEmptyRules } from './output/empty-lists.ts';
import { withGeneratedChecked } from './output/generated.ts';
import { withoutMisplaced } from './output/misplaced.ts';
import { nameOriginsOf } from './output/names.ts';
import { Origins } from './output/origins.ts';
import { readOutput } from './output/read.ts';
import { ShapeCache } from './output/shape-cache.ts';
import { unresolvedIn } from './output/unresolved.ts';
import type { Printer } from './printer.ts';
import { canTell } from './reads/reads.ts';
import { compileReadyWhen } from './ready-when.ts';
import { SecretTrail } from './secret-trail.ts';
import type { RenderedText } from './text.ts';

/** The build puts the child's script next to the command's. */
export function createEngines(nunjucksScript: URL = new URL('nunjucks-child.js', import.meta.url)): Engines {
  const nunjucks = new NunjucksEngine(nunjucksScript);
  return {
    compile(engine: TemplateEngine, text: string, definitions = ''): Template {
      const lines = new Lines(text, definitions);
      try {
        return engine === 'Nunjucks'
          ? templateOf(nunjucks.compile({ template: text, definitions: lines.definitions }), lines, text, '')
          : templateOf(compileGo(text, lines.definitions), lines, text, engineHint(text));
      } catch (error) {
        const failure = lines.place(failureOf(error));
        return {
          syntaxFailure: failure,
          render: async (): Promise<Rendered> => ({ ok: false, failure }),
          mayNotice: (): boolean => false,
        };
      }
    },
    compileReadyWhen: (engine, text, definitions = '') => compileReadyWhen(engine, text, definitions, nunjucks),
    close: (): void => nunjucks.close(),
  };
}

/** The hint goes with bad output: to Go, `{% if %}` is only text. */
function templateOf(printer: Printer, lines: Lines, text: string, hint: string): Template {
  const shapes = new ShapeCache();
  return {
    mayNotice(before, after): boolean {
      const reads = printer.reads();
      return reads === undefined || canTell(reads, before, after);
    },
    async render(source, lookup, options = {}): Promise<Rendered> {
      const expiry = new Expiry(options.now);
      const trail = new SecretTrail();
      const noted = (rendered: Rendered): Rendered => ({
        ...rendered,
        ...(expiry.expiresAt !== undefined && { expiresAt: expiry.expiresAt }),
        ...(trail.derived.size > 0 && { secrets: [...trail.derived] }),
      });
      const lookups = new Lookups(lookup, options.privateNamespace);
      try {
        const printed = printer.print(withMemberLists(source), lookups, expiry, trail);
        const output = printed instanceof Promise ? await printed : printed;
        options.onOutput?.(lines.withinTemplate(output));
        const objects = readOutput(output, (...copy) => lookups.isCopy(...copy), shapes);
        const tidied = withoutMisplaced(withGeneratedChecked(objects, output, options));
        const origins = new Origins(output, text);
        const result = narrowed(tidied.objects, output, origins);
        // A Secret may well repeat the name of its namespace, which the status shows anyway.
        const { namespace, name } = source.object.metadata;
        const secrets = [...trail.derived].filter((secret) => !name.includes(secret) && !namespace?.includes(secret));
        const names = nameOriginsOf(result.objects, origins, secrets, options);
        return noted({ ok: true, ...tidied, ...result, ...(names.size > 0 && { names }) });
      } catch (error) {
        const failure = lines.place(failureOf(error));
        return noted({
          ok: false,
          failure: failure.cause === 'output' ? { ...failure, message: failure.message + hint } : failure,
        });
      }
    },
  };
}

function narrowed(
  rendered: readonly KubeObject[],
  output: RenderedText,
  origins: Origins,
): Pick<Rendered & { ok: true }, 'objects' | 'unresolved'> {
  const places = unresolvedIn(output, rendered);
  const all = rendered.map((object, index) =>
    withoutEmptyRules({ object, unresolved: places?.get(object) ?? [] }, index, origins),
  );
  const wanting = all.filter(({ unresolved }) => unresolved.length > 0);
  return {
    objects: all.map(({ object }) => object),
    ...(wanting.length > 0 && { unresolved: new Map(wanting.map(({ object, unresolved }) => [object, unresolved])) }),
  };
}

function failureOf(error: unknown): RenderFailure {
  const message = placeholders.mask(messageOf(error));
  if (!(error instanceof TemplateError))
    return { cause: error instanceof RangeError ? 'limit' : 'evaluation', message };
  const { ownMessage } = error.failure;
  return { ...error.failure, message, ...(ownMessage && { ownMessage: placeholders.mask(ownMessage) }) };
}
