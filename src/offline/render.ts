import { CONFIG_KINDS } from '../api/kinds.ts';
import type { JsonObject, KubeObject } from '../api/object.ts';
import { compilePolicies, type Policy } from '../enforce/policy.ts';
import { redact, secretValues } from '../enforce/secrets.ts';
import type { ConfigFile } from '../input/configs.ts';
import type { Report } from '../input/report.ts';
import { isProtected, type Scope } from '../select/scope.ts';
import { compileSelection, hasNoSelector, type Selection } from '../select/selection.ts';
import type { Engines, Rendered, RenderFailure, Source, Template } from '../template/contract.ts';
import { admit } from './admit.ts';
import type { Catalog } from './catalog.ts';
import { Claims } from './claims.ts';
import type { Inventory } from './inventory.ts';

export interface Offline {
  readonly engines: Engines;
  readonly inventory: Inventory;
  readonly catalog: Catalog;
  readonly scope: Scope;
  readonly report: Report;
}

/** The objects that the operator would keep for these configs, each once. Problems go to the report. */
export async function renderConfigs(configs: readonly ConfigFile[], offline: Offline): Promise<KubeObject[]> {
  const claims = new Claims(offline.report);
  // Of several claims on a new object, the lowest name holds it.
  const nameOf = ({ config }: ConfigFile): string => `${config.metadata.name}\0${config.kind}`;
  for (const file of configs.toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))) {
    await renderConfig(file, offline, claims);
  }
  return claims.objects();
}

async function renderConfig(file: ConfigFile, offline: Offline, claims: Claims): Promise<void> {
  const { engines, inventory, report, scope } = offline;
  const { spec = {} } = file.config;
  const selection = report.attempt(file.subject('spec'), () => compileSelection(file.config, scope));
  const policies = report.attempt(file.subject('spec'), () => compilePolicies(spec)) ?? [];
  const sources = selection ? selected(file, selection, offline) : [];

  const templates = new Map<Policy, Template>();
  const subjects = policies.map(({ index }) => `${file.subject('spec', 'templates', index)}: template ${index}`);
  for (const policy of policies) {
    const template = engines.compile(spec.templateEngine ?? 'Go', policy.text);
    const failure = await syntaxFailureOf(template, spec.templateEngine === 'Nunjucks');
    if (failure) report.error(`${subjects[policy.index]}${lineIn(failure)}: ${failure.message}`);
    else templates.set(policy, template);
  }

  for (const source of sources) {
    for (const [policy, template] of templates) {
      const rendered = await renderMasked(template, source, inventory);
      const line = rendered.ok ? '' : lineIn(rendered.failure);
      const subject = `${subjects[policy.index]}${line}, ${source.kind} ${source.object.metadata.name}`;
      if (rendered.ok) {
        for (const warning of rendered.warnings ?? []) report.warn(`${subject}: ${warning}`);
        for (const object of admit(rendered.objects, policy.text, subject, offline))
          claims.add(object, policy, subject);
      } else {
        // A runaway template would cost seconds for every further source.
        const givenUp = rendered.failure.cause === 'limit' && templates.delete(policy) && source !== sources.at(-1);
        report.error(`${subject}: ${rendered.failure.message}${givenUp ? ' (not tried for further sources)' : ''}`);
      }
    }
  }
}

/** Errors end up in CI logs, so they must not show what a looked-up Secret holds. */
async function renderMasked(template: Template, source: Source, inventory: Inventory): Promise<Rendered> {
  const answers: JsonObject[] = [];
  const rendered = await template.render(source, (query) => {
    const answer = inventory.lookup(query);
    if (query.kind === 'Secret') answers.push(answer);
    return answer;
  });
  if (rendered.ok) return rendered;
  const secrets = answers.flatMap((answer) => (answer.items ?? (answer.kind ? [answer] : [])) as KubeObject[]);
  const message = redact(rendered.failure.message, secrets.flatMap(secretValues));
  return { ok: false, failure: { ...rendered.failure, message } };
}

/** Nunjucks is parsed only in its own process, and so only by a render. */
async function syntaxFailureOf(template: Template, isNunjucks: boolean): Promise<RenderFailure | undefined> {
  if (!isNunjucks) return template.syntaxFailure;
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: '' } };
  const rendered = await template.render({ kind: 'Namespace', object }, () => ({}));
  return !rendered.ok && rendered.failure.cause === 'syntax' ? rendered.failure : undefined;
}

function lineIn({ line }: RenderFailure): string {
  return line === undefined ? '' : `, line ${line}`;
}

function selected(
  { config, subject }: ConfigFile,
  selection: Selection,
  { inventory, report, scope }: Offline,
): Source[] {
  const kind = CONFIG_KINDS[config.kind].source;
  const candidates = inventory.sources(kind);
  const matches = candidates.filter((object) => selection(withNameLabel(object), () => inventory.identitiesOf(object)));
  if (hasNoSelector(config)) report.warn(`${subject()}: has no selector, so it selects every ${kind}`);
  if (matches.length === 0) report.warn(`${subject()}: no ${kind} matches${whyNone(kind, candidates, scope)}`);
  return matches.map((object) => ({ kind, object }));
}

function whyNone(kind: Source['kind'], candidates: readonly KubeObject[], scope: Scope): string {
  if (candidates.length === 0) return '; the input has none';
  if (kind === 'User') return '; note that a User needs an Identity';
  const hasProtected = kind === 'Namespace' && candidates.some(({ metadata }) => isProtected(scope, metadata.name));
  return hasProtected ? '; note that system namespaces need ALLOW_SYSTEM_NAMESPACES' : '';
}

/** The API server gives every Namespace this label, and selectors rely on it. */
function withNameLabel(object: KubeObject): KubeObject {
  if (object.kind !== 'Namespace') return object;
  const { metadata } = object;
  return {
    ...object,
    metadata: { ...metadata, labels: { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name } },
  };
}
