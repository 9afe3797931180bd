import { hash } from 'node:crypto';

/** Part of the stored format: the first 48 bits of SHA-256, in base64url. */
export function digest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 8);
}

/** Names a config in labels. Part of the stored format: the first 64 bits of its key's SHA-256, in hexadecimal. */
export function configId(configKey: string): string {
  return hash('sha256', configKey).slice(0, 16);
}
