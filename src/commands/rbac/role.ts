import { groupKind, groupOf, type KubeObject, sameJson } from '../../api/object.ts';
import type { ConfigFile } from '../../manifests/configs.ts';
import type { Report } from '../../manifests/report.ts';
import { surveyDefinitions, surveyTemplate } from '../../template/survey.ts';
import { type Catalog, pluralOf } from '../render/catalog.ts';
import { checkedSourceType } from '../render/source-type.ts';
import { admissionRules, CONFIG_RULES, HOME_RULES, LEASE_RULES, type PolicyRule, sourceRules } from './base-rules.ts';
import { Grants } from './grants.ts';
import { LIST_ALL, needsOf } from './needs.ts';

const API_VERSION = 'rbac.authorization.k8s.io/v1';
const NAME = 'namespace-config-operator';

/** The least role for these configs. What cannot be known is reported as an error, and left out. */
export function roleFor(configs: readonly ConfigFile[], catalog: Catalog, report: Report): KubeObject {
  const grants = new Grants();
  const base = [...CONFIG_RULES, ...LEASE_RULES, ...sourceRules(configs.map(({ config }) => config.kind))];
  for (const rule of [
    ...base,
    ...configs.flatMap(({ config }) => admissionRules(config.spec)),
    ...configs.flatMap((file) => [...objectSourceRules(file, catalog, report), ...rulesFor(file, catalog, report)]),
  ])
    grants.add(rule);
  return { apiVersion: API_VERSION, kind: 'ClusterRole', metadata: { name: NAME }, rules: grants.rules() };
}

/** For the top of the printed role. */
export function commentOn({ rules }: KubeObject): string {
  if (!(rules as PolicyRule[]).some((rule) => sameJson(rule, LIST_ALL))) return '';
  return [
    '# The rule for "*" lets the operator see whether a Namespace or a CRD holds data before it deletes one.',
    '# It covers Secrets too. You can take it out: such objects are then retained until you run nco approve.',
    '',
  ].join('\n');
}

/** What the operator needs in its own namespace. It has the name and the rules of the Role that an install makes. */
export function homeRole(namespace: string): KubeObject {
  const rules = [...HOME_RULES];
  return { apiVersion: API_VERSION, kind: 'Role', metadata: { name: NAME, namespace }, rules };
}

/** An ObjectConfig with an account watches its sources as that account. */
function objectSourceRules({ config, subject }: ConfigFile, catalog: Catalog, report: Report): PolicyRule[] {
  if (config.kind !== 'ObjectConfig') return [];
  const about = subject('spec', 'source');
  const type = report.attempt(about, () => checkedSourceType(config, catalog));
  if (!type) return [];
  const plural = catalog.find(type)?.plural ?? pluralOf(type.kind);
  if (!catalog.find(type))
    report.warn(
      `${about}: guessed that the resource of ${groupKind(type)} is ${plural}; pass its CRD with -f to be sure`,
    );
  if (!config.spec?.serviceAccount)
    return [{ apiGroups: [groupOf(type.apiVersion)], resources: [plural], verbs: ['list', 'watch'] }];
  report.warn(`${about}: the config's account needs its own rights to list and watch ${plural}`);
  return [];
}

function rulesFor({ config, subject }: ConfigFile, catalog: Catalog, report: Report): PolicyRule[] {
  const { templates = [], templateEngine = 'Go', definitions = '', serviceAccount } = config.spec ?? {};
  const parts = templates.map((template, index) => ({
    template,
    about: `${subject('spec', 'templates', index)}: template ${index}`,
    survey: surveyTemplate(templateEngine, template.objectTemplate),
  }));
  parts.push({
    template: { objectTemplate: definitions },
    about: `${subject('spec', 'definitions')}: spec.definitions`,
    survey: surveyDefinitions(templateEngine, definitions),
  });
  const rules = parts.flatMap(({ template, about, survey }) => {
    for (const { line, cause } of survey.unknowns) {
      report.error(`${about}, line ${line}: cannot know the rights it needs: ${cause}; add those rules by hand`);
    }
    const { watching, acting, guessed } = needsOf(survey, template, catalog);
    for (const [name, { kind }] of new Map(guessed.map((type) => [groupKind(type), type]))) {
      report.warn(
        `${about}: guessed that the resource of ${name} is ${pluralOf(kind)}; pass its CRD with -f to be sure`,
      );
    }
    return serviceAccount ? watching : [...watching, ...acting];
  });
  if (!serviceAccount) return rules;
  const { namespace, name } = serviceAccount;
  report.warn(
    `${subject('spec', 'serviceAccount')}: the account ${namespace}/${name} needs its own rights to write and look up`,
  );
  return [...rules, { apiGroups: [''], resources: ['serviceaccounts'], resourceNames: [name], verbs: ['impersonate'] }];
}
