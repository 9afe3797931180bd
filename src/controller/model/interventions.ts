import {
  CLOCK_SKEW_MS,
  type Interventions,
  interventionsIn,
  isInForce,
  type Malformed,
  type Pause,
  readInterventions,
} from '../../api/interventions.ts';
import { type StringMap, sameJson } from '../../api/object.ts';
import type { Model, ModelView } from './model.ts';
import type { ConfigState, Entry } from './rows.ts';

/** Some config's pauses or approvals have changed, or a pause has begun or ended. */
export const INTERVENTIONS_TOPIC = 'interventions';

interface Row extends Interventions {
  readonly annotations: StringMap;
  /** By target. Of two on one target, the one that ends later. */
  readonly inForce: ReadonlyMap<string, Pause>;
}

const NO_PAUSES: ReadonlyMap<string, Pause> = new Map();

/** What a pause calls a source, given its group and kind, and its key. */
export function sourceTarget(type: string, source: string): string {
  return `${type}/${source.includes('/') ? '' : '/'}${source}`;
}

/** The source of the config that a pause on this target means, if it is of the right kind. */
export function sourceNamed({ sources }: ConfigState, target: string): string | undefined {
  const prefix = `${sources.type}/`;
  return target.startsWith(prefix) ? target.slice(prefix.length).replace(/^\//, '') : undefined;
}

/** The entries of the object that a pause on this target means. */
export function entriesNamed({ kinds }: ModelView, target: string): Entry[] {
  const slash = target.indexOf('/');
  return kinds.entriesOf(target.slice(0, slash), target.slice(slash + 1));
}

/** The table of pauses and approvals. They are annotations, so no generation tells of a change. */
export class InterventionTable {
  readonly #model: Model;
  /** Only the configs that have such an annotation. */
  readonly #rows = new Map<ConfigState, Row>();
  #hasPauses = false;

  constructor(model: Model) {
    this.#model = model;
  }

  /** False nearly always, which spares each decision the search. */
  get hasPauses(): boolean {
    return this.#hasPauses;
  }

  /** Those in force, by target. */
  pausesOf(config: ConfigState): ReadonlyMap<string, Pause> {
    return this.#rows.get(config)?.inForce ?? NO_PAUSES;
  }

  approvedBy(config: ConfigState): ReadonlySet<string> | undefined {
    return this.#rows.get(config)?.approved;
  }

  malformedOn(config: ConfigState): readonly Malformed[] {
    return this.#rows.get(config)?.malformed ?? [];
  }

  /** When a pause next begins or ends, by `Clock.now`. Infinite if none will. */
  get nextChange(): number {
    const now = this.#model.clock.now();
    const times = [...this.#rows.values()].flatMap(({ pauses, inForce }) => [
      ...[...inForce.values()].map(({ until }) => until),
      ...[...pauses.values()]
        .filter(({ target, until }) => until > now && until > (inForce.get(target)?.until ?? 0))
        .map(({ from }) => from - CLOCK_SKEW_MS),
    ]);
    return Math.min(...times);
  }

  /** Reads the config's pauses and approvals again, after the config has changed. */
  read(config: ConfigState): void {
    const annotations = interventionsIn(config.object.metadata.annotations);
    if (sameJson(annotations, this.#rows.get(config)?.annotations ?? {})) return;
    const read = readInterventions(annotations);
    this.#put(config, { ...read, annotations, inForce: this.#inForce(read) });
  }

  /** Begins and ends the pauses whose time has come. */
  timePassed(): void {
    for (const [config, row] of this.#rows) {
      const inForce = this.#inForce(row);
      const isSame = inForce.size === row.inForce.size && [...inForce].every(([at, p]) => row.inForce.get(at) === p);
      if (!isSame) this.#put(config, { ...row, inForce });
    }
  }

  forget(config: ConfigState): void {
    if (this.#rows.has(config)) this.#put(config, undefined);
  }

  #inForce({ pauses }: Interventions): Map<string, Pause> {
    const now = this.#model.clock.now();
    const current = [...pauses.values()].filter((pause) => isInForce(pause, now));
    return new Map(current.sort((a, b) => a.until - b.until).map((pause) => [pause.target, pause]));
  }

  #put(config: ConfigState, row: Row | undefined): void {
    const model = this.#model;
    const before = this.pausesOf(config);
    if (row) this.#rows.set(config, row);
    else this.#rows.delete(config);
    this.#hasPauses = [...this.#rows.values()].some(({ inForce }) => inForce.size > 0);

    const targets = new Set([...before.keys(), ...this.pausesOf(config).keys()]);
    for (const entry of [...targets].flatMap((target) => this.#entriesFor(config, target))) {
      // An edit made during the pause was not ours to undo until now, so the time to its repair starts here.
      if (entry.activity.driftAt !== undefined) model.activities.drifted(entry);
      model.entryChanged(entry, 'fresh');
    }
    for (const entry of config.unwanted) model.entryChanged(entry, 'bulk');
    if (row) model.events.emit('config', config);
    model.announce(INTERVENTIONS_TOPIC);
  }

  #entriesFor(config: ConfigState, target: string): Entry[] {
    const claims = config.pairs.get(sourceNamed(config, target) ?? '')?.claims ?? [];
    return [...entriesNamed(this.#model, target), ...claims.map(({ entry }) => entry)];
  }
}
