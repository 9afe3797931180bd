import { expect, test } from 'vitest';
import { groupSource, useEngine } from './rendering.ts';

const [go, nunjucks] = [useEngine('Go'), useEngine('Nunjucks')];
const source = groupSource({ labels: { size: 'medum' } });

test("in Go, a rejection's own message hides what is not the template's", async () => {
  expect(await go.failure('\n{{ reject (printf "no size %s here" .Labels.size) }}', source)).toEqual({
    cause: 'rejected',
    line: 2,
    message: 'no size medum here',
    ownMessage: 'no size *** here',
  });
});

test("in Nunjucks, a rejection has an own message only if all of it is the template's", async () => {
  const rejection = { cause: 'rejected', line: 1 };
  expect(await nunjucks.failure('{{ reject("no size " ~ labels.size) }}', source)).toEqual({
    ...rejection,
    message: 'no size medum',
  });
  expect(await nunjucks.failure('{% set why = "no" %}{{ reject(why) }}', source)).toEqual({
    ...rejection,
    message: 'no',
    ownMessage: 'no',
  });
});

test.for([
  [go, '{{ include "check" . }}', '{{ define "check" }}{{ reject "no" }}{{ end }}'],
  [nunjucks, '{{ check() }}', '{% macro check() %}{{ reject("no") }}{% endmacro %}'],
])('a rejection within the definitions says only why', async ([engine, text, definitions]) => {
  const { failure } = await engine.compile(text, definitions).render(source, () => ({}));
  expect(failure).toEqual({ cause: 'rejected', message: 'no', ownMessage: 'no' });
});

test('a wrong call of reject is a fault of the template', async () => {
  expect(await go.failure('{{ reject }}')).toMatchObject({ cause: 'evaluation' });
  expect(await nunjucks.failure('{{ reject() }}')).toMatchObject({ cause: 'evaluation' });
});
