import type { SuiteResult, TestResult } from './run.ts';

/** XML cannot hold these at all, not even as references. */
const UNWRITABLE = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

/** The results in the JUnit XML that CI systems show. */
export function junitXml(suites: readonly SuiteResult[]): string {
  const lines = suites.flatMap(({ name, tests }) => [
    `  <testsuite name="${escaped(name)}" ${totals(tests)}>`,
    ...tests.map((test) => `    ${testCase(name, test)}`),
    '  </testsuite>',
  ]);
  const root = `<testsuites ${totals(suites.flatMap(({ tests }) => tests))}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...lines, '</testsuites>\n'].join('\n');
}

function totals(tests: readonly TestResult[]): string {
  const failed = tests.filter(({ failures }) => failures.length > 0);
  const seconds = tests.reduce((sum, test) => sum + test.seconds, 0);
  return `tests="${tests.length}" failures="${failed.length}" time="${seconds.toFixed(3)}"`;
}

function testCase(suite: string, { name, seconds, failures }: TestResult): string {
  const tag = `testcase classname="${escaped(suite)}" name="${escaped(name)}" time="${seconds.toFixed(3)}"`;
  if (failures.length === 0) return `<${tag}/>`;
  const text = escaped(failures.join('\n'));
  return `<${tag}><failure message="${text.split('\n')[0]}">${text}</failure></testcase>`;
}

function escaped(text: string): string {
  return text.replace(UNWRITABLE, '\ufffd').replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
