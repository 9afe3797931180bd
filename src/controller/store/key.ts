import { randomBytes } from 'node:crypto';
import equal from 'fast-deep-equal';
import { InstallError } from './install.ts';
import type { Documents, Store } from './store.ts';

/** A stored format: see docs/reference/markers.md. */
interface StoredKey {
  readonly v: 2;
  readonly key: string;
  /** The rest of the store is still being set up, and nothing has been sealed with the key. */
  readonly unfinished?: true;
}

const ID = 'seal';

/** The operator's one key. */
export class KeyStore {
  readonly #documents: Documents<StoredKey>;
  readonly #namespace: string;
  #inUse: StoredKey | undefined;

  constructor(store: Store) {
    this.#documents = store.documents('key');
    this.#namespace = store.namespace;
  }

  /** Undefined unless the store has been set up. */
  async read(): Promise<Buffer | undefined> {
    this.#inUse = await this.#load();
    return this.#inUse && !this.#inUse.unfinished ? Buffer.from(this.#inUse.key, 'base64') : undefined;
  }

  /**
   * Makes the key after a `read` that gave none. It is stored before `setUp` and finished afterwards. So a crash, or a
   * restore of etcd that takes some of the rest, leaves no finished key, and the store is set up again.
   */
  async create(setUp: () => Promise<void>): Promise<Buffer> {
    const key = this.#inUse?.key ?? randomBytes(32).toString('base64');
    if (!this.#inUse) await this.#documents.add(ID, { v: 2, key, unfinished: true });
    await setUp();
    this.#inUse = { v: 2, key };
    await this.#documents.replace(ID, this.#inUse);
    return Buffer.from(key, 'base64');
  }

  /** `other` is one that another process has made, or an unfinished one that a restore has brought back. */
  async stored(): Promise<'own' | 'other' | 'none'> {
    const stored = await this.#load();
    if (!stored) return 'none';
    return equal(stored, this.#inUse) ? 'own' : 'other';
  }

  /** Stores the key in use once more. Fails with a conflict if there is one. */
  async putBack(): Promise<void> {
    if (this.#inUse) await this.#documents.add(ID, this.#inUse);
  }

  async #load(): Promise<StoredKey | undefined> {
    const documents = await this.#documents.read((name) => {
      throw new InstallError(
        `the Secret ${this.#namespace}/${name} does not hold a key. Restore it, or delete it to have a new one made`,
      );
    });
    return documents.get(ID);
  }
}
