import { LRUCache } from 'lru-cache';
import type { Json } from '../../api/object.ts';
import type { RenderedText } from '../text.ts';
import { unlessUnreadable } from './confine.ts';
import { HOLE, type Punched, punchHoles } from './holes.ts';
import { compileShape, type OutputShape } from './shape.ts';

const MAX_SHAPES = 64;
const MAX_CHARACTERS = 128 * 1024;
/** A longer output, such as a copied CA bundle, has the cache to itself up to this length. */
const MAX_LENGTH = 1024 * 1024;

/**
 * Parsing costs a hundred times what filling does, and most outputs of a template differ only in plain names.
 * So it remembers the shapes that one template's output has lately had.
 */
export class ShapeCache {
  private readonly shapes = new LRUCache<string, { readonly fill: OutputShape | undefined }>({
    max: MAX_SHAPES,
    maxSize: MAX_CHARACTERS,
    sizeCalculation: (_shape, key): number => Math.min(key.length, MAX_CHARACTERS),
  });

  /** Gives undefined when the text needs a full parse, which is also how an error gets its place and message. */
  documentsOf({ text, spans }: RenderedText): Json[] | undefined {
    if (text.length > MAX_LENGTH || text.includes(HOLE)) return undefined;
    const punched = punchHoles(text, spans);
    let key = '';
    for (const { start, end, trust } of punched.spans) key += `${start}${trust[0]}${end},`;
    key += `${punched.needQuotes}\n${punched.text}`;
    const { fill } = this.shapes.get(key) ?? this.remember(key, punched);
    return unlessUnreadable(() => fill?.(punched.values));
  }

  /** A text that cannot be compiled is remembered too, so that it is tried only once. */
  private remember(key: string, punched: Punched): { readonly fill: OutputShape | undefined } {
    const shape = { fill: unlessUnreadable(() => compileShape(punched)) };
    this.shapes.set(key, shape);
    return shape;
  }
}
