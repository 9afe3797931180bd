import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { toolPath } from '../../../support/tools.ts';
import { GROUP, outcome } from './run.ts';

// The fields of the dot that a Helm map can stand in for.
const DOT = `dict "Name" "${GROUP.object.metadata.name}" "Labels" (dict "a" "1" "b" "2") "Users" (splitList " " "u1 u2")`;

/** `tpl` keeps each template's definitions apart, and base64 keeps its bytes. */
function wrapped(template) {
  return `{{ tpl (b64dec "${Buffer.from(template).toString('base64')}") . | b64enc }}`;
}

// Helm removes this marker from all output.
function shown(base64) {
  return Buffer.from(base64, 'base64').toString('latin1').replaceAll('<no value>', '');
}

/** The output as bytes, or a failure. */
export function ours(template) {
  const result = outcome(wrapped(template));
  return typeof result === 'string' ? shown(result) : result;
}

/** The output of each template as bytes, from one run of Helm. Rejects if any template fails. */
export async function helm(templates) {
  const chart = await mkdtemp(join(tmpdir(), 'nco-chart-'));
  try {
    await mkdir(join(chart, 'templates'));
    await writeFile(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: oracle\nversion: 1.0.0\n');
    const lines = templates.map((template) => `- "=${wrapped(template)}"`);
    await writeFile(join(chart, 'templates/all.yaml'), `{{ with ${DOT} }}results:\n${lines.join('\n')}\n{{ end }}`);
    const env = { HOME: chart, TZ: 'UTC' };
    const { stdout } = await promisify(execFile)(await toolPath('helm'), ['template', chart], {
      env,
      maxBuffer: 2 ** 26,
    });
    return Array.from(stdout.matchAll(/^- "=(.*)"$/gm), ([, base64]) => shown(base64));
  } finally {
    await rm(chart, { recursive: true });
  }
}

/** The templates on which Helm and this engine disagree, with both results. */
export async function disagreements(templates) {
  const expected = await helm(templates);
  return templates
    .map((template, i) => ({ template, helm: expected[i], ours: ours(template) }))
    .filter((result) => result.helm !== result.ours);
}
