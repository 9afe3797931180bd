import type { ObjectMeta } from '../../api/object.ts';
import type { Model } from '../model/model.ts';
import type { Entry } from '../model/rows.ts';
import type { ChangeFeeds, Subscription } from './change-feeds.ts';

/** Follows single objects that lack our label, and so do not show in their kind's watch. */
export class Followers {
  readonly #model: Model;
  readonly #feeds: ChangeFeeds;
  readonly #subscriptions = new Map<Entry, Subscription>();

  constructor(model: Model, feeds: ChangeFeeds) {
    this.#model = model;
    this.#feeds = feeds;
    model.events.on('entryForgotten', (entry) => this.#cancel(entry));
  }

  async follow(entry: Entry): Promise<void> {
    const model = this.#model;
    const changed = (metadata?: ObjectMeta): void => {
      if (metadata && metadata.resourceVersion === entry.live?.resourceVersion) return;
      model.objects.doubt(entry);
      model.entryChanged(entry, metadata ? 'fresh' : 'bulk');
    };
    const subscription = this.#feeds.subscribe(entry.refAs().resource, entry.namespace, entry.name, changed);
    this.#subscriptions.set(entry, subscription);
    await subscription.ready;
    model.activities.followed(entry);
    // The object may have changed before the feed began, so it is read again.
    model.objects.doubt(entry);
  }

  unfollow(entry: Entry): void {
    this.#cancel(entry);
    this.#model.activities.unfollowed(entry);
  }

  #cancel(entry: Entry): void {
    this.#subscriptions.get(entry)?.cancel();
    this.#subscriptions.delete(entry);
  }
}
