import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupSource, HEAD, useEngine } from '../rendering.ts';

const { objects, render } = useEngine('Go');
const source = groupSource({ name: 'Zoë.Lee@example.com', labels: { env: 'old-1' }, annotations: { v: "Ann's" } });

test.each([
  ['{{ .Name | quote | lower }}', 'zoë.lee@example.com'],
  ['{{ .Labels.env | quote | upper }}', 'OLD-1'],
  ['{{ .Name | quote | replace "@" "-" | replace "." "" | lower }}', 'zoëlee-examplecom'],
  ['{{ .Users | toJson | upper }}', ['ANN', 'BO']],
  ['{{ .Labels | toYaml | replace "old" "new" | nindent 2 }}', { env: 'new-1' }],
  ['{{ printf "Name: %s" .Name | lower | nindent 2 }}', { name: 'zoë.lee@example.com' }],
  [`{{ .Annotations.v | replace "'" "''" | squote }}`, "Ann's"],
])('%s is not refused', async (value, expected) => {
  expect((await objects(`${HEAD}spec: ${value}\n`, source))[0].spec).toEqual(expected);
});

test.each([
  '{a: {{ quote .Annotations.v | replace "n" .Annotations.w }}, z: 1}',
  '{a: {{ quote .Annotations.v | replace "\\\\" "" }}, z: 1}',
  '{a: {{ quote .Annotations.v | lower }}, z: 1}',
  '{a: {{ toJson .Annotations.v | squote }}, z: 1}',
  '{{ dict "a" .Annotations.v "z" 1 | toYaml | replace "n" .Annotations.w | nindent 2 }}',
])('a tenant adds no field through %s', async (value) => {
  const piece = fc.constantFrom('n', 'N', '"', "'", '\\', ', b: ', '\nb: ', ' ', '#', 'x');
  const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(''));
  const property = fc.asyncProperty(text, text, async (v, w) => {
    const rendered = await render(`${HEAD}spec: ${value}\n`, groupSource({ annotations: { v, w } }));
    if (rendered.ok) expect(rendered.objects.map(({ spec }) => spec)).toEqual([{ a: expect.any(String), z: 1 }]);
    else expect(rendered.failure.cause).toBe('output');
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
