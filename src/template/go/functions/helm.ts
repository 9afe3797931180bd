import { toUnicode } from '../values/bytes.ts';
import { type Str, textOf } from '../values/str.ts';
import { fail } from '../values/value.ts';
import { define, type Functions } from './define.ts';

const PLAIN_NAME = /^\w(?:[\w.@:/-]*\w)?$/;

function trustedText(str: Str): string {
  if (typeof str === 'string') return str;
  if (str.spans.every(({ start, end }) => PLAIN_NAME.test(str.text.slice(start, end)))) return str.text;
  return fail('text from the source or from a lookup cannot be run as a template; pass it in the second argument');
}

export const HELM: Functions = {
  include: define(['str', 'any'], (name, dot, context) => context.include(name, dot)),
  tpl: define(['str', 'any'], (text, dot, context) => context.tpl(trustedText(text), dot)),
  required: define(['str', 'any'], (message, value, context) => {
    return value === null || value === '' ? fail(context.disclose(message)) : value;
  }),
  fail: define(['str'], (message, context) => fail(context.disclose(message))),
  lookup: define(['str', 'str', 'str', 'str'], (apiVersion, kind, namespace, name, context) => {
    const plain = (str: Str): string => toUnicode(textOf(str));
    return context.lookup({
      apiVersion: plain(apiVersion),
      kind: plain(kind),
      namespace: plain(namespace),
      name: plain(name),
    });
  }),
};
