import {
  binding,
  configMap,
  group,
  groupConfig,
  type Manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  template,
  withMetadata,
} from '../../../support/manifests.ts';
import { statusKey } from '../../../support/waits.ts';

export const TIERS = ['gold', 'silver', 'bronze'] as const;
export const FLAWS = ['syntax', 'evaluation', 'kind', 'name', 'selector', 'field', 'dispute'] as const;

export type SourceKind = 'Namespace' | 'Group';
export type Shape = keyof typeof SHAPES;

export interface Source {
  readonly kind: SourceKind;
  readonly name: string;
  readonly tier: string;
  readonly note: string;
}

export interface Template {
  readonly shape: Shape;
  readonly variant: number;
}

export interface Config {
  readonly kind: SourceKind;
  readonly name: string;
  readonly tiers: readonly string[];
  readonly templates: readonly Template[];
  /** A mistake in the first template, but for `selector` and `dispute`. */
  readonly flaw?: (typeof FLAWS)[number];
}

/** What one seed has in the cluster. All its names start with `home`, its own namespace. */
export interface World {
  readonly home: string;
  readonly sources: readonly Source[];
  readonly configs: readonly Config[];
}

interface Context {
  readonly home: string;
  readonly config: Config;
  /** Starts the names that only this config and source render. */
  readonly own: string;
  readonly within: string;
  readonly note: string;
  readonly variant: number;
}

const SHAPES = {
  settings: ({ within, own, note, variant }: Context) => [
    withMetadata(configMap(`${within}/${own}settings`, { value: note, [`key${variant}`]: 'on' }), {
      labels: { variant: `v${variant}`, [`label${variant}`]: 'on' },
    }),
  ],
  policy: ({ within, own, variant }: Context) => [
    networkPolicy(`${within}/${own}policy`, { ingress: [{ ports: [{ protocol: 'TCP', port: 80 + variant }] }] }),
  ],
  binding: ({ within, own, note, variant }: Context) => [
    binding(`${within}/${own}binding`, 'view', note, `user${variant}`),
  ],
  renamed: ({ within, own, note, variant }: Context) => [configMap(`${within}/${own}v${variant}`, { value: note })],
  goldOnly: ({ within, own, note }: Context) => [configMap(`${within}/${own}gold`, { value: note })],
  perConfig: ({ home, config, variant }: Context) => [configMap(`${home}/${config.name}`, { value: `v${variant}` })],
  shared: ({ home, config }: Context) => [
    configMap(`${home}/shared`, { value: config.flaw === 'dispute' ? config.name : 'agreed' }),
  ],
  space: ({ own, note }: Context) => [configMap(`${own}space/inside`, { value: note }), namespace(`${own}space`)],
};

export function ownPrefix(config: Config, sourceName: string): string {
  return `${config.name}-${sourceName}-`;
}

export function selects(config: Config, source: Source): boolean {
  return config.kind === source.kind && config.tiers.includes(source.tier);
}

/** What the template would render, were it free of flaws. */
export function intended(home: string, config: Config, entry: Template, source: Source): Manifest[] {
  if (!selects(config, source) || (entry.shape === 'goldOnly' && source.tier !== 'gold')) return [];
  return objectsOf(home, config, entry, source);
}

export function wanted({ home, configs, sources }: World): Map<string, Manifest> {
  const objects = configs.flatMap((config) =>
    config.templates.flatMap((entry) => sources.flatMap((source) => intended(home, config, entry, source))),
  );
  return new Map(objects.map((object) => [statusKey(object), object]));
}

export function sourceManifest(home: string, { kind, name, tier, note }: Source): Manifest {
  return withMetadata((kind === 'Group' ? group : namespace)(name, { home, tier }), { annotations: { note } });
}

export function configManifest(home: string, config: Config): Manifest {
  const tier = { key: 'tier', operator: config.flaw === 'selector' ? 'Among' : 'In', values: config.tiers };
  const texts = config.templates.map((entry, index) =>
    textOf(home, config, entry, index === 0 ? config.flaw : undefined),
  );
  return (config.kind === 'Group' ? groupConfig : namespaceConfig)(config.name, undefined, texts, {
    labelSelector: { matchLabels: { home }, matchExpressions: [tier] },
  });
}

function objectsOf(home: string, config: Config, entry: Template, source: Pick<Source, 'name' | 'note'>): Manifest[] {
  const within = config.kind === 'Group' ? home : source.name;
  return SHAPES[entry.shape]({
    ...entry,
    home,
    config,
    within,
    own: ownPrefix(config, source.name),
    note: source.note,
  });
}

function textOf(home: string, config: Config, entry: Template, flaw: Config['flaw']): string {
  const documents = objectsOf(home, config, entry, { name: '{{ .Name }}', note: '{{ .Annotations.note }}' })
    .map((object) => template(spoil(object, flaw)).objectTemplate)
    .join('---\n');
  const text = entry.shape === 'goldOnly' ? `{{ if eq .Labels.tier "gold" }}\n${documents}{{ end }}\n` : documents;
  if (flaw === 'syntax') return `${text}{{ end }}`;
  return flaw === 'evaluation' ? `${text}{{ .metadata.name }}` : text;
}

function spoil(object: Manifest, flaw: Config['flaw']): Manifest {
  if (flaw === 'kind') return { ...object, kind: `${object.kind}e` };
  if (flaw === 'name') return withMetadata(object, { name: '{{ .Labels.absent }}-data' });
  return flaw === 'field' ? { ...object, unknownField: true } : object;
}
