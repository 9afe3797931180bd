import { RETAINED_LABEL } from '../../api/markers.ts';
import { groupKind, type KubeObject } from '../../api/object.ts';
import { nameOfConfig, writes } from '../../controller/model/rows.ts';
import { readyWhenOf } from '../../enforce/health/ready-when.ts';
import { compilePolicies, type Policy } from '../../enforce/policy.ts';
import { redact, secretValues, spellingsOf } from '../../enforce/secrets.ts';
import { isWrittenOnce } from '../../enforce/written-once.ts';
import { placeholders } from '../../generated-values/placeholders.ts';
import type { ConfigFile } from '../../manifests/configs.ts';
import type { Report } from '../../manifests/report.ts';
import type { Schemas } from '../../manifests/schema/schemas.ts';
import { guardsFor, type Scope } from '../../select/scope.ts';
import { compileSelection } from '../../select/selection.ts';
import { confinementOf, homeOf, sourceKey } from '../../select/source.ts';
import type { Engines, Lookup, Rendered, RenderFailure, Source, Template } from '../../template/contract.ts';
import type { Catalog } from './catalog.ts';
import { OfflineClaims } from './claims.ts';
import type { Inventory } from './inventory.ts';
import { Printed } from './printed.ts';
import { selectSources } from './sources.ts';
import { TemplateCheck, type TemplateResult } from './template-check.ts';

export interface Offline {
  readonly engines: Engines;
  readonly inventory: Inventory;
  readonly catalog: Catalog;
  readonly schemas: Schemas;
  readonly scope: Scope;
  readonly report: Report;
  /** In milliseconds since 1970. */
  readonly now: number;
  /** Is told that a config selects nothing, in place of `report`. */
  readonly selectionReport?: Report;
}

/** What these configs want of each object, for what the inventory holds. Problems go to the report. */
export async function renderConfigs(configs: readonly ConfigFile[], offline: Offline): Promise<OfflineClaims> {
  const claims = new OfflineClaims();
  const nameOf = ({ config }: ConfigFile): string => `${config.metadata.name}\0${config.kind}`;
  for (const file of configs.toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))) {
    await renderConfig(file, offline, claims);
  }
  return claims;
}

/** One template of a config, ready to be rendered for each source. */
interface OfflineTemplate {
  readonly file: ConfigFile;
  readonly policy: Policy;
  readonly template: Template;
  readonly check: TemplateCheck;
}

async function renderConfig(file: ConfigFile, offline: Offline, claims: OfflineClaims): Promise<void> {
  const { report, scope } = offline;
  const selection = report.attempt(file.subject('spec'), () => compileSelection(file.config, scope));
  const policies = report.attempt(file.subject('spec'), () => compilePolicies(file.config.spec ?? {})) ?? [];
  const sources = selection ? selectSources(file, selection, offline) : [];
  const templates = await compileTemplates(file, policies, offline);

  for (const source of sources) {
    for (const each of templates) {
      const failure = await renderFor(each, source, offline, claims);
      if (!failure) continue;
      // A runaway template would cost seconds for every further source.
      const givenUp = failure.cause === 'limit' && templates.delete(each) && source !== sources.at(-1);
      const note = givenUp ? ' (not tried for further sources)' : '';
      const message = `${subjectOf(each, source, failure.line)}: ${failure.message}${note}`;
      if (failure.cause === 'rejected') report.rejected(message);
      else report.error(message);
    }
  }
}

/** A template with a syntax error is reported and left out. */
async function compileTemplates(
  file: ConfigFile,
  policies: readonly Policy[],
  offline: Offline,
): Promise<Set<OfflineTemplate>> {
  const { templateEngine = 'Go', definitions } = file.config.spec ?? {};
  const templates = new Set<OfflineTemplate>();
  for (const policy of policies) {
    offline.report.attempt(file.subject('spec', 'templates', policy.index, 'readyWhen'), () =>
      readyWhenOf(file.config.spec ?? {}, policy.index, offline.engines),
    );
    const template = offline.engines.compile(templateEngine, policy.text, definitions);
    const failure = await syntaxFailureOf(template, templateEngine === 'Nunjucks');
    if (failure) offline.report.error(`${file.templateSubject(policy.index, failure.line)}: ${failure.message}`);
    else templates.add({ file, policy, template, check: new TemplateCheck(policy, offline) });
  }
  return templates;
}

