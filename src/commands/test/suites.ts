import { dirname, isAbsolute, join } from 'node:path';
import type * as z from 'zod';
import { InputError } from '../../api/errors.ts';
import { isObject, type Json, type JsonObject, type KubeObject } from '../../api/object.ts';
import { type InputFile, readFiles } from '../../manifests/files.ts';
import type { Manifest } from '../../manifests/manifests.ts';
import { type Problem, problemsAgainst } from '../../manifests/problems.ts';
import { duplicateKeys } from '../../manifests/schema/duplicate-keys.ts';
import { syntaxProblem } from '../../manifests/syntax.ts';
import { notATime, parseRfc3339 } from '../../template/expiry.ts';
import { lineOf, YamlError } from '../../template/yaml/error.ts';
import { offsetOf } from '../../template/yaml/locate.ts';
import { parseYamlTree } from '../../template/yaml/tree.ts';
import { jsonOf } from '../../template/yaml/value.ts';
import { TEST_FILE_SCHEMA } from './test-file.ts';

/** A part of an object. */
export interface ObjectPattern {
  readonly fields: JsonObject;
  /** `file:line`. */
  readonly place: string;
}

export interface TestCase {
  readonly name: string;
  readonly place: string;
  readonly given: readonly Manifest[];
  readonly expect: readonly ObjectPattern[];
  readonly absent: readonly ObjectPattern[];
  readonly error: string | undefined;
  readonly rejected: string | undefined;
  /** In milliseconds since 1970. */
  readonly now: number | undefined;
}

export interface Suite {
  readonly name: string;
  readonly files: readonly string[];
  /** Of the field `files`. */
  readonly place: string;
  readonly tests: readonly TestCase[];
}

type TestFile = z.infer<typeof TEST_FILE_SCHEMA>;
type Where = Manifest['where'];

/** The test files in these paths. Throws an InputError that names every mistake in them. */
export async function readSuites(paths: readonly string[]): Promise<Suite[]> {
  const problems: string[] = [];
  const files = await readFiles(paths, /\.test\.ya?ml$/i);
  if (files.length === 0) throw new InputError(`no file named *.test.yaml is in ${paths.join(', ')}`);
  const suites = files.flatMap((file) => {
    try {
      return suitesIn(file, problems);
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      problems.push(syntaxProblem(file, error));
      return [];
    }
  });
  if (problems.length > 0) throw new InputError(problems.join('\n'));
  return suites;
}

function suitesIn({ name, text }: InputFile, problems: string[]): Suite[] {
  const placeAt = (offset: number): string => `${name}:${lineOf(text, offset)}`;
  const tree = parseYamlTree(text.endsWith('\n') ? text : `${text}\n`);
  const documents = tree.documents.filter((document) => jsonOf(document) !== null);
  if (documents.length === 0) problems.push(`${name}:1: has no tests`);
  return documents.flatMap((document) => {
    const where: Where = (...path) => placeAt(offsetOf([document], [0, ...path]));
    const value = jsonOf(document);
    const found = [
      // A second `expect` would silently replace the first.
      ...duplicateKeys(document).map(({ offset, message }) => `${placeAt(offset)}: ${message}`),
      ...problemsOf(value).map(({ path, message }) => `${where(...path)}: ${message}`),
    ];
    problems.push(...found);
    return found.length > 0 ? [] : [suiteOf(name, value as TestFile, where)];
  });
}

function problemsOf(value: Json): Problem[] {
  if (!isObject(value) || 'apiVersion' in value) {
    return [{ path: [], message: 'not a test file, which has the keys files and tests' }];
  }
  const problems = problemsAgainst(TEST_FILE_SCHEMA, value);
  if (problems.length > 0) return problems;
  return (value as TestFile).tests.flatMap(({ expect = [], absent = [], error, rejected, now }, index): Problem[] => {
    const path = ['tests', index];
    if (now && parseRfc3339(now) === undefined) return [{ path: [...path, 'now'], message: `now: ${notATime(now)}` }];
    const empty = expect.findIndex((fields) => Object.keys(fields).length === 0);
    if (empty >= 0) return [{ path: [...path, 'expect', empty], message: 'an empty expectation asserts nothing' }];
    const asserts = expect.length + absent.length > 0 || (error ?? rejected) !== undefined;
    return asserts ? [] : [{ path, message: 'the test asserts nothing; give it expect, absent, error or rejected' }];
  });
}

function suiteOf(name: string, { files, tests }: TestFile, where: Where): Suite {
  return {
    name,
    files: files.map((path) => (isAbsolute(path) ? path : join(dirname(name), path))),
    place: where('files'),
    tests: tests.map((test, index) => testOf(test, (...path) => where('tests', index, ...path))),
  };
}

function testOf(test: TestFile['tests'][number], where: Where): TestCase {
  const patterns = (key: 'expect' | 'absent'): ObjectPattern[] =>
    (test[key] ?? []).map((fields, index) => ({ fields: fields as JsonObject, place: where(key, index) }));
  const given = (test.given ?? []).map(
    (object, index): Manifest => ({ object: object as KubeObject, where: (...path) => where('given', index, ...path) }),
  );
  const { name, error, rejected } = test;
  const now = parseRfc3339(test.now ?? '');
  return { name, place: where(), now, given, expect: patterns('expect'), absent: patterns('absent'), error, rejected };
}
