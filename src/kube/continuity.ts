/** Knows something that a restore of etcd would undo. */
export interface Witness {
  /** Notes what is known now, before a new list can replace it. */
  remember(): void;
  /** Resolves once the server is found to have all that was noted. Never rejects. */
  check(): Promise<void>;
}

/**
 * Holds writes back while it is open whether the server still has the history that this process knows. A restore of etcd
 * ends every watch, so each watch that breaks, and each list that follows, raises that doubt.
 */
export class Continuity {
  /** Without one, no write is held back. */
  witness: Witness | undefined;
  #isInDoubt = false;
  #checking: Promise<void> | undefined;

  /** Resolves when no doubt is left. Undefined if there is none now. */
  get checking(): Promise<void> | undefined {
    return this.#checking;
  }

  doubt(): void {
    if (!this.witness) return;
    this.witness.remember();
    this.#isInDoubt = true;
    this.#checking ??= this.#check(this.witness);
  }

  /** Doubts that come while a check is under way share the next one. */
  async #check(witness: Witness): Promise<void> {
    while (this.#isInDoubt) {
      this.#isInDoubt = false;
      await witness.check();
    }
    this.#checking = undefined;
  }
}
