import { API_GROUP } from '../api/kinds.ts';
import { lineOf } from '../template/yaml/error.ts';
import type { ParsedFile } from './manifests.ts';
import type { Report } from './report.ts';
import { duplicateKeys } from './schema/duplicate-keys.ts';

const BLOCK_HEADER = /:\s+(&\S+\s+)?\|[-+\d]*\s*(#.*)?$/;

/** How the config files are written, which their objects no longer show. */
export class Layout {
  private readonly files: readonly ParsedFile[];
  private readonly lines: ReadonlyMap<string, readonly string[]>;

  constructor(files: readonly ParsedFile[]) {
    this.files = files.filter(({ text }) => text.includes(`${API_GROUP}/v`));
    this.lines = new Map(this.files.map(({ name, text }) => [name, text.split('\n')]));
  }

  /** Turns the `file:line` of a field into that of a line of its text. Only a `|` block keeps its lines apart. */
  within(field: string, line: number): string {
    const colon = field.lastIndexOf(':');
    const [name, header] = [field.slice(0, colon), Number(field.slice(colon + 1))];
    return BLOCK_HEADER.test(this.lines.get(name)?.[header - 1] ?? '') ? `${name}:${header + line}` : field;
  }

  warnOfDuplicateKeys(report: Report): void {
    for (const { name, text, documents } of this.files) {
      for (const { offset, message } of documents.flatMap((document) => duplicateKeys(document))) {
        report.warn(`${name}:${lineOf(text, offset)}: ${message}`);
      }
    }
  }
}
