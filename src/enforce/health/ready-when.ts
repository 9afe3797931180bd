import { ConfigError } from '../../api/errors.ts';
import type { KubeObject } from '../../api/object.ts';
import type { ConfigSpec } from '../../api/spec.ts';
import type { Engines, Readiness, ReadyWhen } from '../../template/contract.ts';
import { TemplateError } from '../../template/limits.ts';
import { HEALTHY, type Health, progressing } from './health.ts';
import { BEHIND, BEING_DELETED, kstatusOf } from './kstatus.ts';

const NOT_TRUE = progressing('readyWhen does not print true');

/** That of the template at this index, if it has one. Throws a ConfigError when it does not parse. */
export function readyWhenOf(spec: ConfigSpec, index: number, engines: Engines): ReadyWhen | undefined {
  const text = spec.templates?.[index]?.readyWhen;
  if (text === undefined) return undefined;
  const field = `spec.templates[${index}].readyWhen`;
  if (!/\{[{%]/.test(text) && text.trim() !== 'true')
    throw new ConfigError(`${field} can never print true; it is a template, so put its expression in {{ }}`);
  try {
    return engines.compileReadyWhen(spec.templateEngine ?? 'Go', text, spec.definitions);
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    const { line, message } = error.failure;
    throw new ConfigError(`${field}${line ? `, line ${line}` : ''}: ${message}`, { cause: error });
  }
}

/**
 * `readyWhen` says when the object is healthy, and kstatus still says when it has failed. An error is no failure, since
 * the field that it reads is usually missing at first.
 */
export function healthByReadiness(object: KubeObject, { isReady, failure }: Readiness): Health {
  const byKstatus = kstatusOf(object);
  // A status that describes an earlier spec says nothing about this one.
  if (byKstatus === BEHIND || byKstatus === BEING_DELETED) return byKstatus;
  if (isReady) return HEALTHY;
  if (byKstatus.state === 'failed') return byKstatus;
  // An error may quote any value of the object, in any form.
  const detail = object.kind === 'Secret' ? '' : `: ${failure?.message}`;
  const health = failure ? progressing(`readyWhen cannot be evaluated${detail}`) : NOT_TRUE;
  return byKstatus.failsAt === undefined ? health : byKstatus;
}
