import { RETAINED_LABEL } from '../../api/markers.ts';
import { groupKind, type KubeObject } from '../../api/object.ts';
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

/** The objects that the operator would keep for these configs, each once. Problems go to the report. */
export async function renderConfigs(configs: readonly ConfigFile[], offline: Offline): Promise<KubeObject[]> {
  const claims = new OfflineClaims();
  const nameOf = ({ config }: ConfigFile): string => `${config.metadata.name}\0${config.kind}`;
  for (const file of configs.toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))) {
    await renderConfig(file, offline, claims);
  }
  return claims.settle(offline.report);
}

async function renderConfig(file: ConfigFile, offline: Offline, claims: OfflineClaims): Promise<void> {
  const { engines, report, scope } = offline;
  const { spec = {} } = file.config;
  const selection = report.attempt(file.subject('spec'), () => compileSelection(file.config, scope));
  const policies = report.attempt(file.subject('spec'), () => compilePolicies(spec)) ?? [];
  const sources = selection ? selectSources(file, selection, offline) : [];

  const templates = new Map<Policy, { template: Template; check: TemplateCheck }>();
  for (const policy of policies) {
    const template = engines.compile(spec.templateEngine ?? 'Go', policy.text, spec.definitions);
    const failure = await syntaxFailureOf(template, spec.templateEngine === 'Nunjucks');
    if (failure) report.error(`${file.templateSubject(policy.index, failure.line)}: ${failure.message}`);
    else templates.set(policy, { template, check: new TemplateCheck(policy, offline) });
  }

  for (const source of sources) {
    for (const [policy, { template, check }] of templates) {
      const { rendered, printed, mask } = await renderTraced(template, policy, source, offline);
      const subject = (line?: number): string =>
        `${file.templateSubject(policy.index, line)}, ${source.object.kind} ${sourceKey(source.object.metadata)}`;
      if (rendered.ok) {
        for (const warning of rendered.warnings ?? []) report.warn(`${subject()}: ${mask(warning)}`);
        const shown = rendered.objects.map((object) =>
          placeholders.substitute(object, (text) => placeholders.shown(text)),
        );
        const confinement = confinementOf(file.config, source.object.metadata);
        const steered = rendered.objects.map((object) => rendered.names?.get(object)?.isSteered === true);
        const isSteered = (index: number): boolean => steered[index] === true;
        const withholdsBindings = isRetainedNamespace(source.object);
        const objects = check.admit({
          objects: shown,
          printed,
          confinement,
          withholdsBindings,
          isSteered,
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
      } else {
        const { cause, line, message } = rendered.failure;
        // A runaway template would cost seconds for every further source.
        const givenUp = cause === 'limit' && templates.delete(policy) && source !== sources.at(-1);
        report.error(`${subject(line)}: ${mask(message)}${givenUp ? ' (not tried for further sources)' : ''}`);
      }
    }
  }
}

/** By its label, since a file cannot have a record that is sealed. */
function isRetainedNamespace(source: KubeObject): boolean {
  return groupKind(source) === 'Namespace' && source.metadata.labels?.[RETAINED_LABEL] === 'true';
}

type Traced = Pick<TemplateResult, 'printed' | 'mask'> & { readonly rendered: Rendered };

/** Errors end up in CI logs, so they must not show what a Secret holds, be it the source or looked up. */
async function renderTraced(
  template: Template,
  policy: Policy,
  source: Source,
  { inventory, now, scope, report }: Offline,
): Promise<Traced> {
  const secrets: KubeObject[][] = [[source.object]];
  const lookup: Lookup = (query) => {
    const answer = inventory.lookup(query);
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
  return { rendered, printed, mask };
}

/** Nunjucks is parsed only in its own process, and so only by a render. */
async function syntaxFailureOf(template: Template, isNunjucks: boolean): Promise<RenderFailure | undefined> {
  if (!isNunjucks) return template.syntaxFailure;
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: '' } };
  const rendered = await template.render({ kind: 'Namespace', object }, () => ({}));
  return !rendered.ok && rendered.failure.cause === 'syntax' ? rendered.failure : undefined;
}
