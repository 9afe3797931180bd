import { readFileSync } from 'node:fs';

function lines(name) {
  const text = readFileSync(new URL(`cases/${name}.txt`, import.meta.url), 'utf8');
  return text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => line.replaceAll('⏎', '\n'));
}

export const LANGUAGE = lines('language');
/** Each line is a pipeline, mostly a list of several calls. */
export const CALLS = lines('functions').map((pipeline) => `{{ ${pipeline} }}`);
export const ERRORS = lines('errors');
