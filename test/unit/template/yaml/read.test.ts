import { describe, expect, test } from 'vitest';
import { readYaml } from '../../../../src/template/yaml/read.ts';

const read = (text) => readYaml(text)[0];

function errorOf(text, maxTokens = undefined) {
  try {
    readYaml(text, maxTokens);
  } catch (error) {
    return error;
  }
  throw new Error('the text was accepted');
}

test.each([
  ['yes', true],
  ['Off', false],
  ['oFF', 'oFF'],
  ['0644', 420],
  ['0o644', 420],
  ['08', 8],
  ['1e3', 1000],
  ['1_000', 1000],
  ['~', null],
  ['12:30', '12:30'],
  ['2024-01-31', '2024-01-31'],
  ['.', '.'],
  ['e3', 'e3'],
  ['123e456', '123e456'],
  ['!!str 1', '1'],
  ['!!int "1"', 1],
  ['!!binary aGk=', 'hi'],
])('%s is %j', (text, value) => {
  expect(read(`a: ${text}`)).toEqual({ a: value });
});

describe('accepts what Kubernetes accepts', () => {
  test.each([
    ['a quoted value indented too little', 'a:\n  b: "x\ny"\n  c: 1', { a: { b: 'x y', c: 1 } }],
    ['brackets indented too little', 'a:\n  b: [\n1,\n]\n  c: 1', { a: { b: [1], c: 1 } }],
    ['a comment against a quote', 'a: "x"#c', { a: 'x' }],
    ['an escaped apostrophe', String.raw`a: "it\'s \\'"`, { a: "it's \\'" }],
    ['a repeated key', 'a: 1\na: 2', { a: 2 }],
    ['a late merge key', 'a: 1\n<<: {a: 2, b: 2}\nb: 3', { a: 2, b: 3 }],
    ['a list of merges', '<<: [{a: 1}, {a: 2, b: 2}]', { a: 1, b: 2 }],
    ['keys that are not strings', 'on: 1\n0x10: 2', { true: 1, 16: 2 }],
    ['many aliases', `a: &a x\nb: [${'*a,'.repeat(500)}]`, { a: 'x', b: Array(500).fill('x') }],
  ])('%s', (_, text, value) => {
    expect(read(text)).toEqual(value);
  });
});

test('a BOM, CRLF and trailing tabs change nothing', () => {
  const clean = 'a: |\n  one\n\n  two\n\nb:\n  - "x"\n\n  - z # c\nc: >\n  p\n  q\n';
  const saved = `\ufeff${clean.replace(/^(?! {2}\w+$).*$/gm, '$&\t').replaceAll('\n', '\r\n')}`;
  expect(readYaml(saved)).toEqual(readYaml(clean));
});

test('an empty document is null', () => {
  expect(readYaml('---\n---\na: 1\n---\n# only this\n')).toEqual([null, { a: 1 }, null]);
  expect(readYaml('')).toEqual([]);
});

test('__proto__ is an ordinary key', () => {
  const value = read('__proto__: {polluted: 1}\nb: {<<: {__proto__: 2}}');
  expect(JSON.stringify(value)).toBe('{"__proto__":{"polluted":1},"b":{"__proto__":2}}');
  expect(value.polluted).toBeUndefined();
});

describe('limits', () => {
  const levels = (count, item) =>
    Array.from({ length: count }, (_, i) => `k${i + 1}: &k${i + 1} ${item(`*k${i}`)}`).join('\n');

  test.each([
    ['an alias bomb', `k0: &k0 x\n${levels(40, (alias) => `[${alias}, ${alias}]`)}`, /aliases expand/],
    ['nesting by alias', `k0: &k0 x\n${levels(101, (alias) => `[${alias}]`)}`, /100 levels/],
    ['nested brackets', '['.repeat(1_000_000), /100 levels/],
    ['nested lists', '- '.repeat(1_000_000), /100 levels/],
    ['one level too many', `${'['.repeat(101)}${']'.repeat(101)}`, /100 levels/],
  ])('refuses %s', (_, text, message) => {
    expect(errorOf(text)).toMatchObject({ pastLimit: true, message: expect.stringMatching(message) });
  });

  test('allows 100 levels', () => {
    expect(read(`${'['.repeat(100)}1${']'.repeat(100)}`).flat(100)).toEqual([1]);
  });

  test('stops at the number of tokens it is given', () => {
    expect(errorOf('- a\n'.repeat(100), 50).message).toMatch(/50 YAML tokens/);
  });
});

test.each([
  'a: |hunter2',
  'a: *hunter2',
  'a: &hunter2 [*hunter2]',
  'a: "\\hunter2"',
  'a: "\\xhunter2"',
  'a: !!int hunter2',
  'a: !hunter2!x y',
  'a: "x" hunter2',
  'a: [b]hunter2',
  'a: hunter2: b',
  '{hunter2: a}: b',
  'a: @hunter2',
  '] hunter2',
  'a: b\n... hunter2',
  '%YAML hunter2\n---\na: b',
])('the error for %j does not quote it', (text) => {
  expect(errorOf(text).message).not.toMatch(/hu|\\/);
});
