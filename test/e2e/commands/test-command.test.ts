import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configMap, manifest, namespace, namespaceConfig, secret, template } from '../../support/manifests.ts';
import { useOfflineCommands, yaml } from '../../support/offline.ts';
import { repoPath } from '../../support/repo.ts';

const { folderOf, nco } = useOfflineCommands();

const TEAM = { team: 'yes' };
const SHOP = namespace('shop', TEAM);
const SETTINGS = configMap('{{ .Name }}/settings', { size: 'small', owner: '{{ .Name }}' });

async function run(tests, { templates = [SETTINGS], flags = [] } = {}) {
  const cwd = folderOf({
    'config.yaml': yaml(namespaceConfig('c', TEAM, templates)),
    'tests/a.test.yaml': typeof tests === 'string' ? tests : yaml({ files: ['../config.yaml'], tests }),
  });
  return { ...(await nco(['test', '.', ...flags], { cwd })), cwd };
}

test.concurrent('every ready-made config has tests, and they pass without a warning', async () => {
  const { code, stdout, stderr } = await nco(['test', '--strict', 'test/ready-made'], { cwd: repoPath() });
  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: '' });
  for (const file of readdirSync(repoPath('templates'))) {
    expect(stdout).toContain(`test/ready-made/${file.replace(/\.yaml$/, '.test.yaml')}\n`);
  }
});

test.concurrent("the manual's example passes, and fails as the manual shows", async () => {
  const page = readFileSync(repoPath('docs/guides/testing.md'), 'utf8');
  const [config, tests] = [...page.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => text);
  const runWith = (text) =>
    nco(['test', 'tests'], { cwd: folderOf({ 'quota.yaml': text, 'tests/quota.test.yaml': tests }) });
  const [passed, failed] = await Promise.all([config, config.replace('"20"', '"10"')].map(runWith));
  expect([passed.code, failed.code]).toEqual([0, 1]);
  expect(page).toContain(`\`\`\`\n${failed.stdout}\`\`\``);
});

test.concurrent('a source whose labels are misspelt or misplaced does not pass for an unselected one', async () => {
  const given = [
    { ...namespace('a'), labels: TEAM },
    { ...namespace('b'), metadata: { name: 'b', lables: TEAM } },
  ];
  const { code, stdout } = await run([{ name: 'none', given, absent: [{}] }], { flags: ['--strict'] });
  expect(code).toBe(1);
  expect(stdout).toMatch(/a\.test\.yaml:\d+: Namespace a: the field labels is ignored; indent it under metadata/);
  expect(stdout).toContain('Namespace b: unknown field metadata.lables; did you mean labels?');
});

test.concurrent('a test sets the clock, and so does nco render --now', async () => {
  const names = '{{ range lookupAll "v1" "Namespace" "" "team=yes" }}{{ .metadata.name }}{{ end }}';
  const templates = [
    `{{ if before "2030-01-31" }}\n${yaml(configMap('shop/pass', { of: 'NAMES' })).replace('NAMES', names)}{{ end }}`,
  ];
  const given = [SHOP, namespace('other')];
  const early = { name: 'early', given, now: '2030-01-30T23:59:59Z', expect: [{ data: { of: 'shop' } }] };
  const late = { name: 'late', given, now: '2030-01-31', absent: [{ kind: 'ConfigMap' }] };
  const { stdout, cwd } = await run([early, late], { templates });
  expect(stdout).toContain('2 passed, 0 failed');
  const wrong = await run([{ ...late, now: 'soon' }], { templates });
  expect(wrong).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/a\.test\.yaml:\d+: now: "soon" is not a time/),
  });

  const render = (now) => nco(['render', '-f', 'config.yaml', '-', '--now', now], { cwd, input: yaml(SHOP) });
  expect(await Promise.all([early.now, late.now, 'soon'].map(render))).toMatchObject([
    { code: 0, stdout: expect.stringContaining('name: pass') },
    { code: 0, stdout: '' },
    { code: 2, stderr: expect.stringContaining('--now: "soon" is not a time') },
  ]);
});

