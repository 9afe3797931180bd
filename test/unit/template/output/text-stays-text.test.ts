import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { groupSource, HEAD, useEngine } from '../rendering.ts';

const ATTACKS = [
  'x\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: evil}',
  'x\nevil: 1',
  'x\n  evil: 1',
  'x\n    evil: 1',
  'x", evil: "1',
  "x', evil: '1",
  'x"\n  evil: "1',
  'a, b',
  'a: b',
  '{}',
  '[]',
  'x #',
  '#',
  '<<',
  '*anchor',
  '&anchor x',
  '!!int 1',
  '|',
  '- x',
  '\\',
  'x\n',
  'x\n  ',
];
const FRAGMENTS = [
  ...'ab:,#"\'\\{}[]&*!|>-?%< \t\r\n\n\0\x01\x02\x18\x1f\x85\u2028\ufeff😀',
  ': ',
  ' #',
  '\n  ',
  '\n    ',
  '\n---\n',
  '\n...\n',
  'evil: ',
];
const hostile = fc
  .string({ unit: fc.constantFrom(...FRAGMENTS), minLength: 1, maxLength: 6 })
  .filter((text) => text.trim() !== '');
const valuesFor = (seed) => [
  ...ATTACKS,
  ...fc.sample(hostile, { seed, numRuns: Number(process.env.PROPERTY_RUNS ?? 12) }),
];
const VALUES = [...valuesFor(100), ...fc.sample(hostile, { seed: 101, numRuns: 100 })];

/** Where a value may be printed, at `@`, within `spec`. */
const PLACES = [
  'a: @',
  'a: x@y',
  'a: @ # note',
  'a: "@"',
  "a: '@'",
  'a: [@, z]',
  'a: [x@]',
  'a: {b: @, c: z}',
  'a: {b: "@"}',
  "a: {b: '@'}",
  'a:\n  - @\n  - z',
  'a:\n    @: z',
  'a:\n    @: {b: z}',
  'a: |\n    @\n    z',
  'a: |\n    x@last: z',
  'a: >-\n    @',
  'a: z # @',
  '# @\n  a: z',
];

const ENGINES = {
  Go: {
    raw: [
      '{{ .Annotations.v }}',
      '{{ $v := .Annotations.v }}{{ printf "%s" $v }}',
      '{{ include "v" . }}',
      '{{ list .Annotations.v | join "," | lower }}',
    ],
    encoded: ['{{ quote .Annotations.v }}', '{{ toJson .Annotations.v }}', '{{ toYaml .Annotations.v }}'],
    prelude: '{{ define "v" }}{{ .Annotations.v }}{{ end }}',
    exact: [
      'a: {{ toJson .Annotations.v }}',
      'a: {{ .Annotations.v | toYaml | indent 2 | trim }}',
      '{{- dict "a" .Annotations.v | toYaml | nindent 2 }}',
    ],
    ordinary: [
      ['a: |{{ .Annotations.text | nindent 4 }}', 'one: 1\n# two\n---\n"three"\n'],
      ['a:\n{{ toYaml .Labels | indent 4 }}', { p: '1', q: 'no' }],
      [
        'a:\n{{ range .Users }}{{ printf "  - name: %s\\n" . }}{{ end }}',
        [{ name: 'Ann Lee' }, { name: 'kube:admin' }],
      ],
      ['a: [{{ join ", " .Users }}]', ['Ann Lee', 'kube:admin']],
      ["a: '{{ toJson .Labels }}'", '{"p":"1","q":"no"}'],
      ['a:{{ .Annotations.yaml | fromYaml | toYaml | nindent 4 }}', { b: [1] }],
      ['a:{{ range splitList "," .Annotations.list }}\n  - {{ . }}{{ end }}', ['p', 'q']],
      ['a: {{ .Annotations.url }}', 'https://example.com/a?b=c,d#e'],
    ],
  },
  Nunjucks: {
    raw: [
      '{{ annotations.v }}',
      '{{ v() }}',
      '{% set w %}{{ annotations.v }}{% endset %}{{ w | safe }}',
      '{{ [annotations.v] | join(",") }}',
    ],
    encoded: [
      '{{ annotations.v | quote }}',
      '{{ annotations.v | toYaml }}',
      '{{ annotations.v | toJson | replace("q", "q") }}',
    ],
    prelude: '{% macro v() %}{{ annotations.v }}{% endmacro %}',
    exact: [
      'a: {{ annotations.v | quote }}',
      'a: {{ annotations.v | toYaml }}',
      '{{ {a: annotations.v} | toYaml | indent(2) }}',
    ],
    ordinary: [
      ['a: |\n    {{ annotations.text | indent(4) }}', 'one: 1\n# two\n---\n"three"\n'],
      ['a:\n{{ labels | toYaml | indent(4, true) }}', { p: '1', q: 'no' }],
      ['a:\n    {{ labels | toYaml | indent(4) | trim }}', { p: '1', q: 'no' }],
      ['a: [{{ users | join(", ") }}]', ['Ann Lee', 'kube:admin']],
      ['a: [{% for u in users %}{{ u }}{{ ", " if not loop.last }}{% endfor %}]', ['Ann Lee', 'kube:admin']],
      [
        '{% macro m(u) %}- name: {{ u }}\n  n: 1{% endmacro %}a:\n  {{ m(users[0]) | indent(2) }}',
        [{ name: 'Ann Lee', false: 1 }],
      ],
      ['a: |\n    {{ labels | toYaml | indent(4) }}', 'p: "1"\nq: "no"\n'],
    ],
  },
};

