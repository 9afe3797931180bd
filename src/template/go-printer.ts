import type { Source } from './contract.ts';
import type { Expiry } from './expiry.ts';
import { executeGo, type GoTemplate, parseGo } from './go/index.ts';
import { readsOfGo } from './go/reads.ts';
import { Budget, MAX_STEPS, TemplateError } from './limits.ts';
import { type Lookups, Suspension } from './lookups.ts';
import type { Printer } from './printer.ts';
import type { SecretTrail } from './secret-trail.ts';
import type { RenderedText } from './text.ts';

/** For the runs of one render that a lookup cut short. */
const MAX_WASTED_STEPS = 2 * MAX_STEPS;

class CountingBudget extends Budget {
  total = 0;

  override spend(steps: number): void {
    this.total += steps;
    super.spend(steps);
  }
}

/** Throws a TemplateError when the text does not parse. */
export function compileGo(text: string, definitions: string): Printer {
  const template = parseGo(text, definitions);
  const reads = readsOfGo(template.tree);
  return {
    print: (source, lookups, expiry, trail) => print(template, source, { lookups, expiry, trail }, 0),
    reads: () => reads,
  };
}

/** The evaluator cannot wait, so it starts over once an answer is in. */
function print(
  template: GoTemplate,
  source: Source,
  render: { readonly lookups: Lookups; readonly expiry: Expiry; readonly trail: SecretTrail },
  wasted: number,
): RenderedText | Promise<RenderedText> {
  const budget = new CountingBudget();
  try {
    return executeGo(template, source, (query) => render.lookups.get(query), { ...render, budget });
  } catch (error) {
    if (!(error instanceof Suspension)) throw error;
    const spent = wasted + budget.total;
    if (spent > MAX_WASTED_STEPS) {
      throw new TemplateError('limit', 'the template used up its step budget on lookups; look up one list instead');
    }
    return error.answered.then(() => print(template, source, render, spent));
  }
}
