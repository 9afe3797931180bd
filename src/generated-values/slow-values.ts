import { generateKeyPairSync, type KeyPairKeyObjectResult } from 'node:crypto';
import { genSaltSync, hashSync } from 'bcryptjs';

/** A value that can take seconds of CPU time to make. */
export type SlowOrder =
  { readonly make: 'genPrivateKey'; readonly type: string } | { readonly make: 'bcrypt'; readonly password: string };

export type SlowMaker = (order: SlowOrder) => string | Promise<string>;

const BCRYPT_COST = 10;

/** Blocks its thread. */
export function makeSlowValue(order: SlowOrder): string {
  if (order.make === 'genPrivateKey') return privateKey(order.type);
  // Sprig writes version 2a, which more servers read than the library's 2b.
  const salt = genSaltSync(BCRYPT_COST).replace('$2b$', () => '$2a$');
  return hashSync(order.password, salt);
}

/** In Sprig's sizes and encodings. */
function privateKey(type: string): string {
  const pem = ({ privateKey }: KeyPairKeyObjectResult, encoding: 'pkcs1' | 'sec1' | 'pkcs8'): string =>
    privateKey.export({ format: 'pem', type: encoding }).toString();
  if (type === 'rsa') return pem(generateKeyPairSync('rsa', { modulusLength: 4096 }), 'pkcs1');
  if (type === 'ecdsa') return pem(generateKeyPairSync('ec', { namedCurve: 'P-256' }), 'sec1');
  return pem(generateKeyPairSync('ed25519'), 'pkcs8');
}
