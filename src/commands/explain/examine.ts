import { InputError } from '../../api/errors.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Job, Update } from '../../controller/decide/step.ts';
import type { Outcome } from '../../controller/model/outcome.ts';
import { isPatchEntry, unclaimedParts } from '../../controller/model/patches.ts';
import type { PlanSettings } from '../../controller/model/plan.ts';
import type { Claim, ConfigState, Entry } from '../../controller/model/rows.ts';
import type { Difference } from '../../enforce/compare/compare.ts';
import type { Client } from '../../kube/client.ts';
import { sleep } from '../../kube/clock.ts';
import type { ObjectRef } from '../../kube/resource.ts';
import type { Mark } from '../common/marks.ts';
import { pretendingController, storedConfigs } from '../dry-run/controller.ts';
import { recall, recallRevisions } from '../dry-run/memory.ts';
import { type Change, RecordingWriter } from '../dry-run/recording-writer.ts';
import { IsolatedStage } from '../dry-run/stage.ts';
import { Feed } from './feed.ts';
import { Focus, FocusedModel, recordIn } from './focus.ts';

export interface ExamineOptions extends PlanSettings {
  /** It must refuse any write but a dry run. */
  readonly client: Client;
  readonly signal: AbortSignal;
}

/** One object: how it was found, and what the controller then did about it. */
export interface Examined extends Pick<Entry, 'kind' | 'live' | 'ownership'> {
  readonly entry: Entry;
  readonly object: KubeObject | undefined;
  /** The config that answers for pruning it, if nothing renders it. */
  readonly pruner: ConfigState | undefined;
  /** What no template renders any more: the object, or these sources' parts of a patch. */
  readonly leftovers: readonly Mark[];
  readonly change?: Change | undefined;
  /** Where a claim on it stands. Health counts only if the object is as it was found. */
  outcomeOf(claim: Claim): Outcome;
  /** What that change would put right. */
  readonly found?: readonly Difference[] | undefined;
}

export interface Examination {
  readonly model: FocusedModel;
  readonly target: Examined;
  /** The target once more, for each config that patches objects of its kind. */
  readonly patches: readonly Examined[];
  readonly findings: ReadonlyMap<Entry, Examined>;
  /** The configs that select from the target's kind, each with what it no longer renders for the target. */
  readonly selectors: ReadonlyMap<ConfigState, readonly Entry[]>;
}

const POLL_MS = 5;

class NotingWriter extends RecordingWriter {
  readonly found = new Map<Entry, readonly Difference[]>();

  override apply(job: Job, update: Update): Promise<KubeObject> {
    if (!this.found.has(job.entry)) this.found.set(job.entry, update.found);
    return super.apply(job, update);
  }
}

/** Runs the operator's own controller on one source or object, and on no more of the cluster than that needs. */
export async function examine(target: ObjectRef, options: ExamineOptions): Promise<Examination> {
  const { client, signal } = options;
  const configs = await storedConfigs(client);
  if (!configs) throw new InputError('the cluster has no config CRDs, so it has no configs');
  const model = new FocusedModel(options, client.clock);
  await Promise.all([recall(model, client, configs), recallRevisions(model, client, configs)]);
  // The writer passes no result back to the model, since the answer is about the cluster as it is and not about what
  // would follow.
  const writer = new NotingWriter(new IsolatedStage(client));
  const controller = pretendingController(configs, { model, client, writer, signal, isFed: true });
  const feed = new Feed(controller.context);
  const focus = new Focus(model, feed, target);
  const until = async (isDone: () => boolean): Promise<void> => {
    while (!isDone()) await sleep(client.clock, POLL_MS, signal);
  };

  const { entry } = focus;
  const object = await feed.get(target);
  while (await focus.widen()) await until(() => model.configs.all.every(({ rendering }) => rendering.size === 0));
  const selectors = new Map(focus.selectors.map((config) => [config, focus.leftovers(config)]));
  const asFound = (each: Entry): Examined => {
    const { kind, live, ownership, unwanted } = each;
    const [object, pruner] = [feed.objects.get(each), unwanted?.config];
    const outcomeOf = (claim: Claim): Outcome =>
      writer.changes.has(each) ? claim.outcome : model.health.outcomeOf(claim);
    return { entry: each, object, kind, live, ownership, pruner, leftovers: leftoversIn(each), outcomeOf };
  };
  const before = [...model.focus].map(asFound);
  const patches = focus.patches.map(asFound);
  const own = { ...asFound(entry), object };

  feed.closeKinds();
  await until(() => controller.idle);
  const decided = (finding: Examined): Examined => ({
    ...finding,
    change: writer.changes.get(finding.entry),
    found: writer.found.get(finding.entry),
  });
  model.focus.clear();
  return {
    model,
    selectors,
    target: decided(own),
    patches: patches.map(decided),
    findings: new Map(before.map((each) => [each.entry, decided(each)])),
  };
}

function leftoversIn(entry: Entry): Mark[] {
  if (isPatchEntry(entry)) {
    const config = entry.kind.patchedBy;
    return unclaimedParts(entry).map(({ source, unwantedSince }) => ({ config, source, unwantedSince, patch: true }));
  }
  const record = entry.unwanted && recordIn(entry);
  return record ? [record] : [];
}