test.concurrent("the manual's shared definition reaches its template", async () => {
  const page = readFileSync(repoPath('docs/reference/templates.md'), 'utf8');
  const [, spec] = /^## Shared definitions\n.*?^```yaml\n(.*?)^```/ms.exec(page);
  const head = 'apiVersion: redhatcop.redhat.io/v1alpha1\nkind: NamespaceConfig\nmetadata: {name: c}\n';
  const tests = [{ name: 'labelled', given: [SHOP], expect: [{ metadata: { labels: { owner: 'shop' } } }] }];
  const cwd = folderOf({ 'c.yaml': head + spec, 'c.test.yaml': yaml({ files: ['c.yaml'], tests }) });
  const { code, stdout } = await nco(['test', '.'], { cwd });
  expect(code, stdout).toBe(0);
});

test.concurrent('a generated value is a stable word, and only where it is written once', async () => {
  const object = secret('shop/db', { password: '{{ randAlphaNum 24 }}' });
  const expected = [{ stringData: { password: 'generated-randAlphaNum-1' } }];
  const results = await Promise.all([
    run([{ name: 'once', given: [SHOP], expect: expected }], { templates: [template(object, { mode: 'CreateOnly' })] }),
    run([{ name: 'enforced', given: [SHOP], error: 'stringData.password holds a generated' }], { templates: [object] }),
  ]);
  for (const { stdout } of results) expect(stdout).toContain('1 passed, 0 failed');
});

