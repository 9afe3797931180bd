import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError, messageOf } from '../../api/errors.ts';
import { scopeFromEnvironment } from '../../select/scope.ts';
import { createEngines } from '../../template/engines.ts';
import { print, printError } from '../common/print.ts';
import { junitXml } from './junit.ts';
import { runSuite, type SuiteResult, type TestResult } from './run.ts';
import { readSuites } from './suites.ts';

export interface TestOptions {
  readonly paths: readonly string[];
  readonly junit: string | undefined;
  readonly strict: boolean;
  readonly operatorNamespace?: string | undefined;
}

/** Gives the exit code: 1 when a test fails. */
export async function testCommand({ paths, junit, strict, operatorNamespace }: TestOptions): Promise<number> {
  const scope = scopeFromEnvironment(process.env, operatorNamespace);
  const suites = await readSuites(paths);
  const engines = createEngines();
  const results: SuiteResult[] = [];
  try {
    for (const suite of suites) results.push(await runSuite(suite, { engines, scope, strict }));
  } finally {
    engines.close();
  }

  const tests = results.flatMap((result) => result.tests);
  const failed = tests.filter(({ failures }) => failures.length > 0).length;
  for (const warning of new Set(tests.flatMap(({ warnings }) => warnings))) printError(`${warning}\n`);
  const lines = results.flatMap((result) => [result.name, ...result.tests.flatMap(linesOf)]);
  await print([...lines, `${tests.length - failed} passed, ${failed} failed.`].map((line) => `${line}\n`));
  if (junit !== undefined) await save(junit, junitXml(results));
  return failed > 0 ? 1 : 0;
}

function linesOf({ name, failures }: TestResult): string[] {
  const details = failures.flatMap((failure) => failure.split('\n')).map((line) => `        ${line}`);
  return [`  ${failures.length > 0 ? 'FAIL' : 'ok  '}  ${name}`, ...details];
}

async function save(path: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (error) {
    throw new InputError(`--junit: cannot write ${path}: ${messageOf(error)}`, { cause: error });
  }
}
