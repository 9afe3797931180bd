import { ConfigError } from '../api/errors.ts';

/** Tells the user what a command finds wrong, as it goes, so that one run shows every problem. */
export class Report {
  failed = false;
  private readonly stream: NodeJS.WritableStream;

  constructor(stream: NodeJS.WritableStream) {
    this.stream = stream;
  }

  error(message: string): void {
    this.failed = true;
    this.stream.write(`error: ${message}\n`);
  }

  warn(message: string): void {
    this.stream.write(`warning: ${message}\n`);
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