/** Adds the template's objects for this source to the claims. Gives its failure, if any, with secrets masked. */
async function renderFor(
  compiled: OfflineTemplate,
  source: Source,
  offline: Offline,
  claims: OfflineClaims,
): Promise<RenderFailure | undefined> {
  const { file, policy, check } = compiled;
  const { rendered, printed, mask, isCopy } = await renderTraced(compiled, source, offline);
  if (!rendered.ok) return { ...rendered.failure, message: mask(rendered.failure.message) };

  const subject = (line?: number): string => subjectOf(compiled, source, line);
  for (const warning of rendered.warnings ?? []) offline.report.warn(`${subject()}: ${mask(warning)}`);
  const steered = rendered.objects.map((object) => rendered.names?.get(object)?.isSteered === true);
  const objects = check.admit({
    objects: rendered.objects.map((object) => placeholders.substitute(object, (text) => placeholders.shown(text))),
    printed,
    confinement: confinementOf(file.config, source.object.metadata),
    retained: isRetainedNamespace(source.object) && writes(compiled) ? source.object.metadata.name : undefined,
    isCopy,
    isSteered: (index) => steered[index] === true,
    subject,
    mask,
  });
  const rank = {
    configName: file.config.metadata.name,
    configKind: file.config.kind,
    source: sourceKey(source.object.metadata),
    template: policy.index,
  };
  for (const object of objects) claims.add(object, policy, rank, subject());
  return undefined;
}

function subjectOf({ file, policy }: OfflineTemplate, { object }: Source, line?: number): string {
  return `${file.templateSubject(policy.index, line)}, ${object.kind} ${sourceKey(object.metadata)}`;
}

/** By its label, since a file cannot have a record that is sealed. */
function isRetainedNamespace(source: KubeObject): boolean {
  return groupKind(source) === 'Namespace' && source.metadata.labels?.[RETAINED_LABEL] === 'true';
}

type Traced = Pick<TemplateResult, 'printed' | 'mask' | 'isCopy'> & { readonly rendered: Rendered };

/** Errors end up in CI logs, so they must not show what a Secret holds, be it the source or looked up. */
async function renderTraced(
  compiled: OfflineTemplate,
  source: Source,
  { inventory, now, scope, report }: Offline,
): Promise<Traced> {
  const { file, template, policy } = compiled;
  const secrets: KubeObject[][] = [[source.object]];
  const lookup: Lookup = (query) => {
    const answer = inventory.lookup(query, { config: nameOfConfig(file.config), subject: subjectOf(compiled, source) });
    if (query.kind === 'Secret') secrets.push((answer.items ?? (answer.kind ? [answer] : [])) as KubeObject[]);
    return answer;
  };
  let printed = new Printed({ text: '', spans: [], lineAt: () => 1 });
  const rendered = await template.render(source, lookup, {
    now,
    isWrittenOnce: (object, path) => isWrittenOnce(policy, object, path),
    ...guardsFor(scope, homeOf(groupKind(source.object), source.object.metadata)),
    onOutput: (output) => {
      printed = new Printed(output);
    },
  });
  report.hide(spellingsOf(rendered.secrets ?? []));
  const mask = (message: string): string => redact(message, secrets.flat().flatMap(secretValues));
  const isCopy = ({ metadata }: KubeObject): boolean =>
    secrets.flat().some((each) => each.kind === 'Secret' && sourceKey(each.metadata) !== sourceKey(metadata));
  return { rendered, printed, mask, isCopy };
}

/** Nunjucks is parsed only in its own process, and so only by a render. */
async function syntaxFailureOf(template: Template, isNunjucks: boolean): Promise<RenderFailure | undefined> {
  if (!isNunjucks) return template.syntaxFailure;
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: '' } };
  const rendered = await template.render({ kind: 'Namespace', object }, () => ({}));
  return !rendered.ok && rendered.failure.cause === 'syntax' ? rendered.failure : undefined;
}
