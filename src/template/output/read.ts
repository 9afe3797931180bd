import type { KubeObject } from '../../api/object.ts';
import { checkSize, TemplateError } from '../limits.ts';
import type { RenderedText, Span } from '../text.ts';
import { YamlError } from '../yaml/error.ts';
import { offsetOf } from '../yaml/locate.ts';
import type { TreeNode } from '../yaml/tree.ts';
import { jsonOf } from '../yaml/value.ts';
import { EscapeError, parseConfined, unlessUnreadable } from './confine.ts';
import { isHarmless } from './holes.ts';
import { ManifestError } from './manifest-error.ts';
import { type IsCopy, objectsOf } from './objects.ts';
import type { ShapeCache } from './shape-cache.ts';

const REMEDY = 'pipe it to quote or toJson to keep it as text, or to fromYaml | toYaml if it is meant as YAML';

/** Turns a template's output into objects, or throws a TemplateError. The cache changes only the speed. */
export function readOutput(output: RenderedText, isCopy: IsCopy, cache?: ShapeCache): KubeObject[] {
  checkSize(Buffer.byteLength(output.text), 'the output');
  const documents = cache?.documentsOf(output);
  try {
    if (documents) return objectsOf(documents, isCopy);
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
  }
  return parseOutput(output, isCopy);
}

function parseOutput(output: RenderedText, isCopy: IsCopy): KubeObject[] {
  let documents: readonly TreeNode[] = [];
  try {
    documents = parseConfined(output.text, output.spans).documents;
    return objectsOf(documents.map(jsonOf), isCopy);
  } catch (error) {
    if (error instanceof ManifestError) throw failureAt(output, offsetOf(documents, error.path), error.message);
    if (error instanceof EscapeError) throw escapeFailure(output, error.span);
    throw error instanceof YamlError ? yamlFailure(output, error) : error;
  }
}

function escapeFailure(output: RenderedText, span: Span): TemplateError {
  const message =
    span.trust === 'untrusted'
      ? `a value from the source or a lookup would act as YAML syntax here; ${REMEDY}`
      : 'what quote, toJson or toYaml wrote would be misread here, so its text could act as YAML syntax; ' +
        'let it stand as a whole value, outside quotes and comments, and indent all of its lines';
  return failureAt(output, span.start, message);
}

function yamlFailure(output: RenderedText, { message, offset, pastLimit }: YamlError): TemplateError {
  if (pastLimit) return new TemplateError('limit', `the output cannot be read: ${message}`);
  const suspects = output.spans.filter(({ start, end }) => !isHarmless(output.text.slice(start, end)));
  const untrusted = suspects.filter(({ trust }) => trust === 'untrusted');
  const culprit = untrusted.findLast(({ start }) => start <= offset) ?? untrusted[0];
  if (culprit && readsWithout(output.text, untrusted)) return escapeFailure(output, culprit);
  const hint = suspects.length > 0 ? `. If a value from the source or a lookup is the cause, ${REMEDY}` : '';
  return failureAt(output, offset, `the output is not valid YAML: ${message}${hint}`);
}

/** Tells a tenant's text that breaks the YAML from a mistake in the template. */
function readsWithout(text: string, spans: readonly Span[]): boolean {
  const own = [0, ...spans.map(({ end }) => end)].map((from, i) => text.slice(from, spans[i]?.start));
  return unlessUnreadable(() => parseConfined(own.join('x'), []).documents.map(jsonOf)) !== undefined;
}

function failureAt(output: RenderedText, offset: number, message: string): TemplateError {
  return new TemplateError('output', message, output.lineAt(Math.min(offset, output.text.length - 1)));
}
