import { createDecipheriv, createHash, createHmac, createPrivateKey, scryptSync, X509Certificate } from 'node:crypto';
import { MAX_STEPS } from '../../limits.ts';
import { bufferOf } from '../values/bytes.ts';
import { Dict, fail } from '../values/value.ts';
import { define, type Functions, type GoFunction } from './define.ts';

function digest(algorithm: string): GoFunction {
  return define(['string'], (bytes, { budget }) => {
    budget.spend(10);
    return createHash(algorithm).update(bytes, 'latin1').digest('hex');
  });
}

function adler32(bytes: string): number {
  let [a, b] = [1, 0];
  for (let i = 0; i < bytes.length; i++) {
    a = (a + bytes.charCodeAt(i)) % 65521;
    b = (b + a) % 65521;
  }
  return b * 65536 + a;
}

// The patterns and alphabets of the Master Password algorithm.
const SYLLABLES = [
  'Cvcv Cvcv Cvcv',
  'Cvcc Cvcv Cvcv',
  'Cvcv Cvcc Cvcv',
  'Cvcv Cvcv Cvcc',
  'Cvcc Cvcc Cvcv',
  'Cvcv Cvcc Cvcc',
  'Cvcc Cvcv Cvcc',
];
const PATTERNS: ReadonlyMap<string, readonly string[]> = new Map([
  ['maximum', [`ano${'x'.repeat(17)}`, `a${'x'.repeat(17)}no`]],
  [
    'long',
    SYLLABLES.flatMap((row) =>
      [0, 1, 2].map((at) =>
        row
          .split(' ')
          .toSpliced(at + 1, 0, 'no')
          .join(''),
      ),
    ),
  ],
  ['medium', ['CvcnoCvc', 'CvcCvcno']],
  ['short', ['Cvcn']],
  ['basic', ['aaanaaan', 'aannaaan', 'aaannaaa']],
  ['pin', ['nnnn']],
]);
const CONSONANTS = 'bcdfghjklmnpqrstvwxyz';
const LETTERS = `AEIOUaeiou${CONSONANTS.toUpperCase()}${CONSONANTS}`;
const ALPHABETS: Readonly<Record<string, string>> = {
  C: CONSONANTS.toUpperCase(),
  c: CONSONANTS,
  v: 'aeiou',
  a: LETTERS,
  n: '0123456789',
  o: "@&%?,=[]_:-+*$#!'^~;()/.",
  x: `${LETTERS}0123456789!@#$%^&*()`,
};

function uint32(number: number): Buffer {
  const buffer = Buffer.alloc(4);
  buffer.writeUInt32BE(number >>> 0);
  return buffer;
}

function scoped(name: string): Buffer {
  return Buffer.concat([bufferOf('com.lyndir.masterpassword'), uint32(name.length), bufferOf(name)]);
}

/** A library's message could quote its input, so it is replaced. */
function attempt<T>(message: string, work: () => T): T {
  try {
    return work();
  } catch {
    return fail(message);
  }
}

export const CRYPTO: Functions = {
  sha1sum: digest('sha1'),
  sha256sum: digest('sha256'),
  adler32sum: define(['string'], (bytes) => String(adler32(bytes))),
  derivePassword: define(
    ['int', 'string', 'string', 'string', 'string'],
    (counter, type, password, user, site, { budget }) => {
      const patterns = PATTERNS.get(type);
      if (patterns === undefined) return `cannot find password template ${type}`;
      budget.spend(MAX_STEPS * 0.3);
      const key = scryptSync(bufferOf(password), scoped(user), 64, { N: 32768, r: 8, p: 2, maxmem: 2 ** 26 });
      const seed = createHmac('sha256', key).update(scoped(site)).update(uint32(counter)).digest();
      const pick = (options: ArrayLike<string>, at: number): string => options[(seed[at] ?? 0) % options.length] ?? '';
      return Array.from(pick(patterns, 0), (kind, i) => pick(ALPHABETS[kind] ?? '', i + 1)).join('');
    },
  ),
  decryptAES: define(['string', 'string'], (password, base64, { budget }) => {
    if (base64 === '') return '';
    budget.spend(100);
    const data = Buffer.from(base64, 'base64');
    return attempt('the password is wrong, or the text is not what encryptAES writes', () => {
      const cipher = createDecipheriv('aes-256-cbc', Buffer.concat([bufferOf(password)], 32), data.subarray(0, 16));
      return Buffer.concat([cipher.update(data.subarray(16)), cipher.final()]).toString('latin1');
    });
  }),
  buildCustomCert: define(['string', 'string'], (certBase64, keyBase64, { budget }) => {
    budget.spend(10_000);
    const [cert, key] = [Buffer.from(certBase64, 'base64'), Buffer.from(keyBase64, 'base64')];
    attempt('not a PEM certificate in base64', () => new X509Certificate(cert));
    attempt('not a PEM private key in base64', () => createPrivateKey({ key, passphrase: '' }));
    return Dict.of(Object.entries({ Cert: cert.toString('latin1'), Key: key.toString('latin1') }));
  }),
};
