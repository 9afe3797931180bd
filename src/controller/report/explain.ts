import { messageOf } from '../../api/errors.ts';
import { secretValues } from '../../enforce/secrets.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import { ApiError, hasCode, NotServedError } from '../../kube/errors.ts';
import type { Entry } from '../state/entry.ts';
import { failed, type Outcome } from '../state/outcome.ts';
import type { Pair } from '../state/pair.ts';

const DENIED = /User "([^"]*)" cannot (\w+) resource "([^"]*)" in API group "([^"]*)"(?: in the namespace "([^"]*)")?/;
const IMMUTABLE =
  /immutable|cannot change roleRef|may not (?:be )?change|can not be changed|updates to \w+ spec for fields other|pod updates may not|updates to \w+ are forbidden/i;

export function isImmutable(error: unknown): boolean {
  // Names and values are quoted, and one such as "immutable-app" must not get its object replaced.
  return hasCode(error, 422) && IMMUTABLE.test(error.message.replace(/"(?:[^"\\\n]|\\.)*"/g, ''));
}

/** Turns a failed request into what the user has to do about it. The message may still hold Secret values. */
export function explain(error: unknown, otherwise = 'WriteFailed'): Outcome {
  const message = messageOf(error);
  if (error instanceof NotServedError) return failed('KindNotServed', message);
  if (!(error instanceof ApiError)) return failed(otherwise, message);
  if (error.code === 403) return explainForbidden(error);
  if (error.code === 404 && !error.status.details?.kind)
    return failed('KindNotServed', 'the cluster no longer serves this kind and version');
  if (message.includes('duplicate entries for key')) {
    return failed(
      'Invalid',
      `a list has two items with the same key, which server-side apply refuses; remove one: ${message}`,
    );
  }
  // A schema mismatch in an apply comes as a 500, though trying again cannot help.
  const invalid = hasCode(error, 400, 413, 422) || message.includes('failed to create typed patch object');
  return failed(invalid ? 'Invalid' : otherwise, message);
}

function explainForbidden({ message, status }: ApiError): Outcome {
  const denied = DENIED.exec(message);
  if (denied) {
    const [, user, verb, resource, group, namespace] = denied;
    const verbs = verb === 'list' || verb === 'watch' ? 'the verbs list and watch' : `the verb ${verb}`;
    const where = namespace ? ` in the namespace ${namespace}` : '';
    return failed(
      'Forbidden',
      `Forbidden: grant ${user} ${verbs} on the resource ${resource} in the API group "${group}"${where}`,
    );
  }
  const kind = status.details?.kind ?? '';
  if (
    message.includes('attempting to grant RBAC permissions not currently held') ||
    message.includes('to use the aggregationRule')
  ) {
    const right = kind.endsWith('bindings')
      ? 'bind on the role that this binding refers to (roles or clusterroles)'
      : `escalate on ${kind}`;
    const advice = `grant the verb ${right} in the API group "rbac.authorization.k8s.io"`;
    return failed('Forbidden', `Forbidden: this would grant rights that the writer does not hold; ${advice}`);
  }
  // When an apply may patch but not create, the server gives no reason.
  if (/is forbidden:\s*$/.test(message)) {
    return failed(
      'Forbidden',
      `Forbidden: grant the verb create on the resource ${kind} in the API group "${status.details?.group ?? ''}"`,
    );
  }
  return failed('Forbidden', message);
}

/** The Secret values that a pair's templates have read. */
export function secretsReadBy(pair: Pair): string[] {
  return [...(pair.readings ?? [])].flatMap(({ secrets }) => secrets);
}

/** The Secret values that a message about this object could quote. */
export function secretsAround({ kind, live, claims }: Entry): string[] {
  const { apiVersion, kind: kindName } = kind.resource;
  const snapshots = kind.name === 'Secret' ? [...claims.map(({ desired }) => desired), ...(live ? [live] : [])] : [];
  return [
    ...snapshots.flatMap((snapshot) => secretValues({ ...contentOf(snapshot), apiVersion, kind: kindName })),
    ...claims.flatMap(({ pair }) => secretsReadBy(pair)),
  ];
}
