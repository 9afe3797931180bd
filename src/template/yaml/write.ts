import { Document, type Tags, visit } from 'yaml';
import type { Json } from '../../api/object.ts';
import { resolvePlain } from './scalar.ts';

/** Kubernetes refuses these characters, or takes them for line breaks, unless they are escaped. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** YAML that Kubernetes reads back as this value. Without `blocks`, it can be indented at will. */
export function writeYaml(value: Json, { blocks }: { blocks: boolean }): string {
  const document = new Document(value, {
    version: '1.1',
    customTags: withoutMerge,
    sortMapEntries: true,
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Scalar: (role, node): void => {
      const text = node.value;
      if (typeof text !== 'string') return;
      if (resolvePlain(text) !== text || text === '<<' || text.search(UNPRINTABLE) >= 0) node.type = 'QUOTE_DOUBLE';
      else if (text.includes('\n'))
        node.type = blocks && role !== 'key' && /^\S/.test(text) ? 'BLOCK_LITERAL' : 'QUOTE_DOUBLE';
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, indentSeq: false, directives: false })
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** With it, the key `<<` would be written without its quotes. */
function withoutMerge(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === 'string' || !tag.tag.endsWith(':merge'));
}
