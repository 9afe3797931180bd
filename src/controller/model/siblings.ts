import type { CompiledTemplate, Plan } from './plan.ts';
import type { ConfigState } from './rows.ts';

// An edit can look like a removal, so a failing template may be what became of one that has gone. One that stood beside
// it is not. This is known only of the edits that this process has seen.

const MAX_REMEMBERED = 100;

/** The config's `formerSiblings`, now that its plan has replaced this one. */
export function siblingsAfter(
  { plan, formerSiblings = new Map() }: ConfigState,
  replaced: Plan,
): Map<string, ReadonlySet<string>> {
  const [before, after] = [digestsOf(replaced), digestsOf(plan)];
  const removed = [...before].filter((text) => !after.has(text)).map((text) => [text, before] as const);
  return new Map([...formerSiblings, ...removed].slice(-MAX_REMEMBERED));
}

/** Whether the template was already there when the one with this digest was taken away. */
export function stoodBeside(
  { formerSiblings }: ConfigState,
  { policy }: CompiledTemplate,
  text: string | undefined,
): boolean {
  return text !== undefined && text !== policy.textDigest && formerSiblings?.get(text)?.has(policy.textDigest) === true;
}

function digestsOf({ templates }: Plan): Set<string> {
  return new Set(templates.map(({ policy }) => policy.textDigest));
}
