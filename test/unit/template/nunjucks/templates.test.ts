import { expect, test } from 'vitest';
import { groupSource, HEAD, useEngine } from '../rendering.ts';

const { objects, failure } = useEngine('Nunjucks');
const source = groupSource({ labels: { team: 'a&b' } });

test.each([
  ['{{ name }} {{ metadata.name }} {{ kind }} {{ users[1] }}', 'devs devs Group bo'],
  ['{{ labels.team }} {{ annotations | length }}', 'a&b 0'],
  ['{{ labels.missing | default("d") }} {{ labels.constructor | default("d") }}', 'd d'],
  ['{{ "é" | b64enc }} {{ "w6k=" | b64dec }}', 'w6k= é'],
  ['{{ "" | sha256sum | truncate(8, true, "") }}', 'e3b0c442'],
  ['{{ name | required("no name") | upper }}', 'DEVS'],
  ['{{ 12 | quote }}', '12'],
  ['{{ {a: [1, "no"]} | toJson }}', { a: [1, 'no'] }],
  ['{{ 1 + 2 * 3 }}x{{ name ~ "-" ~ 1 }}', '7xdevs-1'],
  ['x{{ range(3) | join }}{{ range(5, 0, -2) | join("-") }}', 'x0125-3-1'],
  ['{% set x %}{{ name }}{% endset %}{{ x === "devs" }}', true],
  ['{% filter upper %}x{{ name }}{% endfilter %}', 'XDEVS'],
  ['{% macro m() %}[{{ caller() }}]{% endmacro %}{% call m() %}{{ name }}, b{% endcall %}', ['devs', 'b']],
  ['{{ "bo" in users | join(", ") }}', true],
  ['{{ users | join(", ") | replace("a", "A") | toJson }}', 'Ann, bo'],
  ['{% block b %}{{ name }}{% endblock %}', 'devs'],
  [
    '{% for k, v in labels %}{{ k }}{% else %}none{% endfor %}{% switch name %}{% case "devs" %}!{% endswitch %}',
    'team!',
  ],
  ['x{% raw %}{{ $labels.pod }}{% endraw %}', 'x{{ $labels.pod }}'],
  ['{{ "a.b" | replace(r/\\./g, "-") }}{{ name.split("e") | first }}', 'a-bd'],
])('%s', async (expression, expected) => {
  expect((await objects(`${HEAD}spec: ${expression}`, source))[0].spec).toEqual(expected);
});

test("a Group's null users are an empty list", async () => {
  expect((await objects(`${HEAD}spec: [{{ users | join(", ") }}]`, groupSource({ users: null })))[0].spec).toEqual([]);
});

test.each([
  ['{{ labels.missing }}', 'evaluation', /undefined/],
  ['{{ labels.missing | lower | quote }}', 'evaluation', /undefined/],
  ['{{ name ~ labels.missing }}', 'evaluation', /undefined/],
  ['{{ labels }}', 'evaluation', /toJson/],
  ['{{ labels.missing | required("set the label") }}', 'evaluation', /^set the label$/],
  ['{{ "%" | b64dec }}', 'evaluation', /not base64/],
  ['{{ users | random }}', 'evaluation', /never be enforced/],
  ['{{ name | nope }}', 'evaluation', /filter not found: nope/],
  ['{% if nope() %}{% endif %}', 'evaluation', /nope/],
  ['{% include "package.json" %}', 'evaluation', /template not found/],
  ['{{ lookup("v1", "Secret") }}', 'evaluation', /lookup takes/],
  ['{% fro x in y %}', 'syntax', /unknown block tag/],
  ['{% if x %}', 'syntax', /endif/],
  ['{{ .Name }}', 'syntax', /templateEngine/],
  ['{{- range .Users }}{{ end }}', 'evaluation', /templateEngine/],
  ['{{ index .Labels "a" }}', 'syntax', /templateEngine/],
  ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'limit', /100 levels/],
  ['{% for i in range(1000000000) %}{% endfor %}', 'limit', /step budget/],
  ['{% for i in range(5000) %}{{ "x".repeat(1000) }}{% endfor %}', 'limit', /4 MiB/],
  ['{% set s = "x" %}{% for i in range(40) %}{% set s = s ~ s %}{% endfor %}', 'limit', /4 MiB/],
  ['  labels: {a: 1}', 'output', /quote it/],
])('%s fails', async (line, cause, message) => {
  expect(await failure(`${HEAD}${line}\n`, source)).toEqual({
    cause,
    line: 5,
    message: expect.stringMatching(message),
  });
});

test('lookups are awaited, and a failed one fails the render', async () => {
  const lookup = async ({ name }) => {
    if (name === 'denied') throw new Error('forbidden');
    return name === '' ? { items: [{ data: 'listed' }] } : { data: `${name}!` };
  };
  const text = `${HEAD}spec: {{ lookup("v1", "Secret", name, lookup("v1", "Secret", name, "").items[0].data).data }}`;
  expect((await objects(text, source, lookup))[0].spec).toBe('listed!');
  expect(await failure('\n{% if lookup("v1", "Secret", "a", "denied") %}{% endif %}', source, lookup)).toEqual({
    cause: 'evaluation',
    line: 2,
    message: expect.stringContaining('forbidden'),
  });
});

const go = useEngine('Go');

test('toYaml writes a map as the Go engine does', async () => {
  const annotations = { a10: '@x', a9: 'one\ntwo\n', long: 'wörd '.repeat(30).trim(), no: '1', empty: '' };
  const annotated = groupSource({ annotations });
  const [ours] = await objects(`${HEAD}spec: |\n  {{ annotations | toYaml | indent(2) }}\n`, annotated);
  const [theirs] = await go.objects(`${HEAD}spec: |\n{{ toYaml .Annotations | indent 2 }}\n`, annotated);
  expect(ours.spec).toBe(theirs.spec);
});

test('fromYaml takes structure from an annotation, and never quotes what it cannot read', async () => {
  const text = `${HEAD}spec:\n  {{ annotations.v | fromYaml | toYaml | indent(2) }}\n`;
  const holding = (v) => groupSource({ annotations: { v } });
  expect((await objects(text, holding('[{"key": "a"}, 1]')))[0].spec).toEqual([{ key: 'a' }, 1]);
  expect((await failure(text, holding('a: *hidden'))).message).toBe('fromYaml: the value cannot be read as YAML');
});
