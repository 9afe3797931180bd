import { describe, expect, test } from 'vitest';
import { Budget } from '../../../../src/template/limits.ts';
import { callsOfEveryFunction } from './generate.ts';
import { annotated, outcome, run } from './run.ts';

const source = annotated({ text: 'x\ny', json: '{"k":"v"}', accent: 'é😀', code: '{{ .UID }}', number: '10' });
const lookup = () => ({ data: { key: 'dg==' } });

/** Shows untrusted text as «…» and encoded text as ‹…›. */
function marked(template, options = { source, lookup }) {
  const { text, spans } = run(template, options);
  return spans.reduceRight((shown, { start, end, trust }) => {
    const [open, close] = trust === 'encoded' ? '‹›' : '«»';
    return shown.slice(0, start) + open + shown.slice(start, end) + close + shown.slice(end);
  }, text);
}

test.each([
  ['a: {{ .Name }}-{{ "b" }} {{ len .Name }}', 'a: «team»-b 4'],
  ['{{ $v := .Name }}{{ $v | default "d" }} {{ .Labels.x | default "d" }}', '«team» d'],
  ['{{ printf "- name: %s\\n%5s" .Name .Name }}', '- name: «team»\n «team»'],
  ['{{ printf .Annotations.text }}', '«x\ny»'],
  ['{{ printf "%c" (atoi .Annotations.number) }}', '«\n»'],
  ['[{{ join ", " .Users }}] {{ join .Name (list 1 2) }}', '[«u1», «u2»] 1«team»2'],
  ['{{ range $k, $v := .Labels }}{{ $k }}: {{ $v }};{{ end }}', '«a»: «1»;«b»: «2»;'],
  ['{{ keys (dict .Name 1) }} {{ keys (merge dict .Labels) }}', '[«team»] [«a» «b»]'],
  ['{{ fromJson .Annotations.json }} {{ fromYaml "k: v" }}', 'map[«k»:«v»] map[k:v]'],
  ['{{ (lookup "" "" "" "").data.key | b64dec }}', '«v»'],
  ['{{ define "d" }}n: {{ . }}{{ end }}{{ include "d" .Name | nindent 1 }}', '\n n: «team»'],
  ['{{ "n: NAME" | replace "NAME" .Name }}', 'n: «team»'],
  ['{{ "n: team" | replace .Name "x" }}', '«n: x»'],
  ['{{ regexReplaceAll "(e)" .Name "[$1]" }}', '«t»[«e»]«am»'],
  ['{{ .Annotations.text | indent 2 }}', '  «x\n»  «y»'],
  ['é {{ .Annotations.accent }} é {{ .Name }}', 'é «é😀» é «team»'],
  ['{{ quote .Name }} {{ printf "%q" .Name }} {{ toJson .Users }}', '‹"team"› ‹"team"› ‹["u1","u2"]›'],
  ['{{ toYaml .Labels | nindent 2 }}', '\n  ‹a: "1"\n  b: "2"›'],
  ['{{ toYaml .Users | indent 2 | trim }}', '‹- u1\n  - u2›'],
  ['{{ toYaml (dict "a" 1) }} {{ quote "a" }}', 'a: 1 "a"'],
  ['{{ quote .Name | trimAll "\\"" }} {{ toJson .Name | trunc 3 }}', '«team» «"te»'],
  ['{{ quote .Name | replace "e" "\\"" }} {{ quote .Name | title }}', '«"t»"«am"» «"Team"»'],
  ['{{ printf "A: %s" .Name | lower }} {{ printf "é: %s" .Name | upper }}', 'a: «team» É: «TEAM»'],
  ['{{ squote .Name }} {{ squote (toJson .Name) }}', `'«team»' '‹"team"›'`],
  ['{{ toJson .Name | fromYaml | len }} {{ (toJson .Labels | fromJson).a }}', '1 «1»'],
  ['{{ tpl "n: {{ .Annotations.code }}" . }}', 'n: «{{ .UID }}»'],
  ['{{ tpl (printf "%s-{{ 1 }}" .Name) . }}', '«team»-1'],
  ['{{ tpl (printf "{{ b64dec `%s` }}" (b64enc .Annotations.text)) . }}', '«x\ny»'],
])('%s', (template, expected) => expect(marked(template)).toBe(expected));

test.each(['.Annotations.code', '.Annotations.text', '(quote .Name)', '(b64enc .Annotations.code | b64dec)'])(
  'tpl refuses %s',
  (text) => expect(outcome(`{{ tpl ${text} . }}`, { source }).message).toMatch(/cannot be run as a template/),
);

describe('no function lets untrusted text out unmarked', () => {
  const canary = annotated({ text: 'qjq', json: '{"qjq":"qjq"}', list: '["qjq"]', base64: 'cWpx' });
  const strings = [
    '.Annotations.text',
    '.Annotations.json',
    '.Annotations.list',
    '.Annotations.base64',
    '"%v"',
    '"."',
    '""',
  ];
  const dicts = ['.Annotations', '(dict .Annotations.text 1)', '(dict "path" .Annotations.text)', 'dict'];
  const lists = ['(list .Annotations.text 1)'];
  const any = [...strings, ...dicts, ...lists, '0', '.'];
  const values = {
    string: strings,
    str: strings,
    dict: dicts,
    list: lists,
    any,
    int: ['-1', '1', '9'],
    float: ['0.5'],
    bool: ['true'],
  };

  test('whatever its arguments', () => {
    // The budget is too small for derivePassword, which is slow by design.
    const outputs = callsOfEveryFunction(values)
      .filter((template) => typeof outcome(template, { source: canary, budget: new Budget(100_000) }) === 'string')
      .map((template) => [template, marked(template, { source: canary })]);
    expect(outputs.filter(([, text]) => /qjq/i.test(text)).length).toBeGreaterThan(1000);
    expect(outputs.filter(([, text]) => /qjq/i.test(text.replace(/«.*?»|‹.*?›/gs, '')))).toEqual([]);
  });
});

test('each offset of the output maps to the line that wrote it', () => {
  const { text, lineAt } = run('é\n{{- /* \n */}}\nb\n{{ range .Users -}}\n{{ "c\\nd" }}\n{{ end }}e');
  expect([...'ébcde'].map((character) => lineAt(text.lastIndexOf(character)))).toEqual([1, 4, 6, 6, 7]);
});
