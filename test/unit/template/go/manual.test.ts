import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Filling } from '../../../../src/generated-values/fill.ts';
import { FUNCTIONS } from '../../../../src/template/go/functions/library.ts';
import { REFUSED } from '../../../../src/template/go/functions/refused.ts';
import { repoPath } from '../../../support/repo.ts';
import { groupSource, HEAD, useEngine } from '../rendering.ts';
import { outcome } from './run.ts';

const page = ['templates', 'go-templates', 'nunjucks', 'lookups', 'generated-values']
  .map((name) => readFileSync(repoPath(`docs/reference/${name}.md`), 'utf8').replaceAll('\r', ''))
  .join('\n');
const [binding, notes, visit, bindingInNunjucks, pullSecret, password] = Array.from(
  page.matchAll(/^```(?:gotemplate|jinja)\n(.*?)^```/gms),
  ([, text]) => text,
);
const go = useEngine('Go');
const nunjucks = useEngine('Nunjucks');
const note = 'a: "b\n---\nkind: Secret #';
const source = groupSource({ labels: { team: 'web' }, annotations: { 'example.com/owner': 'ann', note } });

function rowsOf(heading) {
  const rows = page
    .slice(page.indexOf(`| ${heading} |`))
    .split('\n\n')[0]
    .split('\n')
    .slice(2);
  return rows.map((row) =>
    row
      .slice(2, -2)
      .split(' | ')
      .map((cell) => cell.replace(/^`|`$|\\(?=\|)/g, '')),
  );
}

test('the manual names every function', () => {
  const names = [...FUNCTIONS.keys(), ...Object.values(REFUSED).flat()];
  expect(names.filter((name) => !name.startsWith('must') && !page.includes(`\`${name}\``))).toEqual([]);
});

test('its RoleBinding is the same in both engines', async () => {
  const objects = await go.objects(binding, source);
  expect(objects).toMatchObject([{ roleRef: { name: 'view' }, subjects: [{ name: 'ann' }, { name: 'bo' }] }]);
  expect(await nunjucks.objects(bindingInNunjucks, source)).toEqual(objects);
});

test.each(rowsOf('To get'))('%s is the same in both engines', async (_, inGo, inNunjucks) => {
  const lookup = () => ({ kind: 'Namespace' });
  const objects = await go.objects(`${HEAD}value: ${inGo}`, source, lookup);
  expect(objects[0].value).toBeTruthy();
  expect(await nunjucks.objects(`${HEAD}value: ${inNunjucks}`, source, lookup)).toEqual(objects);
});

test.each(rowsOf('Template'))('%s gives %s', (template, expected) => {
  expect(outcome(template)).toEqual(expected === 'an error' ? expect.objectContaining({ line: 1 }) : expected);
});

test('its lookup copies a Secret, and fails without the original', async () => {
  const secret = { type: 'Opaque', data: { key: 'dg==' } };
  expect(await go.objects(pullSecret, source, () => secret)).toMatchObject([secret]);
  expect((await go.failure(pullSecret, source)).message).toContain('registry/pull');
});

test('its grant ends at the time in the annotation', async () => {
  const visitor = groupSource({ annotations: { 'example.com/access-until': '2030-01-31' } });
  const at = (time) => go.compile(visit).render(visitor, () => ({}), { now: Date.parse(time) });
  expect((await at('2030-01-30')).objects).toMatchObject([{ metadata: { name: 'devs-visit' } }]);
  expect((await at('2030-01-31')).objects).toEqual([]);
});

test('its password is the same in each key', async () => {
  const { objects } = await go.compile(password).render(source, () => ({}), { isWrittenOnce: () => true });
  const { stringData } = await new Filling().fill(objects[0]);
  expect(stringData.url).toBe(`postgres://app:${stringData.password}@db/app`);
});

test('its notes take any text', async () => {
  const expected = { metadata: { annotations: { note } }, data: { quoted: note, block: `Note:\n${note}` } };
  expect(await go.objects(notes, source)).toMatchObject([expected]);
});
