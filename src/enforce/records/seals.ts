import { createCipheriv, createDecipheriv, createHmac, createSecretKey, hkdfSync, type KeyObject } from 'node:crypto';
import { LRUCache } from 'lru-cache';

// A stored format: see docs/reference/markers.md.

/** A record's annotation, taken apart. The seal is empty if there is none. */
export interface SealedText {
  readonly seal: string;
  readonly text: string;
}

/** What was on the objects of one kind when the key was made, and so has no seal that fits. */
export interface Trust {
  /** The tokens of those records. Until the kind has been listed, any record is trusted as format 1 would have it. */
  readonly tokens: ReadonlySet<string> | undefined;
  /** For patches: the key that format 1 sealed them with. */
  readonly patchKey?: string | undefined;
}

export const TOKEN_LENGTH = 8;
/** What a seal adds to the length of a record. */
export const SEAL_ROOM = 32;
const SEAL_LENGTH = 22;
const SEALED = /^\{"seal":"([\w-]{22})",/;
const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

export function splitSeal(annotation: string): SealedText {
  const [head, seal = ''] = SEALED.exec(annotation) ?? [];
  if (!head) return { seal, text: annotation };
  // Both are copied: a slice would keep the whole annotation in memory.
  return { seal: Buffer.from(seal).toString(), text: ['{', annotation.slice(head.length)].join('') };
}

export function joinSeal({ seal, text }: SealedText): string {
  return seal ? `{"seal":"${seal}",${text.slice(1)}` : text;
}

function sealWith(key: KeyObject | string, message: string): string {
  return createHmac('sha256', key).update(message).digest('base64url').slice(0, SEAL_LENGTH);
}

/**
 * The operator's key. Anyone who may edit an object can write its markers, under any field manager's name, but cannot
 * seal them. A command whose user may not read the key runs without one, and then takes every seal to fit.
 */
export class Seals {
  /** By the config whose patches they are, which is empty for managed objects, and then by group and kind. */
  readonly #trusted = new Map<string, Map<string, Trust>>();
  /** A record is sealed when it is written, and checked a moment later when its watch shows it. */
  readonly #recent = new LRUCache<string, string>({
    max: 256,
    maxSize: 2 ** 18,
    sizeCalculation: (_, text) => text.length + 1,
  });
  #keys: { readonly sealing: KeyObject; readonly encrypting: KeyObject } | undefined;

  get hasKey(): boolean {
    return this.#keys !== undefined;
  }

  useKey(key: Buffer): void {
    const derive = (purpose: string): KeyObject =>
      createSecretKey(Buffer.from(hkdfSync('sha256', key, '', purpose, 32)));
    this.#keys = { sealing: derive('seal'), encrypting: derive('encrypt') };
    this.#recent.clear();
  }

  /** The seal of any text. Empty without a key. */
  sign(message: string): string {
    if (!this.#keys) return '';
    const seal = this.#recent.get(message) ?? sealWith(this.#keys.sealing, message);
    this.#recent.set(message, seal);
    return seal;
  }

  verify(message: string, seal: string): boolean {
    return !this.#keys || seal === (this.#recent.get(message) ?? sealWith(this.#keys.sealing, message));
  }

  /** A record's annotation. The subject is the object's identity or UID, so that a copy elsewhere means nothing. */
  seal(subject: string, text: string): string {
    return joinSeal({ seal: this.sign(`${subject} ${text}`), text });
  }

  fits(subject: string, { seal, text }: SealedText): boolean {
    return this.verify(`${subject} ${text}`, seal);
  }

  tokenOf(uid: string, annotation: string): string {
    return this.sign(`trusted ${uid} ${annotation}`).slice(0, TOKEN_LENGTH);
  }

  setTrust(config: string, type: string, trust: Trust | undefined): void {
    const byType = this.#trusted.get(config) ?? new Map<string, Trust>();
    if (trust) byType.set(type, trust);
    else byType.delete(type);
    this.#trusted.set(config, byType);
  }

  /** Whether this very record was on this very object when the key was made. */
  trustsRecord(type: string, uid: string, annotation: string): boolean {
    const trust = this.#trusted.get('')?.get(type);
    return trust !== undefined && (trust.tokens?.has(this.tokenOf(uid, annotation)) ?? true);
  }

  /** The same for a patch, which format 1 sealed with a key of the config's own. */
  trustsPatch(config: string, uid: string, annotation: string): boolean {
    const { seal, text } = splitSeal(annotation);
    return [...(this.#trusted.get(config)?.values() ?? [])].some(({ tokens, patchKey }) =>
      tokens ? tokens.has(this.tokenOf(uid, annotation)) : patchKey && seal === sealWith(patchKey, `${uid} ${text}`),
    );
  }

  /** The same text for the same object always gives the same result, so that decisions can be repeated. */
  encrypt(uid: string, text: string): string {
    if (!this.#keys) return '';
    const iv = Buffer.from(this.sign(`iv ${uid} ${text}`), 'base64url').subarray(0, IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.#keys.encrypting, iv);
    return Buffer.concat([iv, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString('base64url');
  }

  /** Undefined without the key that it was encrypted with. */
  decrypt(encrypted: string): string | undefined {
    if (!this.#keys) return undefined;
    const bytes = Buffer.from(encrypted, 'base64url');
    try {
      const decipher = createDecipheriv(CIPHER, this.#keys.encrypting, bytes.subarray(0, IV_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }
}
