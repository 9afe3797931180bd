import { ConfigError, messageOf } from '../../api/errors.ts';
import { ApiError, hasCode, isSchemaMismatch, NotServedError } from '../../kube/errors.ts';
import { plainTypeError } from '../../kube/server-wording.ts';
import { failed, type Outcome } from '../model/outcome.ts';

const DENIED =
  /User "([^"]*)" cannot ([\w:-]+) resource "([^"]*)" in API group "([^"]*)"(?: in the namespace "([^"]*)")?/;

/** A 5xx, a 429, a timeout or a broken connection: nobody has to do anything for it to end. */
export function isTransient(error: unknown): boolean {
  if (error instanceof NotServedError) return false;
  return !(error instanceof ApiError) || error.code === 429 || (error.code >= 500 && !isSchemaMismatch(error));
}

/** Turns a failed request into what the user has to do about it. The message may still hold Secret values. */
export function outcomeOfError(error: unknown, otherwise = 'WriteFailed'): Outcome {
  const message = messageOf(error);
  if (error instanceof NotServedError) return failed('KindNotServed', message);
  if (error instanceof ConfigError) return failed('InvalidConfig', message);
  if (isTransient(error) || !(error instanceof ApiError)) return { ...failed(otherwise, message), transient: true };
  if (error.code === 403) return outcomeOfForbidden(error);
  if (error.code === 404 && !error.status.details?.kind)
    return failed('KindNotServed', 'the cluster no longer serves this kind and version');
  if (message.includes('duplicate entries for key')) {
    return failed(
      'Invalid',
      `a list has two items with the same key, which server-side apply refuses; remove one: ${message}`,
    );
  }
  const isInvalid = hasCode(error, 400, 413, 422) || isSchemaMismatch(error);
  return isInvalid ? failed('Invalid', plainTypeError(message) ?? message) : failed(otherwise, message);
}

function outcomeOfForbidden(error: ApiError): Outcome {
  const advice = adviceOnForbidden(error);
  return failed('Forbidden', advice ? `Forbidden: ${advice}` : error.message);
}

/** Which right to grant, if the server's message shows it. */
function adviceOnForbidden({ message, status }: ApiError): string | undefined {
  const denied = DENIED.exec(message);
  if (denied) return adviceOnDenial(denied);
  const { kind = '', group = '' } = status.details ?? {};
  if (/attempting to grant RBAC permissions not currently held|to use the aggregationRule/.test(message)) {
    const right = kind.endsWith('bindings')
      ? 'bind on the role that this binding refers to (roles or clusterroles)'
      : `escalate on ${kind}`;
    const advice = `grant the verb ${right} in the API group "rbac.authorization.k8s.io"`;
    return `this would grant rights that the writer does not hold; ${advice}`;
  }
  // When an apply may patch but not create, the server gives no reason.
  const hasNoReason = /is forbidden:\s*$/.test(message);
  return hasNoReason ? `grant the verb create on the resource ${kind} in the API group "${group}"` : undefined;
}

function adviceOnDenial([, user, verb = '', resource, group, namespace]: RegExpExecArray): string {
  // Newer servers try constrained impersonation first, and name only the right that this would have needed.
  if (/^impersonate(-on)?:/.test(verb)) {
    const subjects = verb.includes(':serviceaccount') ? 'serviceaccounts' : 'users';
    return `grant ${user} the verb impersonate on the resource ${subjects} in the API group ""`;
  }
  const verbs = verb === 'list' || verb === 'watch' ? 'the verbs list and watch' : `the verb ${verb}`;
  const where = namespace ? ` in the namespace ${namespace}` : '';
  return `grant ${user} ${verbs} on the resource ${resource} in the API group "${group}"${where}`;
}
