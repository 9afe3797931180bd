import { isConfigKind } from '../../api/kinds.ts';
import { groupKind, identityOf, type KubeObject } from '../../api/object.ts';
import { MAX_OUTPUT_DEPTH } from '../../controller/decide/depth.ts';
import { type ConfigFile, configsIn } from '../../manifests/configs.ts';
import type { Manifest } from '../../manifests/manifests.ts';
import { Report } from '../../manifests/report.ts';
import { Schemas } from '../../manifests/schema/schemas.ts';
import { describeObject } from './admit.ts';
import { Catalog } from './catalog.ts';
import { Inventory } from './inventory.ts';
import type { OutputObject } from './outputs.ts';
import { type Offline, renderConfigs } from './renderer.ts';

export type RenderSetup = Pick<Offline, 'engines' | 'scope' | 'now' | 'report' | 'selectionReport'>;

interface Round {
  readonly objects: KubeObject[];
  /** Those of its outputs that the next round would read. */
  readonly feed: readonly OutputObject[];
  readonly reports: readonly HeldReport[];
}

/** A value may pass through more lookups than new objects may. */
const MAX_ROUNDS = 20;

/** Keeps a round's messages back, since what is missing in one round may be there in the next. */
class HeldReport extends Report {
  readonly #target: Report;
  readonly #held: ['error' | 'warn' | 'rejected', string][] = [];

  constructor(target: Report) {
    super({ write() {} });
    this.#target = target;
  }

  override hide(secrets: readonly string[]): void {
    this.#target.hide(secrets);
  }

  override error(message: string): void {
    this.#held.push(['error', message]);
  }

  override warn(message: string): void {
    this.#held.push(['warn', message]);
  }

  override rejected(message: string): void {
    this.#held.push(['rejected', message]);
  }

  release(): void {
    for (const [level, message] of this.#held) this.#target[level](message);
  }
}

/** Renders again with the output among the input until nothing changes, so that one config can build on another. */
export async function renderChains(
  configs: readonly ConfigFile[],
  manifests: readonly Manifest[],
  setup: RenderSetup,
): Promise<KubeObject[]> {
  let round = await renderRound(configs, manifests, [], setup);
  let fed: readonly OutputObject[] = [];
  let restless: OutputObject | undefined;
  for (let number = 1; !restless && changeIn(fed, round.feed); number++) {
    const next = await renderRound(configs, manifests, round.feed, setup);
    const known = new Set(round.feed.map(identityIn));
    if (number >= MAX_OUTPUT_DEPTH) restless = next.feed.find((output) => !known.has(identityIn(output)));
    if (number >= MAX_ROUNDS) restless ??= changeIn(round.feed, next.feed);
    if (!restless) [fed, round] = [round.feed, next];
  }
  for (const report of round.reports) report.release();
  if (restless)
    setup.report.error(
      `${restless.subject}: SelfSelecting: ${describeObject(restless.object)}: the output keeps becoming the next ` +
        'input. Narrow the selector or the lookup, or change the labels that it renders',
    );
  return round.objects;
}

async function renderRound(
  configs: readonly ConfigFile[],
  manifests: readonly Manifest[],
  fed: readonly OutputObject[],
  setup: RenderSetup,
): Promise<Round> {
  const objects = [...manifests, ...fed].map(({ object }) => object);
  const catalog = new Catalog(objects);
  const inventory = new Inventory(manifests, catalog, fed);
  const report = new HeldReport(setup.report);
  const selectionReport = setup.selectionReport ? new HeldReport(setup.selectionReport) : report;
  const offline = { ...setup, catalog, inventory, report, selectionReport, schemas: new Schemas(objects) };
  const claims = await renderConfigs([...configs, ...renderedConfigs(configs, fed, inventory, report)], offline);
  const isRead = ({ object }: OutputObject): boolean =>
    inventory.kindsRead.has(groupKind(object)) ||
    isConfigKind(object.kind) ||
    object.kind === 'CustomResourceDefinition';
  const feed = claims.outputs().filter(isRead);
  return { objects: claims.settle(report), feed, reports: [...new Set([report, selectionReport])] };
}

function renderedConfigs(
  given: readonly ConfigFile[],
  fed: readonly OutputObject[],
  inventory: Inventory,
  report: Report,
): ConfigFile[] {
  const inFiles = new Set(given.map(({ config }) => identityOf(config, undefined, config.metadata.name)));
  const outputs = fed.filter((output) => isConfigKind(output.object.kind) && !inFiles.has(identityIn(output)));
  const manifests = [...new Map(outputs.map((output) => [identityIn(output), output])).values()].flatMap((output) => {
    const object = inventory.get(identityIn(output));
    return object ? [{ object, where: (): string => output.subject }] : [];
  });
  return configsIn(manifests, report);
}

/** An output that only one of the two has. */
function changeIn(before: readonly OutputObject[], after: readonly OutputObject[]): OutputObject | undefined {
  const textOf = ({ subject, object }: OutputObject): string => subject + JSON.stringify(object);
  const unmatched = new Map(before.map((output) => [textOf(output), output]));
  const had = new Set(unmatched.keys());
  for (const output of after) {
    const text = textOf(output);
    if (!had.has(text)) return output;
    unmatched.delete(text);
  }
  return [...unmatched.values()][0];
}

function identityIn({ object }: OutputObject): string {
  return identityOf(object, object.metadata.namespace, object.metadata.name);
}
