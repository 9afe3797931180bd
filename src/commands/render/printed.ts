import { parseConfined } from '../../template/output/confine.ts';
import type { ManifestPath } from '../../template/output/manifest-error.ts';
import { manifestsOf } from '../../template/output/objects.ts';
import type { RenderedText } from '../../template/text.ts';
import { offsetOf } from '../../template/yaml/locate.ts';
import type { TreeNode } from '../../template/yaml/tree.ts';
import { jsonOf } from '../../template/yaml/value.ts';

type OutputObject = Pick<RenderedText, 'text' | 'spans' | 'lineAt'>;

/** What a template printed for one source. Parsing is slow, so it waits until something is asked. */
export class Printed {
  private readonly output: OutputObject;
  private parsed: readonly TreeNode[] | undefined;
  private objectPaths: readonly ManifestPath[] | undefined;

  constructor(output: OutputObject) {
    this.output = output;
  }

  get documents(): readonly TreeNode[] {
    this.parsed ??= parseConfined(this.output.text, []).documents;
    return this.parsed;
  }

  /** The text without the source's values. Most sources give the same one. */
  get outline(): string {
    const { text, spans } = this.output;
    return [0, ...spans.map(({ end }) => end)].map((from, index) => text.slice(from, spans[index]?.start)).join('\0');
  }

  lineAt(offset: number): number {
    return this.output.lineAt(offset);
  }

  /** The template line that wrote this field of the object with this index. */
  lineOf(index: number, field: ManifestPath): number {
    this.objectPaths ??= manifestsOf(this.documents.map(jsonOf)).map(({ path }) => path);
    return this.lineAt(offsetOf(this.documents, [...(this.objectPaths[index] ?? []), ...field]));
  }
}
