import { ConfigError } from '../api/errors.ts';
import { escapeControls } from '../api/text.ts';
import { redact } from '../enforce/secrets.ts';

interface Sink {
  write(text: string): unknown;
}

/** Tells the user what a command finds wrong, as it goes, so that one run shows every problem. */
export class Report {
  failed = false;
  private readonly stream: Sink;
  private readonly strict: boolean;
  private readonly secrets = new Set<string>();

  /** When strict, a warning is an error. */
  constructor(stream: Sink, { strict = false }: { readonly strict?: boolean } = {}) {
    this.stream = stream;
    this.strict = strict;
  }

  /** Keeps this text out of every later message. */
  hide(secrets: readonly string[]): void {
    for (const secret of secrets) this.secrets.add(secret);
  }

  /** The text as a message may show it. */
  shown(text: string): string {
    return escapeControls(redact(text, [...this.secrets]));
  }

  error(message: string): void {
    this.failed = true;
    this.stream.write(`error: ${this.shown(message)}\n`);
  }

  warn(message: string): void {
    if (this.strict) this.error(message);
    else this.stream.write(`warning: ${this.shown(message)}\n`);
  }

  /** A template has called `reject`. That is the source's fault and not the config's, so it fails only when strict. */
  rejected(message: string): void {
    this.failed ||= this.strict;
    this.stream.write(`rejected: ${this.shown(message)}\n`);
  }

  /** Gives undefined in place of a ConfigError, which it reports. */
  attempt<T>(subject: string, action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      this.error(`${subject}: ${error.message}`);
      return undefined;
    }
  }
}
