import { createCipheriv, createDecipheriv, createHmac, createSecretKey, hkdfSync, type KeyObject } from 'node:crypto';

// A stored format: see docs/markers.md.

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
const SEAL_LENGTH = 22;
const SEALED = /^\{"seal":"([\w-]{22})",/;
const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

export function splitSeal(annotation: string): SealedText {
  const [head, seal = ''] = SEALED.exec(annotation) ?? [];
  // Joined, because that copies: a slice would keep the whole annotation in memory.
  return { seal, text: head ? ['{', annotation.slice(head.length)].join('') : annotation };
}

export function joinSeal({ seal, text }: SealedText): string {
  return seal ? `{"seal":"${seal}",${text.slice(1)}` : text;
}

export function sealWith(key: KeyObject | string, message: string): string {
  return createHmac('sha256', key).update(message).digest('base64url').slice(0, SEAL_LENGTH);
}

/**
 * The operator's key. Anyone who may edit an object can write its markers, under any field manager's name, but cannot
 * seal them. A command whose user may not read the key runs without one, and then takes every seal to fit.
 */
export class Seals {
  /** By the name of the kind's table. */
  readonly trusted = new Map<string, Trust>();
  #keys: { readonly sealing: KeyObject; readonly encrypting: KeyObject } | undefined;

  get hasKey(): boolean {
    return this.#keys !== undefined;
  }

  useKey(key: Buffer): void {
    const derive = (purpose: string): KeyObject =>
      createSecretKey(Buffer.from(hkdfSync('sha256', key, '', purpose, 32)));
    this.#keys = { sealing: derive('seal'), encrypting: derive('encrypt') };
  }

  /** The seal of any text. Empty without a key. */
  sign(message: string): string {
    return this.#keys ? sealWith(this.#keys.sealing, message) : '';
  }

  verify(message: string, seal: string): boolean {
    return !this.#keys || seal === this.sign(message);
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

  /** Whether this very annotation was on this very object when the key was made. */
  wasThere({ tokens }: Trust, uid: string, annotation: string): boolean {
    return !tokens || tokens.has(this.tokenOf(uid, annotation));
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
