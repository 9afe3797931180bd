import type { Manifest } from '../../../support/manifests.ts';
import { Case, unlessRefused } from './case.ts';
import { changed, describe, faultsOfManaged, isMetadata, type Leaves } from './judge.ts';
import { write } from './slots.ts';

/** An object in any mode but Patch. */
export class ManagedCase extends Case {
  readonly #recreate = this.chance(0.7) && ['Enforce', 'Exact'].includes(this.mode);
  readonly #theirs = new Set<string>();
  #fresh: Leaves = new Map();
  /** Under CreateOnly and Once: the object as it must stay, from the time that it exists. */
  #left?: { apiVersion: string; leaves: Leaves };
  #isDeleted = false;
  #wasAdopted = false;

  async start() {
    this.choice = this.vary(this.choice, this.kind.slots);
    if (this.mode === 'Audit' || this.chance(0.25)) {
      const existing = this.whole(this.vary(this.choice, this.some(this.some(this.kind.slots))));
      const verb = this.pick(['create', 'apply'] as const);
      this.#wasAdopted = true;
      this.tell(`someone does ${verb}`, existing);
      this.#note(new Map(), await this.admin[verb](existing, 'earlier'));
    }
    await this.#render();
  }

  async step() {
    if (this.chance(0.5)) {
      this.choice = this.vary(this.choice, this.some(this.kind.slots));
      this.apiVersion = this.pick(this.kind.versions);
      return this.#render();
    }
    const live = await this.admin.find(this.reference());
    if (!live) return;
    if (this.chance(0.85)) return this.#tamper(live);
    this.tell('tenant deletes it');
    await this.admin.request('DELETE', `${await this.admin.pathOf(live)}?propagationPolicy=Background`);
    this.#theirs.clear();
    this.#left = undefined;
    this.#isDeleted = true;
  }

  finish = () => this.step();

  async faults(reason: string) {
    if (reason === 'Drifted' && this.mode === 'Audit') return [];
    if (reason === 'Immutable' && this.kind.immutable && !this.#recreate) return [];
    // The webhook makes every update fail, also the one that a replacement with someone else's labels needs.
    const isFrozen = this.kind.kind === 'Job' && this.source.metadata.name.includes('-update-');
    if (reason === 'Immutable' && isFrozen && this.#wasAdopted) return [];
    if (reason !== 'Reconciled') return [`the config reports ${reason}`];
    const apiVersion = this.#left?.apiVersion ?? this.apiVersion;
    const object = await this.admin.find({ ...this.reference(), apiVersion });
    if (this.mode === 'Once' && this.#isDeleted) return object ? ['it was made twice'] : [];
    if (!object) return ['it is missing'];
    const live = this.leavesOf(object);
    if (this.#left) {
      const paths = changed(live, this.#left.leaves).filter((path) => !isMetadata(path));
      return describe(paths, live, this.#left.leaves);
    }
    const declared = this.leavesOf(this.whole(this.choice));
    const { kind, mode } = this;
    const faults = faultsOfManaged({ kind, mode, live, declared, fresh: this.#fresh, theirs: this.#theirs });
    if (faults.length > 0) return faults;
    // The template holds these now, so they must go when it drops them.
    for (const path of declared.keys()) if (mode !== 'Audit' && !isMetadata(path)) this.#theirs.delete(path);
    this.#leave(object);
    return [];
  }

  async #render() {
    const twin = this.whole(this.choice, `${this.name}-twin`);
    const collection = (await this.admin.pathOf(twin)).replace(/\/[^/]*$/, '');
    this.#fresh = this.leavesOf(await this.admin.request('POST', `${collection}?dryRun=All`, twin));
    await this.configure(this.whole(this.choice), this.#recreate ? { recreate: true } : {});
  }

  async #tamper(live: Manifest) {
    const place = this.pick(this.kind.slots);
    const value = this.pick([undefined, ...place.values]);
    const isApply = this.chance(0.3) && value !== undefined;
    const after = isApply
      ? await this.admin.apply(write(this.reference(), place, value), 'tenant').catch(unlessRefused)
      : await this.edit(live, place, value);
    this.tell(`tenant ${isApply ? 'applies' : 'edits'}${after ? '' : ' in vain'}`, [place.path, value]);
    if (after) this.#note(this.leavesOf(live), after);
  }

  #note(before: Leaves, after: Manifest) {
    for (const path of changed(before, this.leavesOf(after))) this.#theirs.add(path);
    this.#leave(after);
  }

  #leave(object: Manifest) {
    if (['CreateOnly', 'Once'].includes(this.mode))
      this.#left = { apiVersion: object.apiVersion, leaves: this.leavesOf(object) };
  }
}
