import { createHash, createPrivateKey } from 'node:crypto';
import { compareSync } from 'bcryptjs';
import { describe, expect, test } from 'vitest';
import { compilePolicies } from '../../../src/enforce/policy.ts';
import { isWrittenOnce } from '../../../src/enforce/written-once.ts';
import { Filling } from '../../../src/generated-values/fill.ts';
import { Placeholders, placeholders } from '../../../src/generated-values/placeholders.ts';
import { groupSource, HEAD, useEngine } from './rendering.ts';

const ENGINES = { Go: useEngine('Go'), Nunjucks: useEngine('Nunjucks') };
const PASSWORD = { Go: '{{ $pw := randAlphaNum 24 }}', Nunjucks: '{% set pw = randAlphaNum(24) %}' };
const decoded = (base64) => Buffer.from(base64, 'base64').toString();

describe.each(['Go', 'Nunjucks'])('generated values in %s', (engine) => {
  const pick = (inGo, inNunjucks) => `{{ ${engine === 'Go' ? inGo : inNunjucks} }}`;
  const pw = pick('$pw', 'pw');

  function render(text, spec = { mode: 'CreateOnly' }, source = groupSource()) {
    const [policy] = compilePolicies({ templates: [{ objectTemplate: text, ...spec }] });
    const options = { isWrittenOnce: (object, path) => isWrittenOnce(policy, object, path) };
    return ENGINES[engine].compile(PASSWORD[engine] + text).render(source, () => ({}), options);
  }

  async function filled(fields, ...rest) {
    const lines = Object.entries(fields).map(([key, value]) => `${key}: ${value}\n`);
    const { objects, failure } = await render(HEAD + lines.join(''), ...rest);
    expect(failure).toBeUndefined();
    return new Filling().fill(objects[0]);
  }

  test('render the same each time, and are new each time that they are filled in', async () => {
    const text = `${HEAD}value: ${pw}`;
    expect(await render(text)).toEqual(await render(text));
    expect(placeholders.shown((await render(text)).objects[0].value)).toBe('generated-randAlphaNum-1');
    const [a, b] = [
      await filled({ one: pw, other: pick('randAlphaNum 24', 'randAlphaNum(24)') }),
      await filled({ one: pw }),
    ];
    expect(new Set([a.one, a.other, b.one]).size).toBe(3);
  });

  test.each([
    ['randAlphaNum 24', 'randAlphaNum(24)', /^[a-zA-Z0-9]{24}$/],
    ['randAlpha 9', 'randAlpha(9)', /^[a-zA-Z]{9}$/],
    ['randNumeric 6', 'randNumeric(6)', /^\d{6}$/],
    ['randAscii 500 | quote', 'randAscii(500) | quote', /^[ -~]{500}$/],
    ['randBytes 32', 'randBytes(32)', /^[a-zA-Z0-9+/]{43}=$/],
    ['randInt 7 8 | quote', 'randInt(7, 8) | quote', /^7$/],
    ['uuidv4', 'uuidv4()', /^[0-9a-f]{8}-[0-9a-f]{4}-4/],
    ['.Labels.unset | default $pw', 'labels.unset | default(pw)', /^\w{24}$/],
  ])('%s', async (inGo, inNunjucks, shape) => {
    expect((await filled({ value: pick(inGo, inNunjucks) })).value).toMatch(shape);
  });

  test('an unquoted randInt is a number', async () => {
    expect(await filled({ port: pick('randInt 7 8', 'randInt(7, 8)') })).toMatchObject({ port: 7 });
  });

  test.each([
    ['ecdsa', 'ec', 'EC PRIVATE KEY'],
    ['ed25519', 'ed25519', 'PRIVATE KEY'],
  ])('an %s key', async (type, found, label) => {
    const pem = decoded(
      (await filled({ key: pick(`genPrivateKey "${type}" | b64enc`, `genPrivateKey("${type}") | b64enc`) })).key,
    );
    expect(pem).toContain(`-----BEGIN ${label}-----`);
    expect(createPrivateKey(pem).asymmetricKeyType).toBe(found);
  });

  test('one value survives every pipe that is allowed', async () => {
    const object = await filled({
      plain: pick('quote $pw', 'pw | quote'),
      url: `db://é:${pw}@host`,
      nested: pick(
        'dict "auth" (printf "é:%s" $pw | b64enc) | toJson | b64enc',
        '{auth: ("é:" ~ pw) | b64enc} | toJson | b64enc',
      ),
      map: pick('dict "a" (list $pw) | toJson', '{a: [pw]} | toJson'),
      sum: pick('sha256sum $pw', 'pw | sha256sum'),
      line: pick('htpasswd .Name $pw | b64enc', 'htpasswd(name, pw) | b64enc'),
    });
    const { plain } = object;
    expect(object).toMatchObject({
      url: `db://é:${plain}@host`,
      map: { a: [plain] },
      sum: createHash('sha256').update(plain).digest('hex'),
    });
    expect(decoded(JSON.parse(decoded(object.nested)).auth)).toBe(`é:${plain}`);
    expect(decoded(object.line)).toMatch(/^devs:\$2a\$10\$/);
    expect(compareSync(plain, decoded(object.line).slice('devs:'.length))).toBe(true);
  });

  test.each([
    ['trunc 8 $pw', 'pw.slice(0, 8)'],
    ['upper $pw', 'pw | upper'],
    ['len $pw', 'pw | length'],
    ['index $pw 0', 'pw[0]'],
    ['add $pw 1', 'pw * 2'],
    ['slug 9 $pw', 'slug(9, pw)'],
    ['b64enc $pw | b64dec', 'pw | b64enc | b64dec'],
    ['print "a" $pw | sha1sum', '("a" ~ pw) | truncate(5)'],
    ['printf "%.8s" (list $pw)', '[pw] | slug(9)'],
    ['printf "%d" (randInt 1 9)', 'pw | list | first'],
  ])('%s, or %s, is an error and not a predictable value', async (inGo, inNunjucks) => {
    const { failure } = await render(`${HEAD}value: ${pick(inGo, inNunjucks)}`);
    expect(failure).toMatchObject({ line: 5, message: expect.stringContaining('cannot be cut, changed or examined') });
  });

  test.each([
    ['randAlphaNum 0', 'randAlphaNum(0)', 'randAlphaNum: the length must be'],
    ['randInt 5 5', 'randInt(5, 5)', 'randInt: needs two whole numbers'],
    ['genPrivateKey "dsa"', 'genPrivateKey("dsa")', 'genPrivateKey: the type must be one of rsa'],
    ['htpasswd "a:b" $pw', 'htpasswd("a:b", pw)', 'htpasswd: the user must not'],
    ['bcrypt ""', 'bcrypt("")', 'bcrypt: the password is empty'],
    [
      'randAscii 9 | quote | b64enc',
      'randAscii(9) | quote | b64enc',
      'value holds the result of randAscii within other',
    ],
  ])('%s names its mistake', async (inGo, inNunjucks, cause) => {
    expect((await render(`${HEAD}value: ${pick(inGo, inNunjucks)}`)).failure.message).toContain(cause);
  });

  const secret = `apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n`;

  test.each([
    [`${secret}stringData: {a: ${pw} }`, { excludedPaths: ['.data.a'] }, undefined],
    [`${secret}stringData: {a: ${pw} }`, { excludedPaths: ['.stringData'], mode: 'Exact' }, undefined],
    [`${secret}  annotations: {a: ${pw} }`, { excludedPaths: ['.metadata.annotations.a'] }, undefined],
    [`${secret}stringData: {a: ${pw} }`, { excludedPaths: ['.data.b'] }, 'Secret db: stringData.a holds a generated'],
    [`${secret}data: {a: ${pw} }`, { excludedPaths: ['.data'], enforcedPaths: ['.data.a'] }, 'data.a holds'],
    [`${secret}  annotations: {a: ${pw} }`, {}, 'metadata.annotations.a holds a generated value, which cannot be'],
    [secret.replace('db', `db-${pw}`), undefined, 'Secret db-<generated>: metadata.name holds a generated value'],
    [`${secret}  namespace: ${pw}`, undefined, 'metadata.namespace holds'],
    [secret.replace('Secret', pw), undefined, 'kind holds'],
    [`${secret}data: { ${pw}: a }`, undefined, 'data has a generated value in a key'],
    [
      `${HEAD}a: ${pw}\n---\n${secret}b: ${pick('b64enc $pw', 'pw | b64enc')}`,
      undefined,
      'b holds the same generated value as Thing thing',
    ],
  ])('in %j under %j', async (text, spec, problem) => {
    const { failure } = await render(text, spec);
    expect(failure?.message).toEqual(problem && expect.stringContaining(problem));
  });

  test('are refused when the caller does not say where they may stand', async () => {
    expect((await ENGINES[engine].failure(`${PASSWORD[engine]}${HEAD}value: ${pw}`)).message).toContain('value holds');
  });

  test("a source's text cannot pass for one", async () => {
    const forged = new Placeholders(`g${'0'.repeat(32)}`).of({ make: 'randAlphaNum', id: 1, length: 24 });
    const source = groupSource({ annotations: { note: `${forged} generated-randAlphaNum-1` } });
    const { note } = await filled({ pw, note: pick('.Annotations.note', 'annotations.note') }, undefined, source);
    expect(note).toBe(source.object.metadata.annotations.note);
  });
});
