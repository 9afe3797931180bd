import type { KubeObject } from '../../api/object.ts';
import { checkSize, TemplateError } from '../limits.ts';
import type { RenderedText } from '../text.ts';
import { YamlError } from '../yaml/error.ts';
import { offsetOf } from '../yaml/locate.ts';
import type { TreeNode } from '../yaml/tree.ts';
import { jsonOf } from '../yaml/value.ts';
import { EscapeError, parseConfined } from './confine.ts';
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
    if (error instanceof EscapeError) throw escapeFailure(output, error);
    throw error instanceof YamlError ? yamlFailure(output, error) : error;
  }
}

function escapeFailure(output: RenderedText, { span }: EscapeError): TemplateError {
  const message =
    span.trust === 'untrusted'
      ? `a value from the source or a lookup would act as YAML syntax here; ${REMEDY}`
      : 'what quote, toJson or toYaml wrote would be misread here, so its text could act as YAML syntax; ' +
        'let it stand as a whole value, outside quotes and comments, and indent all of its lines';
  return failureAt(output, span.start, message);
}

function yamlFailure(output: RenderedText, { message, offset, pastLimit }: YamlError): TemplateError {
  if (pastLimit) return new TemplateError('limit', `the output cannot be read: ${message}`);
  const suspect = output.spans.some(({ start, end }) => !isHarmless(output.text.slice(start, end)));
  const hint = suspect ? `. If a value from the source or a lookup is the cause, ${REMEDY}` : '';
  return failureAt(output, offset, `the output is not valid YAML: ${message}${hint}`);
}

function failureAt(output: RenderedText, offset: number, message: string): TemplateError {
  return new TemplateError('output', message, output.lineAt(Math.min(offset, output.text.length - 1)));
}
