import { forTerminal } from './terminal.ts';

/**
 * A listener for the stream's `error` event. Each write's callback gets its failure already, and without a listener the
 * stream would throw it again.
 */
function ignore(): void {}

/** Asks for a chunk only when the last is written. A reader that stops early, such as `head`, is no error. */
export async function print(chunks: Iterable<string> | AsyncIterable<string>): Promise<void> {
  process.stdout.off('error', ignore).on('error', ignore);
  for await (const chunk of chunks) {
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((resolve) =>
      process.stdout.write(forTerminal(chunk), resolve),
    );
    if (error?.code === 'EPIPE') return;
    if (error) throw error;
  }
}

export function printError(text: string): void {
  process.stderr.write(forTerminal(text));
}

export function say(lines: readonly string[]): Promise<void> {
  return print([`${lines.join('\n')}\n`]);
}
