import type { Live } from '../../enforce/snapshot.ts';
import { ApiError, hasCode } from '../../kube/errors.ts';
import { isTransient } from '../decide/errors.ts';
import type { Read } from '../decide/step.ts';
import type { Findings } from '../decide/view.ts';
import type { Entry } from '../model/rows.ts';
import type { Tools } from './tools.ts';

/** Puts one question to the server, and gives the answer as a finding. */
export async function ask(
  { model, writer, guard, confirmer, inspector }: Tools,
  entry: Entry,
  step: Exclude<Read, { do: 'read' | 'follow' | 'checkHealth' }>,
  findings: Findings,
): Promise<Findings> {
  const { snapshots } = model.objects;
  switch (step.do) {
    case 'readVersion': {
      const object = await writer.read(step.job);
      return {
        versions: new Map(findings.versions).set(step.job.resource.apiVersion, object && snapshots.live(object)),
      };
    }
    case 'dryRunUpdate': {
      const answer = await writer.dryRunUpdate(step.job, step.live, step.found).then(
        (object): Live | ApiError => snapshots.live(object),
        (error) => (hasCode(error, 400, 403, 422) ? error : Promise.reject(error)),
      );
      return { dryRuns: new Map(findings.dryRuns).set(step.key, answer) };
    }
    case 'dryRunTwin': {
      const answer = await writer.dryRunCreate(step.job, step.content, step.name).then(
        (object): Live | ApiError => snapshots.live(object),
        (error) => (error instanceof ApiError && !isTransient(error) ? error : Promise.reject(error)),
      );
      return { dryRuns: new Map(findings.dryRuns).set(step.key, answer) };
    }
    case 'dryRunCreate':
      return writer.dryRunCreate(step.job, step.content).then(
        (): Findings => ({ replacement: 'accepted' }),
        (error) => (error instanceof ApiError && !isTransient(error) ? { replacement: error } : Promise.reject(error)),
      );
    case 'checkCrds':
      return { crds: new Map(findings.crds).set(step.sources, await guard.checkSources(step.sources, step.since)) };
    case 'lookInside':
      return { contents: await inspector.look(entry, step) };
    case 'confirm':
      return { confirmedAt: await confirmer.confirm(step) };
  }
}
