import { executeGo, parseGo } from '../../../../src/template/go/index.ts';
import { TemplateError } from '../../../../src/template/limits.ts';

export const GROUP = {
  kind: 'Group',
  object: {
    apiVersion: 'user.openshift.io/v1',
    kind: 'Group',
    metadata: { name: 'team', uid: 'u-1', creationTimestamp: '2024-03-05T07:08:09Z', labels: { b: '2', a: '1' } },
    users: ['u1', 'u2'],
  },
};

export function annotated(annotations) {
  return { ...GROUP, object: { ...GROUP.object, metadata: { ...GROUP.object.metadata, annotations } } };
}

export function run(text, { source = GROUP, lookup = () => ({}), budget = undefined } = {}) {
  return executeGo(parseGo(text), source, lookup, { budget });
}

/** The text, or the failure. Any other exception is a bug, and is thrown. */
export function outcome(text, options = {}) {
  try {
    return run(text, options).text;
  } catch (error) {
    if (error instanceof TemplateError) return error.failure;
    throw error;
  }
}
