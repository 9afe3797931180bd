import type { ModelChange } from '../decide/step.ts';
import type { Entry } from '../model/rows.ts';
import type { Tools } from './tools.ts';

/** Carries out a step that sends no request. */
export function changeModel({ model, followers }: Tools, entry: Entry, step: ModelChange): unknown {
  const { objects } = model;
  switch (step.do) {
    case 'learnBaseline':
      return objects.setBaseline(entry, step.baseline);
    case 'setRecord':
      return objects.setRecord(entry, step.record);
    case 'useKind':
      return model.configs.useKind(step.config, step.resource);
    case 'recall':
      return objects.read(entry, step.object, objects.tick);
    case 'remember':
      return model.once.remember(step.claims);
    case 'rememberStart':
      return model.once.rememberStart(step.claim);
    case 'unfollow':
      return followers.unfollow(entry);
    case 'disown':
      return objects.disown(entry, 'known');
    case 'clearDrift':
      return model.activities.driftDealtWith(entry);
    default:
      return step satisfies never;
  }
}
