import fc from 'fast-check';
import { FUNCTIONS } from '../../../../src/template/go/functions/library.ts';

const pick = fc.constantFrom;
const joined = (parts, maxLength, separator = '') => fc.array(parts, { maxLength }).map((all) => all.join(separator));
const literal = (text) => text.map((value) => JSON.stringify(value));
const call = (name, ...args) => fc.tuple(name, ...args).map((parts) => `(${parts.join(' ')})`);
const small = (min, max) => fc.integer({ min, max });

const word = literal(joined(pick(...'abcABC012 _-.,/'), 12));
const hostile = literal(joined(pick(...'ab1 :#-\'"\\\n\t,{[é😀', 'yes', '. ', 'a long run of words '), 14));
const float = fc.oneof(
  small(-99999, 99999).map((units) => (units / 1000).toFixed(3)),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value.toExponential()),
);

/** Well-typed expressions. `omit` makes the labels the untyped map that they are in Helm. */
const { string, bool, list, dict, any } = fc.letrec((tie) => {
  const [string, int, bool, list, dict, any] = ['string', 'int', 'bool', 'list', 'dict', 'any'].map(tie);
  const oneOf = (leaf, ...calls) => fc.oneof({ maxDepth: 3, depthIdentifier: 'expression' }, leaf, ...calls);
  return {
    string: oneOf(
      fc.oneof(word, hostile, pick('$.Name', '$.Labels.a', '$s')),
      call(
        pick(
          'upper',
          'lower',
          'title',
          'untitle',
          'swapcase',
          'trim',
          'b64enc',
          'b32enc',
          'clean',
          'dir',
          'base',
          'ext',
        ),
        string,
      ),
      call(pick('quote', 'squote', 'toString', 'toJson', 'toYaml', 'toPrettyJson', 'print', 'typeOf'), any),
      call(
        pick('trimAll', 'trimPrefix', 'trimSuffix', 'cat', 'default', 'and', 'or', 'html', 'js', 'urlquery'),
        string,
        string,
      ),
      call(pick('indent', 'nindent', 'repeat', 'wrap'), small(0, 6), string),
      call(pick('replace'), word, string, string),
      call(pick('join'), string, list),
    ),
    int: oneOf(
      fc.oneof(small(-9, 99), pick('$n')),
      call(pick('add', 'sub', 'mul', 'max', 'min'), int, int),
      call(pick('len'), fc.oneof(string, list, dict)),
    ),
    bool: oneOf(
      fc.boolean(),
      call(pick('eq', 'ne', 'lt', 'ge', 'contains', 'hasPrefix'), string, string),
      call(pick('eq', 'le', 'gt'), int, int),
      call(pick('not', 'empty'), any),
      call(pick('has'), any, list),
    ),
    list: oneOf(
      pick('$.Users', '(list)', '(until 3)'),
      call(pick('list'), any, any),
      call(pick('rest', 'initial', 'reverse', 'uniq', 'compact', 'toStrings'), list),
      call(pick('append', 'prepend', 'without'), list, any),
      call(pick('splitList'), word, string),
    ),
    dict: oneOf(
      pick('(omit $.Labels)', '(dict)'),
      call(pick('dict'), word, any, hostile, any),
      call(pick('omit', 'pick'), dict, word),
    ),
    any: fc.oneof(string, int, bool, list, dict, float),
  };
});

const action = (inner) =>
  fc
    .tuple(pick('{{', '{{ ', '{{- '), inner, pick('}}', ' }}', ' -}}'))
    .map(([open, text, close]) => open + text + close);
const control = (keyword, subject, ...rest) =>
  fc
    .tuple(action(subject.map((text) => `${keyword} ${text}`)), ...rest, action(pick('end')))
    .map((parts) => parts.join(''));

const { body } = fc.letrec((tie) => ({
  body: joined(tie('node'), 4),
  node: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      pick('a', ' ', '\n ', '{{/* c */}}'),
      action(any),
      action(string.map((text) => `$s = ${text} | b64enc | trunc 9`)),
    ),
    control('if', bool, tie('body'), action(pick('else')), tie('body')),
    control('with', any, action(pick('.')), tie('body')),
    control(
      'range $k, $v :=',
      fc.oneof(list, dict),
      action(pick('$k', '$v', '.')),
      tie('body'),
      control('if', bool, action(pick('break', 'continue'))),
    ),
  ),
}));

const directive = fc
  .tuple(
    fc.subarray([...'+-# 0']).map((flags) => flags.join('')),
    pick('', '1', '7', '12'),
    pick('', '', '.0', '.2', '.9'),
    pick(...'vdsqxXobcUeEfgGtT'),
  )
  .map((parts) => `"%${parts.join('')}"`);

const numbers = fc.array(small(0, 2), { minLength: 3, maxLength: 3 }).map((parts) => parts.join('.'));
const constraint = fc
  .tuple(
    pick('', '=', '>', '<', '>=', '<= ', '~', '^'),
    fc.oneof(numbers, pick('1', '0', '0.0', '0.1', '1.1', '1.x', '1.1.*', '1.1.1-b')),
  )
  .map((parts) => parts.join(''));
const version = literal(fc.tuple(numbers, pick('', '', '-a', '-c')).map((parts) => parts.join('')));

const expression = (arbitrary) => arbitrary.map((text) => `{{ ${text} }}`);

export const GENERATORS = {
  templates: body.map((text) => `{{ $s := "s" }}{{ $n := 2 }}${text}`),
  printf: expression(
    call(pick('printf'), directive, fc.oneof(small(-300, 70000), float, hostile, pick('true', 'nil', '0', '.Users'))),
  ),
  yaml: expression(
    call(
      pick('toYaml'),
      fc.oneof(hostile, call(pick('dict'), hostile, hostile, word, call(pick('list'), hostile, float))),
    ),
  ),
  casing: expression(call(pick('snakecase', 'kebabcase', 'initials', 'nospace'), word)),
  layout: expression(
    fc.oneof(
      call(pick('wrapWith'), small(0, 5), pick('"|"'), word),
      call(pick('abbrevboth'), small(-1, 9), small(3, 9), word),
    ),
  ),
  decimals: expression(
    call(
      pick('addf', 'subf', 'mulf', 'divf'),
      float,
      small(1, 9999).map((units) => units / 100),
    ),
  ),
  versions: expression(call(pick('semverCompare'), literal(constraint), version)),
};

/** Seeded calls with arguments drawn from `values`, by the type of each parameter. */
export function callsOfEveryFunction(values) {
  const argumentOf = (param) => pick(...values[param]);
  return [...FUNCTIONS].flatMap(([name, { params, rest }]) => {
    const others = rest ? joined(argumentOf(rest), 3, ' ') : pick('');
    return fc.sample(expression(call(pick(name), ...params.map(argumentOf), others)), { seed: 1, numRuns: 30 });
  });
}
