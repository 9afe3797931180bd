import { namespaceConfig } from '../../../support/manifests.ts';
import { Case, unlessRefused } from './case.ts';
import { changed, contains, describe } from './judge.ts';
import { type Choice, fill, isScalar, read, type Slot, write } from './slots.ts';
import { unhooked } from './webhook.ts';

/** A patch's target, beside a control: an object that gets the same edits from its owner, and no patch. */
export class PatchedCase extends Case {
  readonly #control = `${this.name}-control`;
  readonly #ownable = this.kind.slots.filter(({ unshared }) => !unshared);
  readonly #mutable = this.#ownable.filter(({ unpatched }) => !unpatched);
  readonly #patchable = this.kind.slots.filter(({ unpatched }) => !unpatched);
  readonly #verb = this.pick(['apply', 'apply', 'create'] as const);
  #owned: Choice = new Map();
  #isWithdrawn = false;

  async start() {
    this.#owned = this.vary(this.#owned, this.#ownable);
    this.tell(`owner does ${this.#verb}`, this.whole(this.#owned));
    for (const name of [this.name, this.#control]) await this.admin[this.#verb](this.whole(this.#owned, name), 'owner');
    await this.#render();
  }

  step() {
    if (this.chance(0.4)) return this.#render();
    return this.#verb === 'apply' && this.chance(0.5) ? this.#release() : this.#tamper();
  }

  async finish() {
    this.choice = new Map();
    this.#isWithdrawn = true;
    this.tell('withdrawal');
    if (this.chance(0.5)) await this.admin.patch(this.source, { metadata: { labels: { case: null } } });
    else await this.admin.apply(namespaceConfig(this.name, { case: this.name }, []));
  }

  async faults(reason: string) {
    if (reason !== 'Reconciled') return [`the config reports ${reason}`];
    const [target, control] = await this.#both();
    if (this.#isWithdrawn) {
      const isMarked = /nco-patch|nco\.redhatcop/.test(JSON.stringify(target.metadata));
      return isMarked ? [`it is still marked: ${JSON.stringify(target.metadata)}`] : this.#differences(target, control);
    }
    const lacking = [...this.choice]
      .filter(([place, value]) => !contains(read(unhooked(target), place), value))
      .map(([place]) => `${JSON.stringify(place.path)} is only ${JSON.stringify(read(target, place))}`);
    const unpatched = (object) => {
      const slots = this.kind.slots.filter((place) => !this.choice.has(place));
      return slots.reduce((part, place) => write(part, place, read(object, place)), this.reference());
    };
    return [...lacking, ...this.#differences(unpatched(target), unpatched(control))];
  }

  /** The owner's next apply, without force, must go as it does on the control. */
  override async lastFaults() {
    const next = this.vary(this.#owned, this.#mutable);
    this.tell('owner applies without force', this.whole(next));
    await this.#alignControl();
    const apply = async (name) => {
      const path = `${await this.admin.pathOf(this.reference(name))}?fieldManager=owner`;
      return this.admin.request('PATCH', path, this.whole(next, name), 'application/apply-patch+yaml');
    };
    const [target, control] = await Promise.allSettled([this.name, this.#control].map(apply));
    if (control.status === 'rejected') return [];
    return target.status === 'rejected' ? [String(target.reason)] : this.#differences(target.value, control.value);
  }

  #both = () => Promise.all([this.name, this.#control].map((name) => this.admin.get(this.reference(name))));

  /**
   * Does to the control what the server does for any writer, and so for a patch. An update calls the webhook. And the
   * server forgets all managers at the next write if one is filed under a version that lacks a field.
   */
  async #alignControl() {
    const [target, control] = await this.#both();
    const versionOf = ({ manager, apiVersion }) =>
      target.metadata.managedFields?.find((each) => each.manager === manager)?.apiVersion ?? apiVersion;
    const moves = (control.metadata.managedFields ?? []).flatMap((entry, i) =>
      versionOf(entry) === entry.apiVersion
        ? []
        : { op: 'add', path: `/metadata/managedFields/${i}/apiVersion`, value: versionOf(entry) },
    );
    if (moves.length > 0 || this.source.metadata.name.includes('-update-')) await this.admin.patch(control, moves);
  }

  #differences(target, control) {
    const [live, wanted] = [target, control].map(this.leavesOf);
    return describe(changed(live, wanted), live, wanted);
  }

  #render() {
    this.choice = this.vary(this.choice, this.some(this.#patchable), () => true);
    if (this.choice.size === 0) this.choice = this.vary(this.choice, [this.pick(this.#patchable)], () => false);
    this.apiVersion = this.pick(this.kind.versions);
    return this.configure(fill(this.reference(), this.choice));
  }

  /** The owner drops nothing that the patch holds, since such an apply leaves no trace on the object. */
  async #release() {
    const isFree = (place: Slot) => !this.choice.has(place);
    const slots = this.some(this.#mutable).filter((place) => isFree(place) || isScalar(place));
    const next = this.vary(this.#owned, slots, (place) => isFree(place) && !place.required);
    await this.#alignControl();
    const control = this.whole(next, this.#control);
    const trial = `${await this.admin.pathOf(control)}?force=true&fieldManager=owner&dryRun=All`;
    if (!(await this.admin.request('PATCH', trial, control, 'application/apply-patch+yaml').catch(unlessRefused)))
      return;
    if (!(await this.admin.apply(this.whole(next), 'owner').catch(unlessRefused))) return;
    this.tell('owner applies', this.whole(next));
    await this.admin.apply(control, 'owner');
    this.#owned = next;
  }

  /** An edit to a patched slot is repaired and forgotten. Any other lasts, so the control gets it too. */
  async #tamper() {
    await this.#alignControl();
    const [target, control] = await this.#both();
    const place = this.pick(this.chance(0.6) ? [...this.choice.keys()] : this.#mutable);
    const isHeld = this.choice.has(place);
    const value = isHeld && !isScalar(place) ? read(control, place) : this.pick([undefined, ...place.values]);
    // A webhook would turn this into what is stored, and so make it the tenant's value with nothing to repair.
    if (isHeld && value === this.choice.get(place)) return;
    if (!(await this.edit(target, place, value))) return;
    this.tell('tenant edits', [place.path, value]);
    if (!isHeld) await this.edit(control, place, value);
  }
}
