import { randomBytes } from 'node:crypto';
import { InstallError } from './install.ts';
import type { Documents, Store } from './store.ts';

/** A stored format: see docs/reference/markers.md. */
interface StoredKey {
  readonly v: 2;
  readonly key: string;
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

  async read(): Promise<Buffer | undefined> {
    const documents = await this.#documents.read((name) => {
      throw new InstallError(
        `the Secret ${this.#namespace}/${name} does not hold a key. Restore it, or delete it to have a new one made`,
      );
    });
    this.#inUse = documents.get(ID);
    return this.#inUse && Buffer.from(this.#inUse.key, 'base64');
  }

  /** Fails with a conflict if there is one. */
  async create(): Promise<Buffer> {
    const key = randomBytes(32);
    this.#inUse = { v: 2, key: key.toString('base64') };
    await this.#documents.add(ID, this.#inUse);
    return key;
  }

  isStored(): Promise<boolean> {
    return this.#documents.has(ID);
  }

  /** Stores the key in use once more. Fails with a conflict if there is one. */
  async putBack(): Promise<void> {
    if (this.#inUse) await this.#documents.add(ID, this.#inUse);
  }
}
