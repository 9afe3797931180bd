import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditedRequest } from '../../../support/audit.ts';
import type { Client } from '../../../support/client.ts';
import type { Manifest } from '../../../support/manifests.ts';
import { stayedWanted } from './deletions.ts';
import { differences, homeOf } from './outcome.ts';
import { describePlan, type Life, planOf } from './plan.ts';
import { Tenant } from './tenant.ts';
import { configManifest, sourceManifest, type World } from './world.ts';

/** One seed's plan as it is played on a cluster. */
export class Run {
  readonly #plan: Life[];
  readonly #tenant: Tenant;
  readonly #wrongDeletions: string[] = [];
  /** For each life of the operator, the states that it could have seen. */
  readonly #states: World[][];
  #final: World;

  constructor(
    readonly seed: number,
    readonly client: Client,
  ) {
    this.#plan = planOf(seed);
    this.#tenant = new Tenant(client);
    this.#states = this.#plan.map(({ down, up }) => [...down.slice(-1), ...up].map(({ after }) => after));
    this.#final = this.#states.flat().at(-1) as World;
  }

  /** The configs and sources at the end. */
  get inputs(): Manifest[] {
    const { home, configs, sources } = this.#final;
    return [...configs.map((one) => configManifest(home, one)), ...sources.map((one) => sourceManifest(home, one))];
  }

  async play(life: number, part: keyof Life): Promise<void> {
    for (const { action, object, pauseMs } of this.#plan[life]?.[part] ?? []) {
      if (part === 'up') await sleep(pauseMs);
      if (action === 'apply' || action === 'delete') await this.client[action](object);
      else await this.#tenant.tamper(action, object);
    }
  }

  async deleteConfigs(): Promise<void> {
    const { home, configs } = this.#final;
    this.#final = { ...this.#final, configs: [] };
    await Promise.all(configs.map((config) => this.client.delete(configManifest(home, config))));
  }

  judgeDeletions(life: number, deletions: AuditedRequest[]): void {
    for (const deletion of deletions) {
      if (homeOf(deletion.namespace, deletion.name) !== this.#final.home) continue;
      if (stayedWanted(deletion, this.#states[life] ?? [])) {
        this.#wrongDeletions.push(`${deletion.uri} stayed wanted, but was deleted after start ${life}`);
      }
    }
  }

  differences(rendered: Manifest[], live: Manifest[]): string[] {
    return differences(this.#final, this.#tenant, rendered, live);
  }

  /** Empty when all is well. */
  report(rendered: Manifest[], live: Manifest[]): string {
    const problems = [...this.#wrongDeletions, ...this.differences(rendered, live)];
    if (problems.length === 0) return '';
    return `NCO_SEEDS=${this.seed}\n${problems.join('\n')}\nSteps:\n${describePlan(this.#plan)}\n\n`;
  }
}
