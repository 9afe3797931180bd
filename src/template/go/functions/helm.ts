import { messageOf } from '../../../api/errors.ts';
import { selectorTextOf } from '../../../select/selector-text.ts';
import { type Budget, TemplateError } from '../../limits.ts';
import { notFound } from '../../lookups.ts';
import type { Literal } from '../syntax/pipeline-parser.ts';
import { toUnicode } from '../values/bytes.ts';
import { contentSize } from '../values/content-size.ts';
import { JsonDict } from '../values/from-json.ts';
import { isStr, joinStrs, Marked, mark, type Str, textOf } from '../values/str.ts';
import { Dict, fail, isTrue, List, typeOf, type Value } from '../values/value.ts';
import { define, type Functions, type GoFunction } from './define.ts';

const PLAIN_NAME = /^\w(?:[\w.@:/-]*\w)?$/;

/** Only plain names may be part of a template. They stay untrusted in it, since `b64dec` can make anything of one. */
function literalsOf(template: Str, budget: Budget): Literal {
  if (typeof template === 'string') return String;
  const names = [...new Set(template.spans.map(({ start, end }) => template.text.slice(start, end)))];
  if (!names.every((name) => PLAIN_NAME.test(name))) {
    fail('text from the source or from a lookup cannot be run as a template; pass it in the second argument');
  }
  const alternatives = names.sort((a, b) => b.length - a.length).join('|');
  budget.scan(alternatives.length * (template.text.length + 1000));
  const anyName = new RegExp(`(${alternatives.replaceAll('.', '\\.')})`);
  return (bytes) =>
    joinStrs(
      bytes.split(anyName).map((part, i) => (i % 2 === 0 ? part : mark(part))),
      '',
      budget,
    );
}

function plain(str: Str): string {
  return toUnicode(textOf(str));
}

function isForeign(value: Value): boolean {
  return value instanceof Marked;
}

function lookup(isRequired: boolean): GoFunction {
  return define(['str', 'str', 'str', 'str'], (apiVersion, kind, namespace, name, context) => {
    const query = { apiVersion: plain(apiVersion), kind: plain(kind), namespace: plain(namespace), name: plain(name) };
    const found = context.lookup(query, [apiVersion, kind, namespace, name].some(isForeign));
    if (!isRequired || query.name === '' || isTrue(found)) return found;
    return fail(notFound(context.disclose(kind), context.disclose(namespace), context.disclose(name)));
  });
}

function selectorOf(selector: Value, budget: Budget): string {
  if (isStr(selector)) return plain(selector);
  if (!(selector instanceof Dict)) fail(`the selector must be a string or a map of labels; got ${typeOf(selector)}`);
  const labels = selector.entries(budget).map(([key, value]) => [plain(key), isStr(value) && plain(value)] as const);
  try {
    return selectorTextOf(labels);
  } catch (error) {
    return fail(messageOf(error));
  }
}

const lookupAll = define(['str', 'str', 'str', 'any'], (apiVersion, kind, namespace, selector, context) => {
  const type = { apiVersion: plain(apiVersion), kind: plain(kind) };
  const query = { ...type, namespace: plain(namespace), name: '', selector: selectorOf(selector, context.budget) };
  const labels = selector instanceof Dict ? selector.entries(context.budget).flat() : [selector];
  return (
    (context.lookup(query, [apiVersion, kind, namespace, ...labels].some(isForeign)) as Dict).get('items') ??
    new List([])
  );
});

export const HELM: Functions = {
  include: define(['str', 'any'], (name, _dot, context) => context.include(name)),
  tpl: define(['str', 'any'], (text, _dot, context) => context.tpl(textOf(text), literalsOf(text, context.budget))),
  required: define(['str', 'any'], (message, value, context) => {
    return value === null || value === '' ? fail(context.disclose(message)) : value;
  }),
  fail: define(['str'], (message, context) => fail(context.disclose(message))),
  reject: define(['str'], (why, context) => {
    throw new TemplateError('rejected', context.disclose(why), undefined, context.disclose(why, true));
  }),
  lookup: lookup(false),
  mustLookup: lookup(true),
  lookupAll,
  contentSize: define(['dict'], (object) =>
    object instanceof JsonDict ? BigInt(contentSize(object.json)) : fail('it takes an object that a lookup gave'),
  ),
};
