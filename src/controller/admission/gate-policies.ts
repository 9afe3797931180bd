import { OPEN_LABEL_PREFIX } from '../../api/markers.ts';
import type { ConfigSpec } from '../../api/spec.ts';
import { configId } from '../../enforce/records/digest.ts';
import { type Requirement, requirementsOf } from '../../select/selector.ts';
import { allOf, anyOf, celLiteral, marker, recordOn } from './cel.ts';
import { type AdmissionPolicy, type Author, assemble, howToLift, MAY_OVERRIDE, rule, writersOf } from './policy.ts';

/** A Namespace is open while this label holds its UID, which nobody can copy, or give to a new one. */
export function openLabel(configKey: string): string {
  return OPEN_LABEL_PREFIX + configId(configKey);
}

/** Refuses Pods in the namespaces that the config selects and has not opened. Controllers make Pods, so none passes. */
export function gatePolicy(author: Author): AdmissionPolicy {
  const { config } = author;
  // While an edit rolls out, only a namespace that every revision selects is sure to be given its objects.
  const specs = author.plans.map(({ spec }) => spec);
  // The config's own Pods are written along with its other objects, and `dependsOn` can order them.
  const isOwnPod = allOf([
    `request.userInfo.username in ${celLiteral(writersOf(author))}`,
    `${recordOn('object')}.contains(${celLiteral(`"config":${JSON.stringify(config.key)}`)})`,
  ]);
  return assemble('gate', author, {
    rules: [rule('', ['pods'], ['CREATE'])],
    namespaces: specs
      .flatMap(({ labelSelector }) => requirementsOf(labelSelector))
      .map(({ key, operator, values }) => ({
        key,
        operator,
        ...(values?.length && { values }),
      })),
    condition: 'request.resource.resource == "pods"',
    validations: [
      {
        expression: `${isOpen('dyn(namespaceObject)', config.key)} || !${allOf(specs.map(isSelected))} || ${isOwnPod}`,
        message: `this namespace accepts no Pod until NamespaceConfig ${config.name} has put its objects in place. Try again in a moment. If this lasts, ask an administrator to run nco explain on this namespace. ${howToLift('gate', config)}`,
      },
    ],
  });
}

/** Refuses to set the label that opens a Namespace. It covers unselected ones too, which could be selected next. */
export function latchPolicy(author: Author): AdmissionPolicy {
  const { config, operator } = author;
  return assemble('latch', author, {
    rules: [rule('', ['namespaces', 'namespaces/*'], ['UPDATE'])],
    label: { key: openLabel(config.key) },
    condition: `request.userInfo.username != ${celLiteral(operator)}`,
    validations: [
      {
        expression: `!(${isOpen('object', config.key)}) || ${isOpen('oldObject', config.key)} || ${MAY_OVERRIDE}`,
        message: `only nco may open this namespace for Pods, which it does when the objects of NamespaceConfig ${config.name} are in place. Leave out the label ${openLabel(config.key)}. ${howToLift('latch', config)}`,
      },
    ],
  });
}

function isOpen(namespace: string, configKey: string): string {
  return `${marker(namespace, 'labels', openLabel(configKey))} == optional.of(${namespace}.metadata.uid)`;
}

/** The selectors that a policy's own `namespaceSelector` cannot express. */
function isSelected({ annotationSelector, nameSelector: { include = [], exclude = [] } = {} }: ConfigSpec): string {
  // A valid pattern has no character that a regular expression would take for more than itself, but for the star.
  const matches = (patterns: readonly string[]): string =>
    `request.namespace.matches(${celLiteral(`^(${patterns.join('|').replaceAll('*', '.*')})$`)})`;
  return allOf([
    ...requirementsOf(annotationSelector).map(annotationMeets),
    ...(include.length > 0 ? [matches(include)] : []),
    ...(exclude.length > 0 ? [`!${matches(exclude)}`] : []),
  ]);
}

function annotationMeets({ key, operator, values = [] }: Requirement): string {
  const value = marker('dyn(namespaceObject)', 'annotations', key);
  const isListed = anyOf(values.map((each) => `${value} == optional.of(${celLiteral(each)})`));
  const holds = operator === 'In' || operator === 'NotIn' ? isListed : `${value}.hasValue()`;
  return operator === 'In' || operator === 'Exists' ? holds : `!${holds}`;
}
