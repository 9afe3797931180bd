import { InputError } from '../../api/errors.ts';
import type { KubeObject } from '../../api/object.ts';
import { Report } from '../../manifests/report.ts';
import { scopeFromEnvironment } from '../../select/scope.ts';
import { createEngines } from '../../template/engines.ts';
import { notATime, parseRfc3339 } from '../../template/expiry.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { print } from '../common/print.ts';
import { readInput, renderInput } from './input.ts';

export interface RenderCommandOptions {
  readonly files: readonly string[];
  readonly output: 'yaml' | 'json';
  readonly strict: boolean;
  readonly operatorNamespace?: string | undefined;
  readonly now: string | undefined;
}

/** Gives the exit code. What did render is printed even when something else failed. */
export async function renderCommand({
  files,
  output,
  strict,
  now: time,
  operatorNamespace,
}: RenderCommandOptions): Promise<number> {
  const now = time === undefined ? Date.now() : parseRfc3339(time);
  if (now === undefined) throw new InputError(`--now: ${notATime(String(time))}`);
  const scope = scopeFromEnvironment(process.env, operatorNamespace);
  const report = new Report(process.stderr, { strict });
  const input = await readInput(files, report);
  const engines = createEngines();
  try {
    const items = await renderInput(input, { engines, scope, report, now });
    await print(output === 'json' ? asJson(items) : asYaml(items));
  } finally {
    engines.close();
  }
  return report.failed ? 1 : 0;
}

function* asJson(items: readonly KubeObject[]): Generator<string> {
  yield `${JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 2)}\n`;
}

function* asYaml(items: readonly KubeObject[]): Generator<string> {
  for (const [index, item] of items.entries())
    yield `${index === 0 ? '' : '---\n'}${writeYaml(item, { blocks: true })}`;
}
