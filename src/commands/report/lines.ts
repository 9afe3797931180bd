import type { Config } from '../../api/spec.ts';
import type { Model } from '../../controller/model/model.ts';
import { unwantedParts } from '../../controller/model/recorded.ts';
import { type ConfigState, type Entry, nameOfConfig, type Pair } from '../../controller/model/rows.ts';
import { summarise } from '../../controller/report/summary.ts';
import { describeRenderError } from '../../controller/report/verdict.ts';
import { parseSourceKey } from '../../select/source.ts';
import {
  type CheckVerdict,
  findingOf,
  findingOfUnwanted,
  findingsOfUnplaced,
  isInOrder,
  type ObjectFinding,
  unchecked,
  verdictOn,
} from '../common/findings.ts';
import { Reported } from '../common/reported.ts';
import { errorsAsSeenByCaller, lackToKnowRevision } from '../dry-run/rights.ts';

export interface Line extends ObjectFinding {
  /** `<kind>/<name>`. */
  readonly config: string;
  /** Absent on the lines of the config itself and of its admission policies. */
  readonly source?: string | undefined;
  readonly role: 'config' | 'source' | 'object';
}

/** The lines of a config itself, or those of one of its sources. The first is about that config or source. */
export type Section = readonly Line[];

const NOT_SELECTED: CheckVerdict = { state: 'NotSelected', result: 'skip', message: 'it has objects left from before' };
const AWAITS_WAVE: CheckVerdict = { state: 'AwaitsWave', result: 'warn', message: 'it has an earlier revision' };
const IN_ORDER: CheckVerdict = { state: 'InSync', result: 'pass' };

/** A section at a time, so that the report is never held whole. `stored` is the config as the cluster has it. */
export function* sectionsOf(model: Model, stored: Config, policies: readonly ObjectFinding[]): Generator<Section> {
  const key = nameOfConfig(stored);
  const config = model.configs.get(key);
  if (!config) return;
  const { apiVersion, kind, metadata } = stored;
  yield [
    { config: key, role: 'config', apiVersion, kind, name: metadata.name, ...verdictOnConfig(model, config, stored) },
    ...policies.map((policy): Line => ({ config: key, role: 'object', ...policy })),
  ];

  const reported = new Reported(stored);
  const leftovers = leftoversOf(config);
  const { resource } = config.sources.collections[0];
  for (const source of [...new Set([...config.pairs.keys(), ...leftovers.keys()])].sort()) {
    const pair = config.pairs.get(source);
    const objects = [
      ...(pair?.claims.map((claim) => findingOf(model, claim, reported)) ?? []),
      ...(pair ? findingsOfUnplaced(pair) : []),
      ...(leftovers.get(source) ?? []).flatMap((entry) => findingOfUnwanted(entry, config, source) ?? []),
    ];
    const named = { apiVersion: resource.apiVersion, kind: resource.kind, ...parseSourceKey(source) };
    yield [
      {
        config: key,
        source,
        role: 'source',
        ...named,
        ...(pair ? verdictOnSource(pair, objects) : verdictOnFormer(config, source)),
      },
      ...objects.map((object): Line => Object.assign({ config: key, source, role: 'object' } as const, object)),
    ];
  }
}

function verdictOnConfig(model: Model, config: ConfigState, { spec, metadata }: Config): CheckVerdict {
  const { problems, renderErrors, sources, rollout } = summarise(model, config);
  const [problem] = problems;
  const unparsed = renderErrors.find(({ source }) => source === undefined);
  if (problem) return verdictOn(problem, config);
  if (unparsed) return { state: 'RenderFailed', result: 'fail', message: describeRenderError(unparsed) };
  if (metadata.deletionTimestamp) return { state: 'DeletionPending', result: 'warn', message: 'it is being deleted' };
  if (spec?.suspend) return { state: 'Suspended', result: 'warn', message: 'nothing that differs is put right' };
  const lack = lackToKnowRevision(config);
  if (lack) return unchecked(lack);
  if (config.revisions) return { state: 'RollingOut', result: 'warn', message: rollout?.message };
  return { state: 'Active', result: 'pass', message: `it selects ${sources} ${sources === 1 ? 'source' : 'sources'}` };
}

function verdictOnSource(pair: Pair, objects: readonly ObjectFinding[]): CheckVerdict {
  const errors = errorsAsSeenByCaller(pair);
  const error = errors.find((each) => !each.rejected) ?? errors[0];
  if (error?.rejected) return { state: 'Rejected', result: 'fail', message: error.message };
  if (error) {
    const { source: _, ...placed } = error;
    const message = describeRenderError(placed);
    return error.unchecked || pair.trouble?.transient
      ? unchecked(message)
      : { state: 'RenderFailed', result: 'fail', message };
  }
  const wanting = objects.filter((object) => !isInOrder(object));
  const counted = `${wanting.length} of ${objects.length} objects`;
  if (wanting.length === 0) return pair.plan === pair.config.plan ? IN_ORDER : AWAITS_WAVE;
  if (wanting.every(({ result }) => result === 'error')) return unchecked(`${counted} could not be checked`);
  const result = wanting.some((object) => object.result === 'fail') ? 'fail' : 'warn';
  return { state: 'OutOfSync', result, message: `${counted} not in order` };
}

function verdictOnFormer(config: ConfigState, source: string): CheckVerdict {
  const lack = lackToKnowRevision(config, source);
  return lack ? unchecked(lack) : NOT_SELECTED;
}

/** What the config no longer renders, by the source that it was rendered for. */
function leftoversOf({ unwanted }: ConfigState): Map<string, Entry[]> {
  const bySource = new Map<string, Entry[]>();
  for (const entry of unwanted) {
    const source = unwantedParts(entry)[0]?.source ?? '';
    const entries = bySource.get(source) ?? [];
    bySource.set(source, entries);
    entries.push(entry);
  }
  return bySource;
}