/** The lists and maps of a value, without its scalars and keys. */
function structureOf(value) {
  if (typeof value !== 'object') return '.';
  return Array.isArray(value) ? `[${value.map(structureOf)}]` : `{${Object.values(value).map(structureOf)}}`;
}

describe.each(Object.entries(ENGINES))('%s', (engine, { raw, encoded, prelude, exact, ordinary }) => {
  const { compile, objects, failure } = useEngine(engine);
  const within = (spec) => `${prelude}${HEAD}first: &anchor [1]\nspec:\n  ${spec}\n  end: z\n`;
  const sourceWith = (v) => groupSource({ annotations: { v } });

  test.each(PLACES)('a value at %j adds no structure', async (place) => {
    const templates = [...raw, ...encoded].map((action) => compile(within(place.replace('@', () => action))));
    const [benign] = await objects(within(place.replace('@', 'benign')));
    let accepted = 0;
    for (const value of valuesFor(PLACES.indexOf(place))) {
      for (const [i, template] of templates.entries()) {
        const rendered = await template.render(sourceWith(value), () => ({}));
        const context = JSON.stringify({ action: [...raw, ...encoded][i], value });
        if (rendered.ok) {
          accepted++;
          expect(structureOf(rendered.objects), context).toBe(structureOf([benign]));
          expect(rendered.objects[0].spec.end, context).toBe('z');
        } else {
          expect(rendered.failure, context).toMatchObject({
            cause: 'output',
            message: expect.stringMatching(/quote.*toJson/),
          });
        }
      }
    }
    expect(accepted).toBeGreaterThan(0);
  });

  test.each(['a: "@"', "a: '@'"])('a value at %j arrives unchanged or not at all', async (place) => {
    const template = compile(within(place.replace('@', raw[0])));
    for (const value of VALUES) {
      const rendered = await template.render(sourceWith(value), () => ({}));
      if (rendered.ok) expect(rendered.objects[0].spec.a).toBe(value);
    }
  });

  test.each(exact)('%s carries any value', async (spec) => {
    for (const value of VALUES) expect((await objects(within(spec), sourceWith(value)))[0].spec.a).toBe(value);
  });

  test.each(ordinary)('%j works', async (spec, expected) => {
    const annotations = {
      text: 'one: 1\n# two\n---\n"three"\n',
      yaml: 'b: [1]',
      list: 'p, q ',
      url: 'https://example.com/a?b=c,d#e',
    };
    const source = groupSource({ labels: { p: '1', q: 'no' }, annotations, users: ['Ann Lee', 'kube:admin'] });
    expect((await objects(within(spec), source))[0].spec.a).toEqual(expected);
  });

  test('a refusal names the line and the remedies', async () => {
    expect(await failure(within(`a: ${raw[0]}`), sourceWith(ATTACKS[0]))).toEqual({
      cause: 'output',
      line: 7,
      message: expect.stringMatching(/quote or toJson.*fromYaml \| toYaml/),
    });
  });
});
