import { RECORD_ANNOTATION } from '../../api/markers.ts';
import { asRestored } from '../../enforce/prune/data-keys.ts';
import { encodeRecord, recordOf } from '../../enforce/records/record.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { existing } from '../decide/apply/target.ts';
import type { WriteOf } from '../decide/step.ts';
import type { Recreate } from '../model/activity.ts';
import type { Tools } from './tools.ts';

// The steps of a recreate that involve the operator's store. Its delete and its create are ordinary ones.

export async function storeOld(
  { model, memory }: Tools,
  { job: { entry, config }, live, hasValues }: WriteOf<'storeOld'>,
): Promise<void> {
  const recreate: Recreate = {
    phase: hasValues ? 'storing' : 'nothingToStore',
    old: live,
    ownership: existing(entry)?.ownership,
    config: config.key,
    namespaceUid: model.sources.namespaceOf(entry.namespace)?.metadata.uid,
  };
  model.activities.recreateBegan(entry, recreate);
  if (!hasValues) return;
  await memory.carried.store(entry, recreate);
  model.activities.oldObjectStored(entry);
}

export async function forgetOld({ model, memory }: Tools, { job: { entry } }: WriteOf<'forgetOld'>): Promise<void> {
  if (entry.activity.recreate) await memory.carried.discard(entry, entry.activity.recreate);
  model.activities.recreateEnded(entry);
}

export async function restoreOld(
  { model, writer }: Tools,
  { job, old, ownership }: WriteOf<'restoreOld'>,
): Promise<void> {
  const { objects, seals } = model;
  const restored = ownership && {
    adopted: ownership.adopted,
    record: encodeRecord(asRestored(old, recordOf(ownership))),
  };
  const { labels, annotations } = contentOf(old).metadata;
  const marker = restored && { [RECORD_ANNOTATION]: seals.seal(job.entry.identity, restored.record) };
  const metadata = { labels, annotations: { ...annotations, ...marker } };
  const sentAt = objects.tick;
  const answer = await writer.create(job, { ...contentOf(old), metadata }, true);
  objects.written(job.entry, answer, sentAt, restored);
}
