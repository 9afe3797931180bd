import type { RenderFailure } from './contract.ts';
import { TemplateError } from './limits.ts';
import type { RenderedText } from './text.ts';

// The engines number the lines of `spec.definitions` on from the template's last, so one number names either.

export class Lines {
  private readonly ofTemplate: number;
  /** The definitions below one blank line for each of the template's. Empty when there are none. */
  readonly definitions: string;

  constructor(template: string, definitions: string) {
    this.ofTemplate = template.split('\n').length;
    this.definitions = definitions && '\n'.repeat(this.ofTemplate) + definitions;
  }

  place(failure: RenderFailure): RenderFailure {
    const { line = 0, ...unplaced } = failure;
    const { cause, message } = failure;
    if (line <= this.ofTemplate) return failure;
    // A rejection is read by the tenant, who knows nothing of definitions.
    if (cause === 'rejected') return unplaced;
    return { cause, message: `line ${line - this.ofTemplate} of spec.definitions: ${message}` };
  }

  /** Credits what a definition wrote to the template's nearest line above it. */
  withinTemplate(output: RenderedText): RenderedText {
    const lineAt = (offset: number): number => {
      for (let at = offset; at >= 0; at = at < 2 ? at - 1 : output.text.lastIndexOf('\n', at - 2) + 1) {
        const line = output.lineAt(at);
        if (line <= this.ofTemplate) return line;
      }
      return 1;
    };
    return { ...output, lineAt };
  }
}

/** Text between the definitions would go nowhere, so only blanks and comments may stand there. */
export function refuseStray(text: string, line: number, allowed: string): void {
  const stray = text.split('\n').findIndex((one) => /^\s*[^\s#]/.test(one));
  if (stray >= 0) throw new TemplateError('syntax', `only ${allowed} and comments may stand here`, line + stray);
}
