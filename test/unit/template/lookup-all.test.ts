import { describe, expect, test, vi } from 'vitest';
import { groupSource, HEAD, useEngine } from './rendering.ts';

const item = (name, labels, data = {}) => ({ kind: 'ConfigMap', metadata: { name, labels }, data });
const ITEMS = [item('a', { tier: 'web', env: 'dev' }), item('b', { tier: 'db' }), item('c')];

describe.each([
  [
    'Go',
    (selector) => `{{ range lookupAll "v1" "ConfigMap" "ns" ${selector} }}{{ .metadata.name }}{{ end }}`,
    '.Annotations.selector',
    '.Annotations',
  ],
  [
    'Nunjucks',
    (selector) => `{% for it in lookupAll("v1", "ConfigMap", "ns", ${selector}) %}{{ it.metadata.name }}{% endfor %}`,
    'annotations.selector',
    'annotations',
  ],
])('lookupAll in %s', (engine, names, text, map) => {
  const { compile, render } = useEngine(engine);
  const select = (selector, annotations, lookup = async () => ({ items: ITEMS })) =>
    render(`${HEAD}value: "${names(selector)}"`, groupSource({ annotations }), lookup);

  test.each([
    ['', 'abc'],
    ['tier=web', 'a'],
    ['tier == db', 'b'],
    ['tier!=web', 'bc'],
    ['tier in (web, db),!env', 'b'],
    ['tier notin (web)', 'bc'],
    ['env', 'a'],
    ['env=', ''],
  ])('%j gives %j', async (selector, found) => {
    expect(await select(text, { selector })).toMatchObject({ objects: [{ value: found }] });
  });

  test('takes a map of labels, and passes the selector on', async () => {
    const lookup = vi.fn(() => ({ items: ITEMS }));
    expect(await select(map, { env: 'dev', tier: 'web' }, lookup)).toMatchObject({ objects: [{ value: 'a' }] });
    expect(lookup.mock.calls).toEqual([
      [{ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'ns', name: '', selector: 'env=dev,tier=web' }],
    ]);
  });

  test.each([
    [text, { selector: 'tier=web,' }, 'clause 2 of the selector is not valid'],
    [text, { selector: 'tier in web' }, 'clause 1'],
    [text, { selector: '!tier=web' }, 'clause 1'],
    [text, { selector: 'tier=a b' }, 'clause 1'],
    [text, {}, 'must be a string or a map'],
    [map, { tier: 'web,env' }, 'entry 1 of the selector is not a valid label'],
  ])('refuses %s of %j, and asks for nothing', async (selector, annotations, cause) => {
    const lookup = vi.fn();
    const { failure } = await select(selector, annotations, lookup);
    expect(failure).toMatchObject({ line: 5, message: expect.stringContaining(cause) });
    expect(lookup).not.toHaveBeenCalled();
  });

  test("notices an item's labels, though the template never reads them", async () => {
    const template = compile(`${HEAD}value: "${names('"tier=web"')}"`);
    await template.render(groupSource(), () => ({ items: ITEMS }));
    const before = item('a', { tier: 'web' });
    expect(template.mayNotice(before, item('a', { tier: 'db' }))).toBe(true);
    expect(template.mayNotice(before, item('a', { tier: 'web' }, { unread: '1' }))).toBe(false);
  });
});

describe('contentSize', () => {
  const { render } = useEngine('Go');
  const sizeOf = (argument, found = {}) =>
    render(`${HEAD}value: {{ contentSize ${argument} }}`, groupSource({}), async () => found);
  const lookedUp = '(lookup "v1" "ConfigMap" "ns" "a")';

  test('counts the name and the content as JSON, and no other metadata', async () => {
    const value = '{"kind":"ConfigMap","metadata":"a","data":{"k":"é\\u0001"}}'.length + 1 + 5 * 16;
    const found = item('a', { unread: 'x'.repeat(1000) }, { k: 'é\u0001' });
    expect(await sizeOf(lookedUp, found)).toMatchObject({ objects: [{ value }] });
  });

  test('measures an object that is too large to print', async () => {
    const { objects } = await sizeOf(lookedUp, item('a', {}, { k: '\u0001'.repeat(1_000_000) }));
    expect(objects[0].value).toBeGreaterThan(6_000_000);
  });

  test('refuses a map that no lookup gave', async () => {
    expect(JSON.stringify(await sizeOf('(dict "a" 1)'))).toContain('it takes an object that a lookup gave');
  });
});
