import type { Source } from './contract.ts';
import type { Expiry } from './expiry.ts';
import type { Lookups } from './lookups.ts';
import type { LookupReads } from './reads/reads.ts';
import type { SecretTrail } from './secret-trail.ts';
import type { RenderedText } from './text.ts';

/** What each engine makes of a template. */
export interface Printer {
  /** Throws, or rejects with, a TemplateError. */
  print(source: Source, lookups: Lookups, expiry: Expiry, trail: SecretTrail): RenderedText | Promise<RenderedText>;
  /** Nothing while there is no telling. */
  reads(): LookupReads | undefined;
}
