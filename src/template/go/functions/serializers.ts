import { stringify as stringifyToml } from 'smol-toml';
import { isObject, type Json } from '../../../api/object.ts';
import { type Budget, TemplateError } from '../../limits.ts';
import { YamlError } from '../../yaml/error.ts';
import { readYaml } from '../../yaml/read.ts';
import { type JsonStyle, writeJson } from '../format/json.ts';
import { writeHelmYaml } from '../format/yaml.ts';
import { toBytes, toUnicode } from '../values/bytes.ts';
import { type Data, dataOf } from '../values/data.ts';
import { fromJson } from '../values/from-json.ts';
import { mark, type Str, textOf } from '../values/str.ts';
import { Dict, fail, List, type Value } from '../values/value.ts';
import { define, type Functions, type GoFunction, withMust } from './define.ts';

/** Parsing YAML takes time by the token, and each token needs a line break or punctuation. */
const YAML_STEPS_PER_INDICATOR = 30;

function encoder(write: (data: Data, budget: Budget) => string): GoFunction {
  return define(['any'], (value, { budget }) => {
    const { data, untrusted } = dataOf(value, budget);
    return untrusted ? mark(write(data, budget), 'encoded') : write(data, budget);
  });
}

function jsonEncoder(style: JsonStyle): GoFunction {
  return encoder((data, budget) => writeJson(data, style, budget));
}

/** TOML has no null, so such entries are left out. */
function tomlOf(data: Data, budget: Budget, pathBytes = 0): unknown {
  // Each table's heading repeats the keys that lead to it.
  budget.scan(128 + pathBytes * 2);
  if (typeof data === 'string') budget.spend(data.length / 4);
  if (data === null || typeof data !== 'object') return typeof data === 'string' ? toUnicode(data) : data;
  if (Array.isArray(data)) return data.map((item) => tomlOf(item ?? fail('a list holds null'), budget, pathBytes));
  return Object.fromEntries(
    Array.from(data, ([key, item]) => [toUnicode(key), tomlOf(item, budget, pathBytes + key.length)]),
  );
}

/** Gives nothing for malformed text. */
type Reader = (text: string, budget: Budget) => Json | undefined;

const json: Reader = (text, budget) => {
  budget.spend(30 + text.length);
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
};

const yaml: Reader = (text, budget) => {
  budget.spend(200 + text.length / 4);
  budget.spend(text.replace(/[\w ./\x80-\uffff]+/g, '').length * YAML_STEPS_PER_INDICATOR);
  try {
    const documents = readYaml(text);
    // Aliases make the result larger than its text.
    if (text.includes('*')) budget.spend(JSON.stringify(documents).length);
    return documents[0] ?? null;
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    if (error.pastLimit) throw new TemplateError('limit', error.message);
    return undefined;
  }
};

function parsed(str: Str, read: Reader, budget: Budget): Json | undefined {
  return read(toUnicode(textOf(str)), budget);
}

function valueOfParsed(data: Json, str: Str, budget: Budget): Value {
  return fromJson(data, { budget, untrusted: typeof str !== 'string', integers: false });
}

/** As in Helm, bad input gives a map with the key `Error`, or a list of the message. It never quotes the input. */
function decoder(read: Reader, language: string, shape: 'map' | 'list'): GoFunction {
  return define(['str'], (str, { budget }) => {
    const data = parsed(str, read, budget);
    if (data === null && shape === 'list') return new List(read === yaml && str === '' ? [] : null);
    if (data === null) return str === '' ? new Dict() : Dict.nil();
    if (shape === 'map' ? isObject(data) : Array.isArray(data)) return valueOfParsed(data ?? null, str, budget);
    const message = mark(data === undefined ? `not valid ${language}` : `not a ${language} ${shape}`);
    return shape === 'map' ? Dict.of([['Error', message]]) : new List([message]);
  });
}

export const SERIALIZERS: Functions = {
  ...withMust({
    toJson: jsonEncoder({}),
    toPrettyJson: jsonEncoder({ pretty: true }),
    toRawJson: jsonEncoder({ raw: true }),
  }),
  toYaml: encoder(writeHelmYaml),
  toToml: define(['any'], (value, { budget }) => {
    const { data, untrusted } = dataOf(value, budget);
    if (!(data instanceof Map)) return data === null ? '' : fail('only a map can be written as TOML');
    const text = toBytes(stringifyToml(tomlOf(data, budget), { numbersAsFloat: true })).replace(/^\n$/, '');
    return untrusted ? mark(text) : text;
  }),
  fromJson: decoder(json, 'JSON', 'map'),
  fromJsonArray: decoder(json, 'JSON', 'list'),
  fromYaml: decoder(yaml, 'YAML', 'map'),
  fromYamlArray: decoder(yaml, 'YAML', 'list'),
  mustFromJson: define(['str'], (str, { budget }) => {
    const data = parsed(str, json, budget);
    return data === undefined ? fail('not valid JSON') : valueOfParsed(data, str, budget);
  }),
};
