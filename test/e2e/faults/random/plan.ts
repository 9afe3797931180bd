import { createHash } from 'node:crypto';
import { type Manifest, namespace } from '../../../support/manifests.ts';
import { statusKey } from '../../../support/waits.ts';
import { TAMPERINGS, type Tampering } from './tenant.ts';
import {
  type Config,
  configManifest,
  FLAWS,
  type Shape,
  type Source,
  type SourceKind,
  sourceManifest,
  type Template,
  TIERS,
  type World,
  wanted,
} from './world.ts';

/** How many times the operator is killed. */
export const KILLS = 6;

const CHEAP_SHAPES: Shape[] = ['settings', 'policy', 'binding', 'renamed', 'goldOnly', 'perConfig', 'shared', 'shared'];

export interface Step {
  readonly action: 'apply' | 'delete' | Tampering;
  readonly object: Manifest;
  readonly text: string;
  readonly pauseMs: number;
  readonly after: World;
}

/** One life of the operator: what happens just before it starts, and while it runs. */
export interface Life {
  readonly down: readonly Step[];
  readonly up: readonly Step[];
}

/** Everything that a seed does, fixed in advance. The last life mends each flaw. */
export function planOf(seed: number): Life[] {
  const planner = new Planner(seed);
  const lives = [planner.setUp()];
  while (lives.length < KILLS) lives.push({ down: planner.steps(), up: planner.steps() });
  return [...lives, { down: planner.steps(), up: planner.mend() }];
}

export function describePlan(plan: readonly Life[]): string {
  const lines = (steps: readonly Step[]): string[] => steps.map(({ text }) => `    ${text}`);
  const lives = plan.map(({ down, up }, index) => [...lines(down), `  start ${index}`, ...lines(up)].join('\n'));
  return lives.join('\n  kill -9\n');
}

class Planner {
  #draws = 0;
  #configsMade = 0;
  #world: World;
  /** A namespace takes seconds to go, so a deleted one is not made again. */
  #possibleSources: Source[];
  readonly #everWanted = new Map<string, Manifest>();

  constructor(readonly seed: number) {
    const home = `s${seed}`;
    this.#world = { home, sources: [], configs: [] };
    this.#possibleSources = ['n0', 'n1', 'g0', 'g1'].map((id) => ({
      kind: id.startsWith('n') ? 'Namespace' : 'Group',
      name: `${home}-${id}`,
      tier: this.#pick(TIERS),
      note: 'first',
    }));
  }

  setUp(): Life {
    const home = this.#step('apply', namespace(this.#world.home), '');
    const sources = this.#possibleSources.map((source) => this.#putSource(source));
    return { down: [home, ...sources, this.#addConfig('Namespace')], up: [this.#addConfig('Group')] };
  }

  steps(): Step[] {
    return Array.from({ length: 1 + this.#below(3) }, () => {
      const roll = this.#below(10);
      if (roll < 3 && this.#everWanted.size > 0) return this.#tamper();
      return roll < 6 ? this.#changeSource() : this.#changeConfig();
    });
  }

  mend(): Step[] {
    return this.#world.configs.filter(({ flaw }) => flaw).map((one) => this.#putConfig({ ...one, flaw: undefined }));
  }

  #tamper(): Step {
    const current = wanted(this.#world);
    const objects = [...(current.size > 0 && this.#below(5) > 0 ? current : this.#everWanted).values()];
    const target = this.#pick(objects.filter(({ kind }) => kind !== 'Namespace'));
    return this.#step(this.#pick(TAMPERINGS), target, '');
  }

  #changeSource(): Step {
    const chosen = this.#pick(this.#possibleSources);
    const source = this.#world.sources.find(({ name }) => name === chosen.name);
    if (!source) return this.#putSource(chosen);
    if (this.#below(source.kind === 'Group' ? 4 : 20) > 0) {
      return this.#putSource({ ...source, tier: this.#pick(TIERS), note: `note${this.#below(3)}` });
    }
    if (source.kind === 'Namespace') this.#possibleSources = this.#possibleSources.filter((one) => one !== chosen);
    this.#world = { ...this.#world, sources: this.#world.sources.filter((one) => one !== source) };
    return this.#step('delete', sourceManifest(this.#world.home, source), '');
  }

  #changeConfig(): Step {
    const roll = this.#below(12);
    if (roll === 0 || this.#world.configs.length === 0) return this.#addConfig(this.#pick(['Namespace', 'Group']));
    const config = this.#pick(this.#world.configs);
    if (roll === 1) {
      this.#world = { ...this.#world, configs: this.#world.configs.filter((one) => one !== config) };
      return this.#step('delete', configManifest(this.#world.home, config), '');
    }
    if (roll < 4) return this.#putConfig({ ...config, tiers: this.#tiers() });
    if (roll < 7) return this.#putConfig({ ...config, flaw: config.flaw ? undefined : this.#pick(FLAWS) });
    if (roll < 9) return this.#putConfig({ ...config, templates: this.#templates() });
    const templates = config.templates.map(({ shape }) => ({ shape, variant: this.#below(3) }));
    return this.#putConfig({ ...config, templates: roll === 9 ? templates.reverse() : templates });
  }

  #addConfig(kind: SourceKind): Step {
    const name = `${this.#world.home}-c${this.#configsMade++}`;
    return this.#putConfig({ kind, name, tiers: this.#tiers(), templates: this.#templates() });
  }

  #tiers(): string[] {
    return [...new Set([this.#pick(TIERS), this.#pick(TIERS), this.#pick(TIERS)])];
  }

  #templates(): Template[] {
    const shapes = Array.from({ length: 4 }, () => (this.#below(40) === 0 ? 'space' : this.#pick(CHEAP_SHAPES)));
    return [...new Set(shapes)].map((shape) => ({ shape, variant: this.#below(3) }));
  }

  #putConfig(config: Config): Step {
    const others = this.#world.configs.filter(({ name }) => name !== config.name);
    this.#world = { ...this.#world, configs: [...others, config] };
    const templates = config.templates.map(({ shape, variant }) => `${shape}:${variant}`);
    const detail = `tiers=${config.tiers} templates=${templates} flaw=${config.flaw ?? 'none'}`;
    return this.#step('apply', configManifest(this.#world.home, config), detail);
  }

  #putSource(source: Source): Step {
    const others = this.#world.sources.filter(({ name }) => name !== source.name);
    this.#world = { ...this.#world, sources: [...others, source] };
    return this.#step('apply', sourceManifest(this.#world.home, source), `tier=${source.tier} note=${source.note}`);
  }

  #step(action: Step['action'], object: Manifest, detail: string): Step {
    for (const [key, manifest] of wanted(this.#world)) this.#everWanted.set(key, manifest);
    const text = `${action} ${statusKey(object).split('/').slice(-3).join('/')} ${detail}`;
    return { action, object, text, pauseMs: this.#pick([0, 0, 20, 300]), after: this.#world };
  }

  #pick<const T>(choices: readonly T[]): T {
    return choices[this.#below(choices.length)] as T;
  }

  #below(limit: number): number {
    return (
      createHash('sha256')
        .update(`${this.seed}/${this.#draws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }
}
