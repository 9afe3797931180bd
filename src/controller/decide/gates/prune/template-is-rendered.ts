import { isPatchEntry } from '../../../model/patches.ts';
import type { CompiledTemplate } from '../../../model/plan.ts';
import { lostRevision } from '../../../model/revisions.ts';
import type { Pair, RejectedObject } from '../../../model/rows.ts';
import { stoodBeside } from '../../../model/siblings.ts';
import { claimsOfSource, failingTemplates, isWithheld, placeOf } from '../../claimants.ts';
import { hidesPart } from '../../patch/authors.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { holdUntilKnown, isAccess, msUntilExpiry, orUntilExpiry } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';

/** A template that fails or rejects holds its own objects, until they expire. It holds no other template's. */
export function templateIsRendered(candidate: Candidate): Move | undefined {
  const { model, record } = candidate;
  const remainingMs = msUntilExpiry(candidate);
  const hidesClaim = (pair: Pair): boolean => remainingMs > 0 && ownTemplateFails(candidate, pair);
  const claims = claimsOfSource(model, record.config, record.source, hidesClaim);
  if (claims.known || (remainingMs <= 0 && lostRevision(candidate.config, record.source))) return undefined;
  return orUntilExpiry(candidate, claims, holdUntilKnown(claims));
}

function ownTemplateFails(candidate: Candidate, pair: Pair): boolean {
  const { entry, record } = candidate;
  if (isPatchEntry(entry)) return hidesPart(entry, pair, candidate.now.wall);
  if (isWithheld(pair, placeOf(entry))) return false;
  const failing = failingTemplates(pair);
  const { templates } = pair.plan;
  const own = templates.filter(({ policy }) => policy.textDigest === record.text);
  if (own.length > 0) return own.some((template) => failing.includes(template));

  // Its template has been edited or removed, so one that fails may be what became of it.
  const suspects = failing.filter(
    (template) => !isAccess(candidate) || !stoodBeside(pair.config, template, record.text),
  );
  const isMisspelt = ({ type, outcome, template }: RejectedObject): boolean =>
    suspects.some(({ policy }) => policy.index === template) &&
    (outcome.reason === 'KindNotServed' || type.kind === entry.kind.resource.kind);
  const mayBeEdited = (template: CompiledTemplate): boolean =>
    template.policy.position === record.template ||
    template.template.syntaxFailure !== undefined ||
    mayRender(candidate, pair, template);
  return (
    suspects.some(mayBeEdited) || (pair.trouble?.rejected.some(isMisspelt) === true && isAdminsDoing(candidate, pair))
  );
}

function mayRender(candidate: Candidate, pair: Pair, { reach }: CompiledTemplate): boolean {
  const place = placeOf(candidate.entry);
  if (!isAccess(candidate)) return reach({ kind: place.kind }).length > 0;
  const sources = reach(place);
  return sources === 'any' ? isAdminsDoing(candidate, pair) : sources.includes(pair.source);
}

/** A tenant can make a template fail for their own source. So a mere guess holds access only if all sources fail. */
function isAdminsDoing(candidate: Candidate, { config }: Pair): boolean {
  return !isAccess(candidate) || config.failing.size === config.pairs.size;
}
