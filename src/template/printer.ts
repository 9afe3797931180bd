import type { Source } from './contract.ts';
import type { Lookups } from './lookups.ts';
import type { RenderedText } from './text.ts';

/** What each engine makes of a template. Throws, or rejects with, a TemplateError. */
export type Printer = (source: Source, lookups: Lookups) => RenderedText | Promise<RenderedText>;
