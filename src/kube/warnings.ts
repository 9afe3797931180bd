import type { HttpRequest } from './transport.ts';

const WARNING = /\b299 \S+ "((?:[^"\\]|\\.)*)"/g;
const SECRETS = /^\/api\/v1\/namespaces\/[^/]+\/secrets\b/;
const WITHHELD = 'a write to a Secret drew a warning, which is not shown because it may quote a value';
/** Warnings may name objects, so the number of distinct texts has no bound of its own. */
const MAX_REMEMBERED = 10_000;

/** Shows each text of the server's `Warning` headers once. */
export class Warnings {
  readonly #shown = new Set<string>();
  readonly #show: (text: string) => void;

  constructor(show: (text: string) => void) {
    this.#show = show;
  }

  /** Node has joined the headers with commas, and read their UTF-8 as Latin-1. */
  note({ path, body, headers, mask = (text): string => text }: HttpRequest, header: string): void {
    // Searching a Namespace for its contents lists deprecated kinds too. No config named those, so their warnings are
    // not shown.
    if (String(headers?.Accept).includes('PartialObjectMetadataList')) return;
    for (const [, quoted = ''] of Buffer.from(header, 'latin1').toString().matchAll(WARNING)) {
      const text = body && SECRETS.test(path) ? WITHHELD : mask(quoted.replace(/\\(.)/g, '$1'));
      if (this.#shown.has(text)) continue;
      if (this.#shown.size === MAX_REMEMBERED) this.#shown.clear();
      this.#shown.add(text);
      this.#show(text);
    }
  }
}
