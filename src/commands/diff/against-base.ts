import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { KubeObject } from '../../api/object.ts';
import type { ConfigSpec } from '../../api/spec.ts';
import { Model } from '../../controller/model/model.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { systemClock } from '../../kube/clock.ts';
import { NAMESPACES } from '../../kube/resource.ts';
import { type Survey, surveyDefinitions, surveyTemplate } from '../../template/survey.ts';
import { unsuspended } from '../dry-run/controller.ts';
import { stamped } from '../dry-run/made-up.ts';
import { Catalog } from '../render/catalog.ts';
import { withNameLabel } from '../render/inventory.ts';
import { noteOnEnded, standstillsIn } from './blind-spots.ts';
import { Bystanders } from './bystanders.ts';
import { Files } from './files.ts';
import type { FileTree, Preview, PreviewSettings } from './preview.ts';
import { Rehearsal } from './rehearsal.ts';
import { EVERYTHING } from './relevance.ts';
import { Sandbox } from './sandbox.ts';

interface RunSettings extends PreviewSettings {
  readonly bystanders: Bystanders;
  readonly signal: AbortSignal;
}

/** What the operator would do if a cluster that holds `base`, and nothing else, were brought to `tree`. */
export async function againstBase(base: FileTree, tree: FileTree, settings: PreviewSettings): Promise<Preview> {
  const involved = new Set<string>();
  for (;;) {
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    // The clock's timers are unreferenced, and are all that the preview waits for.
    const alive = setInterval(() => {}, 60_000);
    try {
      const bystanders = new Bystanders(tree.configs, involved);
      const { sandbox, ...preview } = await rehearse(base, tree, { ...settings, bystanders, signal: stop.signal });
      const disturbed = bystanders.disturbed(preview.model, sandbox, preview.writer);
      if (disturbed.length === 0) return preview;
      for (const identity of disturbed) involved.add(identity);
    } finally {
      clearInterval(alive);
      stop.abort();
    }
  }
}

async function rehearse(
  base: FileTree,
  tree: FileTree,
  settings: RunSettings,
): Promise<Preview & { sandbox: Sandbox }> {
  const { bystanders, signal } = settings;
  let phase = 'base';
  const onProgress = (text: string): void => settings.onProgress(`${phase}: ${text}`);
  const model = new Model(settings, systemClock);
  // Sealing takes time, and only a patch needs the key: it encrypts the former values of a Secret.
  const templates = [...base.configs, ...tree.configs].flatMap(({ spec }) => spec?.templates ?? []);
  if (templates.some(({ mode }) => mode === 'Patch')) model.seals.useKey(randomBytes(32));
  const sandbox = new Sandbox(catalogOf([base, tree]), signal);
  const files = new Files(sandbox, 'default', onProgress);
  const assumed: string[] = [];
  const defined = new Set(tree.objects.flatMap((object) => (object.kind === 'Namespace' ? object.metadata.name : [])));
  const assume = (): boolean => {
    const names = missingNamespaces(model, files).filter(
      (name) => !defined.has(name) && !sandbox.overlay.covers({ resource: NAMESPACES, name }),
    );
    for (const name of names) sandbox.overlay.put(NAMESPACES, stamped(bareNamespace(name), undefined));
    for (const name of names) assumed.push(name);
    return names.length > 0;
  };

  await files.apply(base.objects);
  const rehearsal = new Rehearsal([], { model, sandbox, signal, onProgress, decide: bystanders.decide });
  const { writer } = rehearsal;
  // A config that is suspended has made its objects before.
  const suspended = base.configs.filter(({ spec }) => spec?.suspend);
  for (const configs of [base.configs.map(unsuspended), suspended]) {
    await rehearsal.atOnce(async () => configs.forEach(rehearsal.applyConfig, rehearsal));
    await rehearsal.settle(assume);
  }
  const standstills = standstillsIn(model, base);
  bystanders.baseHasSettled();
  writer.changes.clear();
  writer.retentions.clear();

  phase = 'change';
  const staying = new Set(tree.configs.map(nameOfConfig));
  const deleted = base.configs.filter((config) => !staying.has(nameOfConfig(config)));
  await rehearsal.atOnce(async () => {
    await files.apply(tree.objects);
    tree.configs.forEach(rehearsal.applyConfig, rehearsal);
    for (const { kind, metadata } of deleted) rehearsal.deleteConfig(kind, metadata.name);
  });
  await rehearsal.settle(assume);

  const deletesNamespace = [...writer.changes.values()].some(
    ({ verb, job }) => verb === 'delete' && job.entry.isNamespace,
  );
  const notes = [
    base.objects.length === 0 && 'the base holds no Kubernetes object, so nothing counts as deleted',
    noteOnEnded(standstills, standstillsIn(model, tree)),
    assumed.length > 0 && `these namespaces are not in the files, and are taken to exist: ${assumed.sort().join(', ')}`,
    deletesNamespace &&
      'what tenants have put in a Namespace is not in the files; unless its template or a flag allows deleting data, ' +
        'the operator retains one that holds any',
  ].filter((note) => typeof note === 'string');
  return { model, sandbox, writer, files, before: base.configs, deleted, notes, relevance: EVERYTHING };
}

/** Those that the files' objects are in, or that a template writes to, and that nothing makes. */
function missingNamespaces({ kinds, sources }: Model, files: Files): string[] {
  const names = new Set(files.namespaces);
  for (const { claims, namespace } of kinds.entries())
    if (claims[0]?.outcome.reason === 'NamespaceMissing') names.add(namespace);
  return [...names].filter((name) => !sources.namespaceOf(name) && !kinds.namespaceEntry(name)?.claims.length);
}

function bareNamespace(name: string): KubeObject {
  return withNameLabel({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
}

/** A kind that is neither well known nor has its CRD in the files is taken to exist, with the scope that it is used in. */
function catalogOf(trees: readonly FileTree[]): Catalog {
  const objects = trees.flatMap((tree) => tree.objects);
  const catalog = new Catalog(objects);
  for (const object of objects) catalog.presume(object, Boolean(object.metadata.namespace));
  const specs = trees.flatMap(({ configs }) => configs.map(({ spec = {} }) => spec));
  const surveys = specs.flatMap(surveysOf);
  for (const { apiVersions, kind, hasNamespace } of surveys.flatMap((survey) => survey.objects))
    for (const apiVersion of apiVersions) catalog.presume({ apiVersion, kind }, hasNamespace);
  // The files have no object of the kinds that are left, so each gets the scope that raises no error.
  for (const { source } of specs) if (source) catalog.presume(source, true);
  for (const type of surveys.flatMap(({ lookups }) => lookups)) catalog.presume(type, false);
  return catalog;
}

function surveysOf({ templateEngine = 'Go', templates = [], definitions = '' }: ConfigSpec): Survey[] {
  const surveys = templates.map(({ objectTemplate }) => surveyTemplate(templateEngine, objectTemplate));
  return [...surveys, surveyDefinitions(templateEngine, definitions)];
}