describe.concurrent('results', () => {
  test('each assertion that does not hold is shown, and tests do not see each other', async () => {
    const { code, stdout, stderr } = await run([
      { name: 'passes', given: [SHOP], expect: [{ data: { owner: 'shop' } }], absent: [{ kind: 'Secret' }] },
      {
        name: 'differs',
        given: [namespace('blog', TEAM), SHOP],
        expect: [{ metadata: { namespace: 'shop' }, data: { size: 'large' } }, { kind: 'Secret' }],
        absent: [{ data: { owner: 'blog' } }],
      },
      { name: 'unselected', given: [namespace('other')], expect: [{ kind: 'ConfigMap' }] },
      { name: 'selects nothing', absent: [{}] },
    ]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
    expect(stdout.replace(/:\d+:/g, ':N:')).toBe(`tests/a.test.yaml
  ok    passes
  FAIL  differs
        tests/a.test.yaml:N: no object matches; the closest is ConfigMap shop/settings (- expected, + rendered)
            data:
          -   size: large
          +   size: small
            metadata:
              namespace: shop
        tests/a.test.yaml:N: no Secret was rendered, only:
          ConfigMap blog/settings
          ConfigMap shop/settings
        tests/a.test.yaml:N: should be absent, but matches:
          ConfigMap blog/settings
  FAIL  unselected
        tests/a.test.yaml:N: nothing was rendered
        warning: config.yaml:N: NamespaceConfig c: no Namespace matches
          other: labelSelector needs team to be "yes", but it is not set
  ok    selects nothing
2 passed, 2 failed.
`);
  });

  test('an error fails a test unless the test asks for it', async () => {
    const { stdout } = await run(
      [
        { name: 'wanted', given: [SHOP], error: 'no size' },
        { name: 'unwanted', given: [SHOP], absent: [{}] },
        { name: 'another', given: [SHOP], error: 'too large' },
        { name: 'none', error: 'no size' },
      ],
      { templates: ['{{ fail "no size" }}'] },
    );
    expect(stdout).toMatch(/ok {4}wanted\n {2}FAIL {2}unwanted\n.*no size\n/);
    expect(stdout).toMatch(/another\n.*expected an error with "too large", but got:\n.*no size\n/);
    expect(stdout).toMatch(/none\n.*but there was none\n/);
  });

  test('a warning is shown once, and fails the test under --strict', async () => {
    const tests = ['a', 'b'].map((name) => ({ name, given: [SHOP], expect: [{ kind: 'ConfigMap' }] }));
    const templates = [configMap('a/a', { port: 80 })];
    const [lenient, strict] = await Promise.all([[], ['--strict']].map((flags) => run(tests, { templates, flags })));
    expect(lenient).toMatchObject({ code: 0, stderr: expect.stringMatching(/^warning: .*data\.port.*\n$/) });
    expect(strict).toMatchObject({ code: 1, stdout: expect.stringMatching(/FAIL {2}a\n.*data\.port/) });
  });

  test("no Secret's value is shown, plain or encoded, in the output or in the JUnit file", async () => {
    const token = '{{ (lookup "v1" "Secret" "ops" "pull").data.token | b64dec }}';
    const templates = [secret('a/s', { token, pin: '12' }), configMap('a/c', { url: `https://${token}@host` })];
    const given = [SHOP, secret('ops/pull', { token: 'hunter2' })];
    const expected = [
      { kind: 'Secret', stringData: { token: 'swordfish', pin: '34' } },
      { kind: 'Secret', data: {} },
      { kind: 'ConfigMap', data: { url: 'other' } },
    ];
    const flags = ['--junit', 'out.xml'];
    const { stdout, cwd } = await run([{ name: 'a', given, expect: expected }], { templates, flags });
    expect(stdout).toContain('+   url: https://<redacted>@host');
    const values = ['hunter2', 'swordfish', 'pin: "12', 'pin: "34', ...['hunter2', 'swordfish', '12', '34'].map(btoa)];
    const shown = stdout + readFileSync(join(cwd, 'out.xml'), 'utf8');
    expect(values.filter((value) => shown.includes(value))).toEqual([]);
  });

  test('--junit writes each test, escaped', async () => {
    const tests = [
      { name: '<a> & "b"\u0001', given: [SHOP], expect: [{ kind: 'ConfigMap' }] },
      { name: 'fails', error: '<x>' },
    ];
    const { code, cwd } = await run(tests, { flags: ['--junit', 'reports/nco.xml'] });
    const xml = readFileSync(join(cwd, 'reports/nco.xml'), 'utf8').replace(/ time="[\d.]+"/g, '');
    expect(code).toBe(1);
    expect(xml).toContain('<testsuite name="tests/a.test.yaml" tests="2" failures="1">');
    expect(xml).toContain('<testcase classname="tests/a.test.yaml" name="&#60;a&#62; &#38; &#34;b&#34;\ufffd"/>');
    expect(xml).toMatch(/name="fails"><failure message="[^"<]*&#60;x&#62;[^"<]*">[^<]+<\/failure><\/testcase>/);
  });
});

describe.concurrent('test files', () => {
  const HEAD = 'files: [../config.yaml]\ntests:\n  - name: a\n';

  test('a BOM, CRLF, trailing tabs and empty documents change nothing', async () => {
    const text = `${HEAD}    given: [${JSON.stringify(SHOP)}]\n    expect:\n      - data: {size: large}\n`;
    const saved = `\ufeff${text}---\n# end\n`.replaceAll('\n', '\t\r\n');
    const [clean, messy] = await Promise.all([run(text), run(saved)]);
    expect(clean.stdout).toContain('tests/a.test.yaml:6: no object matches');
    expect(messy.stdout).toBe(clean.stdout);
  });

  const unquoted = JSON.stringify(manifest('v1', 'Namespace', 'a', { metadata: { labels: { team: true } } }));
  test.each([
    ['no assertion', `${HEAD}    expect: []`, /:3: the test asserts nothing/],
    ['an empty expectation', `${HEAD}    expect: [{}]`, /:4: an empty expectation asserts nothing/],
    ['an unknown key', `${HEAD}    expects: []`, /:4: unknown field tests\[0\]\.expects; did you mean expect\?/],
    ['a key that stands twice', `${HEAD}    error: a\n    error: b`, /:5: duplicate key tests\[0\]\.error/],
    ['a nameless object', `${HEAD}    error: a\n    given:\n    - kind: A`, /:6: .*given\[0\]\.metadata is required/],
    ['a label that is no string', `${HEAD}    error: a\n    given: [${unquoted}]`, /:5: .*quote it/],
    ['a key left empty', `${HEAD}    error:`, /:4: .*error has no value/],
    ['broken YAML', `${HEAD}    error: [`, /:\d: not valid YAML/],
    ['a code fence', `\`\`\`yaml\n${HEAD}\`\`\``, /:1: .*remove the Markdown code fence/],
    ['a no-break space', HEAD.replace('name: ', 'name:\u00a0').concat('    error: a'), /no-break space/],
    ['a missing config', `${HEAD.replace('config', 'gone')}    error: a`, /:1: gone\.yaml: no such file/],
    ['an empty file', '# later\n', /:1: has no tests/],
  ])('exits 2 on %s, with the file and line', async (_, text, message) => {
    const { code, stdout, stderr } = await run(text);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(stderr).toMatch(/^nco: tests\/a\.test\.yaml:\d+: /);
  });

  test('exits 2 when there is no test file', async () => {
    expect(await nco(['test', '.'], { cwd: folderOf({ 'a.yaml': '{' }) })).toMatchObject({
      code: 2,
      stderr: 'nco: no file named *.test.yaml is in .\n',
    });
  });
});
