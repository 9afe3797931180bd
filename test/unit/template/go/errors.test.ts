import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { REFUSED } from '../../../../src/template/go/functions/refused.ts';
import { Budget, TemplateError } from '../../../../src/template/limits.ts';
import { CALLS, ERRORS, LANGUAGE } from './cases.ts';
import { callsOfEveryFunction } from './generate.ts';
import { outcome } from './run.ts';

test.each([
  ['a\n{{ if 1 }}\nb', 'syntax', 2, 'this if has no {{end}}'],
  ['a\r\nb\r\n{{ .Name\r\n', 'syntax', 3, 'unclosed action'],
  ['{{ .Labels.team-name }}', 'syntax', 1, 'read such a key with index'],
  ['{{ name }}', 'syntax', 1, 'set spec.templateEngine to Nunjucks'],
  ['{% for u in users %}\n{{ u }}', 'syntax', 2, 'set spec.templateEngine to Nunjucks'],
  ['\n{{ .metadata.name }}', 'evaluation', 2, 'did you mean .Name?'],
  ['{{ .annotations.a }}', 'evaluation', 1, 'did you mean .Annotations?'],
  ['{{ .Metadata }}', 'evaluation', 1, 'did you mean .ObjectMeta?'],
  ['{{ .FullName }}', 'evaluation', 1, "can't evaluate field FullName in type v1.Group; it has .Kind"],
  ['{{ range .Users }}{{ .Name }}{{ end }}', 'evaluation', 1, 'as in $.Name'],
  ['{{ .Labels.x\n | lower }}', 'evaluation', 2, 'lower: invalid value; expected string'],
  ['{{ eq .Labels.a 1 }}', 'evaluation', 1, 'eq: incompatible types for comparison: string and int'],
  ['{{ define "d" }}\n{{ div 1 0 }}{{ end }}\n{{ include "d" . }}', 'evaluation', 2, 'div: integer divide by zero'],
  ['\n{{ tpl "\\n\\n{{ div 1 0 }}" . }}', 'evaluation', 2, 'tpl: div: integer divide by zero'],
  ['\n{{ tpl "\\n\\n{{ if }}" . }}', 'syntax', 2, 'tpl: missing value for if'],
  ['{{ required (printf "%s needs an owner" .Name) .Labels.owner }}', 'evaluation', 1, 'team needs an owner'],
  ['{{ date "2006" "today" }}', 'evaluation', 1, 'depends on the clock'],
  ['{{ durationRound .CreationTimestamp }}', 'evaluation', 1, 'depends on the clock'],
  ['a\nb{{ trunc 1 "é" }}', 'output', 2, 'not valid UTF-8'],
])('%j', (template, cause, line, message) => {
  expect(outcome(template)).toEqual({ cause, line, message: expect.stringContaining(message) });
});

test.each(Object.entries(REFUSED))('functions of %s are refused by name, with the reason', (cause, names) => {
  for (const name of names) {
    expect(outcome(`{{ ${name} }}`).message).toContain(`function "${name}" is refused: its result depends on ${cause}`);
  }
});

test("a lookup's own failure gets the line", () => {
  const lookup = () => {
    throw new TemplateError('evaluation', 'forbidden');
  };
  expect(outcome('\n{{ lookup "" "" "" "" }}', { lookup })).toMatchObject({ line: 2, message: 'lookup: forbidden' });
});

test.each([
  'fail (printf "bad %s" $s)',
  'required $s nil',
  'include $s .',
  'tpl $s .',
  'eq $s 1',
  'until $s',
  'index .Users $s',
  'range $s }}{{ end',
  '$s.field',
  'regexFind $s ""',
  'mustFromJson $s',
  'fail (fromYaml (print "[" $s)).Error',
  'semver $s',
  'semverCompare $s "1"',
  'mustToDate "2006" $s',
  'mustDateModify $s 0',
  'urlParse (print "//a:" $s)',
  'decryptAES $s $s',
])("the error of %s does not show a Secret's value", (action) => {
  const lookup = () => ({ data: { password: '(hunter2' } });
  const { message } = outcome(`{{ $s := (lookup "v1" "Secret" "a" "b").data.password }}{{ ${action} }}`, { lookup });
  expect(message).toEqual(expect.not.stringContaining('hunter2'));
  expect(message).toBeTypeOf('string');
});

describe('any input gives output or an error with its line', () => {
  const corpus = [...LANGUAGE, ...CALLS, ...ERRORS].filter((template) => !template.includes('derivePassword'));
  const piecesOf = (template) => template.match(/\{\{-? ?| ?-?\}\}|"(?:\\.|[^"])*"|[\w$.]+|./gs);
  const piece = fc.constantFrom(...new Set(corpus.flatMap(piecesOf)));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.array(piece, { maxLength: 2 })), {
    minLength: 1,
    maxLength: 2,
  });
  const mutated = fc.tuple(fc.constantFrom(...corpus), edits).map(([template, changes]) => {
    const pieces = piecesOf(template);
    for (const [at, removed, added] of changes) pieces.splice(at % pieces.length, removed, ...added);
    return pieces.join('');
  });

  test.each([
    ['random text', fc.string({ unit: 'binary' }).map((text) => `{{${text}`)],
    ['random tokens', fc.array(piece).map((pieces) => `{{ ${pieces.join(' ')} }}`)],
    ['mutated templates', mutated],
  ])('%s', (_, templates) => {
    const property = fc.property(templates, (template) => {
      const result = outcome(template, { budget: new Budget(50_000) });
      return typeof result === 'string' || (result.line >= 1 && result.line <= template.split('\n').length);
    });
    expect(fc.check(property, { seed: Number(process.env.SEED ?? 1), numRuns: 4000 })).toMatchObject({
      counterexample: null,
    });
  });
});

test('no function crashes on extreme arguments', () => {
  const strings = ['""', '"\\xff%\\x00"', '"-1"', '(repeat 9000 "0" | print ".")', '"UTC"'];
  const integers = ['0', '-1', '9223372036854775807', '-9223372036854775808'];
  const lists = ['list', '(list nil (list nil))'];
  const dicts = ['nil', '(dict "" nil "a" (list dict nil))'];
  const any = [...strings, ...integers, ...lists, ...dicts, '1e308', '(float64 "nan")', '.', '.CreationTimestamp'];
  const values = {
    string: strings,
    str: strings,
    int: integers,
    float: ['0'],
    bool: ['true'],
    list: lists,
    dict: dicts,
    any,
  };
  const crashes = callsOfEveryFunction(values).filter((template) => {
    const result = outcome(template, { budget: new Budget(100_000) });
    return typeof result !== 'string' && result.line !== 1;
  });
  expect(crashes).toEqual([]);
});
