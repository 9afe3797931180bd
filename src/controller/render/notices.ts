import type { Policy } from '../../enforce/policy.ts';
import type { LookupQuery, RenderFailure } from '../../template/contract.ts';
import type { Notice } from '../model/rows.ts';
import type { Found } from '../observe/lookup-reading.ts';

/** Words a failure for those who own the source. They may read less than the templates can. */
export class Notices {
  /** The namespace that the source is, or is in. */
  readonly #home: string | undefined;
  readonly #sourceIsSecret: boolean;
  /** The templates that have read what may be another tenant's, or a Secret. */
  #privy: Set<Policy> | undefined;
  #first: Notice | undefined;

  constructor(home: string | undefined, sourceIsSecret: boolean) {
    this.#home = home;
    this.#sourceIsSecret = sourceIsSecret;
  }

  /** A rejection comes before a failure, since it is what the tenant can put right. */
  get first(): Notice | undefined {
    return this.#first;
  }

  lookedUp(policy: Policy, { kind, namespace }: LookupQuery): void {
    if (namespace !== this.#home || kind.toLowerCase() === 'secret') this.#add(policy);
  }

  /** The server ignores the namespace in a lookup of a cluster-scoped kind, so the answer is checked too. */
  found(policy: Policy, { objects, vanished }: Found): void {
    const [object = vanished?.object] = objects.values();
    if (object && object.metadata.namespace !== this.#home) this.#add(policy);
  }

  failed(policy: Policy, { cause, line, message, ownMessage }: RenderFailure): void {
    // A template that does not parse fails for everyone, whatever their sources say.
    if (cause === 'syntax') return;
    const text = this.#sourceIsSecret || this.#privy?.has(policy) ? ownMessage : message;
    const why = text ?? "the cause is in the config's status, so ask your administrator";
    const place = `template ${policy.index}${line ? `, line ${line}` : ''}`;
    if (cause !== 'rejected') this.#first ??= { reason: 'RenderFailed', message: `${place}: ${why}` };
    else if (this.#first?.reason !== 'Rejected') this.#first = { reason: 'Rejected', message: why };
  }

  #add(policy: Policy): void {
    this.#privy = (this.#privy ?? new Set()).add(policy);
  }
}
