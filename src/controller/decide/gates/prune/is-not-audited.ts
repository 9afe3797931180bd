import { configTopic } from '../../../model/known.ts';
import { isPatchEntry, patchParts } from '../../../model/patches.ts';
import { auditOf } from '../../patch/neighbours.ts';
import type { Candidate } from '../../prune/candidate.ts';
import { hold } from '../../prune/candidate.ts';
import type { Move } from '../../step.ts';
import { waitOn } from '../../step.ts';

/** Switching a template to Audit must cause no write. */
export function isNotAudited(candidate: Candidate): Move | undefined {
  const { entry, config, record, disposal } = candidate;
  const why = 'its template is in mode Audit';
  if (disposal === 'leave') return hold('kept', why, waitOn(configTopic(config.key)));
  if (!isPatchEntry(entry)) return undefined;
  const fields = patchParts(entry).find(({ source }) => source === record.source)?.fields ?? [];
  const [audit] = fields.flatMap((field) => (field.is && auditOf(candidate, config, record.source, field)) || []);
  return audit && hold('kept', why, waitOn(audit.pair));
}
