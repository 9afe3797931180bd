import { hash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { FIELD_MANAGER, MARKER_PREFIX } from '../../api/markers.ts';
import type { KubeObject, StringMap } from '../../api/object.ts';
import type { Client } from '../../kube/client.ts';
import { hasCode, unlessNotFound } from '../../kube/errors.ts';
import { type ObjectRef, objectPath, type Resource } from '../../kube/resource.ts';

// A stored format: see docs/reference/markers.md.

export const SECRETS: Resource = { apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true };

const DATA_KEY = 'object.json.gz';
/** Names the Secrets that hold the rest of a document that is too large for one. */
const PARTS_KEY = 'parts';
const PART_BYTES = 900_000;
const WRITE = { manager: FIELD_MANAGER };

/** The documents of one type in the operator's store. Each is JSON, in a Secret of the operator's own namespace. */
export class Documents<T> {
  readonly #client: Client;
  readonly #namespace: string;
  readonly #label: string;
  readonly #prefix: string;
  /**
   * The last known resourceVersion of each Secret, by name. Writes are conditional on it, so one that arrives late
   * fails and cannot undo a later one.
   */
  readonly #versions = new Map<string, string | undefined>();
  readonly #parts = new Map<string, readonly string[]>();

  constructor(client: Client, namespace: string, type: string) {
    this.#client = client;
    this.#namespace = namespace;
    this.#label = MARKER_PREFIX + type;
    this.#prefix = `nco-${type}-`;
  }

  /** All documents, by id. `onDamaged` gets the name of each Secret that cannot be read. */
  async read(onDamaged: (name: string) => void): Promise<Map<string, T>> {
    const secrets = new Map<string, StringMap>();
    const options = { namespace: this.#namespace, labelSelector: `${this.#label}=true` };
    await this.#client.list(SECRETS, options, ({ metadata: { name, resourceVersion }, data = {} }) => {
      secrets.set(name, data as StringMap);
      this.#versions.set(name, resourceVersion);
    });
    const bytesOf = (name: string, key = DATA_KEY): Buffer => Buffer.from(secrets.get(name)?.[key] ?? '', 'base64');
    const documents = new Map<string, T>();
    for (const name of secrets.keys()) {
      if (!name.startsWith(this.#prefix) || name.includes('.')) continue;
      const parts = bytesOf(name, PARTS_KEY).toString().split(' ').filter(Boolean);
      if (parts.length > 0) this.#parts.set(name, parts);
      try {
        const bytes = Buffer.concat([name, ...parts].map((each) => bytesOf(each)));
        documents.set(name.slice(this.#prefix.length), JSON.parse(gunzipSync(bytes).toString()));
      } catch {
        // The error is dropped, because its message could quote the Secret.
        onDamaged(name);
      }
    }
    return documents;
  }

  /** Whether the document is as it was last read or written here. */
  async isUnchanged(id: string): Promise<boolean> {
    const name = this.#prefix + id;
    const stored = await this.#client.get(this.#ref(name));
    return stored !== undefined && stored.metadata.resourceVersion === this.#versions.get(name);
  }

  /** For a small document that must never be overwritten. Fails with a conflict if there is one. */
  async add(id: string, document: T): Promise<void> {
    const name = this.#prefix + id;
    const { metadata } = await this.#client.create(SECRETS, this.#secret(name, packed(document)), WRITE);
    this.#versions.set(name, metadata.resourceVersion);
  }

  /** For such a document. Fails unless it is still as it was last read or added. */
  async replace(id: string, document: T): Promise<void> {
    const name = this.#prefix + id;
    await this.#client.update(this.#ref(name), this.#secret(name, packed(document), this.#versions.get(name)), WRITE);
  }

  /** Creates or replaces a document, whole or not at all. The id is lower-case letters and digits. */
  async put(id: string, document: T): Promise<void> {
    const name = this.#prefix + id;
    const bytes = gzipSync(JSON.stringify(document));
    const dataAt = (start: number): StringMap => ({ [DATA_KEY]: bytes.toString('base64', start, start + PART_BYTES) });
    const parts: string[] = [];
    for (let start = PART_BYTES; start < bytes.length; start += PART_BYTES) {
      const part = `${name}.${hash('sha256', bytes).slice(0, 8)}-${parts.length + 1}`;
      await this.#write(part, dataAt(start));
      parts.push(part);
    }
    const index = parts.length > 0 && { [PARTS_KEY]: Buffer.from(parts.join(' ')).toString('base64') };
    await this.#write(name, { ...dataAt(0), ...index });
    await this.#keepOnly(name, parts);
  }

  async remove(id: string): Promise<void> {
    await this.#delete(this.#prefix + id);
    await this.#keepOnly(this.#prefix + id, []);
  }

  async #keepOnly(name: string, parts: readonly string[]): Promise<void> {
    for (const part of this.#parts.get(name) ?? []) if (!parts.includes(part)) await this.#delete(part);
    if (parts.length > 0) this.#parts.set(name, parts);
    else this.#parts.delete(name);
  }

  async #write(name: string, data: StringMap): Promise<void> {
    const ref = this.#ref(name);
    const send = (version: string | undefined): Promise<KubeObject> =>
      version
        ? this.#client.update(ref, this.#secret(name, data, version), WRITE)
        : this.#client.create(SECRETS, this.#secret(name, data), WRITE);
    const answer = await send(this.#versions.get(name)).catch(async (error) => {
      // The answer to an earlier write was lost, or etcd has been restored.
      if (!hasCode(error, 404, 409)) throw error;
      return send((await this.#client.get(ref))?.metadata.resourceVersion);
    });
    this.#versions.set(name, answer.metadata.resourceVersion);
  }

  async #delete(name: string): Promise<void> {
    await this.#client.json({ verb: 'delete', path: objectPath(this.#ref(name)) }).catch(unlessNotFound);
    this.#versions.delete(name);
  }

  #ref(name: string): ObjectRef {
    return { resource: SECRETS, namespace: this.#namespace, name };
  }

  #secret(name: string, data: StringMap, resourceVersion?: string): KubeObject {
    const metadata = { name, namespace: this.#namespace, resourceVersion, labels: { [this.#label]: 'true' } };
    return { apiVersion: 'v1', kind: 'Secret', metadata, data };
  }
}

function packed(document: unknown): StringMap {
  return { [DATA_KEY]: gzipSync(JSON.stringify(document)).toString('base64') };
}

/** All that the operator must remember, and that a tenant may neither read nor write. */
export class Store {
  readonly namespace: string;
  readonly #client: Client;

  constructor(client: Client, namespace: string) {
    this.#client = client;
    this.namespace = namespace;
  }

  /** One part of the operator owns each type, and asks for it once. */
  documents<T>(type: 'key' | 'trusted' | 'once' | 'carried' | 'rollout'): Documents<T> {
    return new Documents(this.#client, this.namespace, type);
  }
}
