import { InputError } from '../../api/errors.ts';
import { Report } from '../../manifests/report.ts';
import type { Scope } from '../../select/scope.ts';
import type { Engines } from '../../template/contract.ts';
import { type RenderInput, readInput, renderInput } from '../render/input.ts';
import { failuresOf } from './assertions.ts';
import type { Suite, TestCase } from './suites.ts';

export interface TestResult {
  readonly name: string;
  readonly seconds: number;
  /** Empty when it passed. */
  readonly failures: readonly string[];
  readonly warnings: readonly string[];
}

export interface SuiteResult {
  readonly name: string;
  readonly tests: readonly TestResult[];
}

export interface TestSettings {
  readonly engines: Engines;
  readonly scope: Scope;
  /** A warning fails the test. */
  readonly strict: boolean;
}

/** Throws an InputError. */
export async function runSuite(suite: Suite, settings: TestSettings): Promise<SuiteResult> {
  try {
    const inputWarnings: string[] = [];
    const input = await readInput(suite.files, reportInto(inputWarnings));
    const tests: TestResult[] = [];
    for (const test of suite.tests) tests.push(await runTest(test, input, [...inputWarnings], settings));
    return { name: suite.name, tests };
  } catch (error) {
    if (!(error instanceof InputError) || error.message.startsWith(`${suite.name}:`)) throw error;
    throw new InputError(`${suite.place}: ${error.message}`, { cause: error });
  }
}

async function runTest(
  test: TestCase,
  input: RenderInput,
  messages: string[],
  settings: TestSettings,
): Promise<TestResult> {
  const started = performance.now();
  const { engines, scope, strict } = settings;
  const now = test.now ?? Date.now();
  const manifests = [...input.manifests, ...test.given];
  // Notes that nothing was selected are shown only with a failure, since a test may well mean to select nothing.
  const notes: string[] = [];
  const reports = { report: reportInto(messages), selectionReport: reportInto(notes) };
  const objects = await renderInput({ ...input, manifests }, { engines, scope, now, ...reports });

  const errors = messages.filter((message) => message.startsWith('error:'));
  const warnings = messages.filter((message) => message.startsWith('warning:'));
  const rejections = messages.filter((message) => message.startsWith('rejected:'));
  const known = manifests.map(({ object }) => object);
  const unmet = failuresOf(test, { objects, errors, rejections, known });
  const failures = [...unmet.map((failure) => reports.report.shown(failure)), ...(strict ? warnings : [])];
  return {
    name: test.name,
    seconds: (performance.now() - started) / 1000,
    failures: failures.length > 0 ? [...failures, ...notes] : [],
    warnings: strict ? [] : warnings,
  };
}

function reportInto(messages: string[]): Report {
  return new Report({ write: (message) => messages.push(message.trimEnd()) });
}
