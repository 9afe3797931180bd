import { InputError } from '../../api/errors.ts';
import { formatTime, MAX_PAUSE_MS, MAX_REASON, type Pause } from '../../api/interventions.ts';
import { isConfigKind } from '../../api/kinds.ts';
import { groupKind, identityOf } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { describeRef, type ObjectRef } from '../../kube/resource.ts';
import { parseSourceKey, sourceKey } from '../../select/source.ts';
import { annotate } from '../common/annotate.ts';
import { type Cluster, withCluster } from '../common/cluster.ts';
import { milliseconds } from '../common/duration.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { listManaged } from '../common/listing.ts';
import { sourcesOf } from '../common/marks.ts';
import { print, printError } from '../common/print.ts';
import { resolveConfig, resolveTarget } from '../common/targets.ts';
import { printable } from '../common/terminal.ts';
import { storedConfigs } from '../dry-run/controller.ts';
import { hasPauseOn, unconfirmed, withoutPause, withPause, writesTo } from './pauses.ts';
import { otherSourcesIn, pausedSourceOf, type SourceOf } from './sources.ts';

export interface ResumeOptions extends ClusterFlags {
  readonly target: string;
  readonly config?: string | undefined;
}

export interface PauseOptions extends ResumeOptions {
  readonly for: string;
  readonly reason?: string | undefined;
}

/** Gives the exit code: 1 when the pause is stored, but the operator has not been seen to heed it. */
export function pauseCommand(options: PauseOptions): Promise<number> {
  const { reason } = options;
  const durationMs = milliseconds('--for', options.for, '30m, 1h or 2d');
  if (durationMs < 1000 || durationMs > MAX_PAUSE_MS)
    throw new InputError(`a pause lasts between a second and 7 days, not ${options.for}`);
  if (reason && reason.length > MAX_REASON) throw new InputError(`--reason may have ${MAX_REASON} characters at most`);

  return withCluster(options, { command: 'pause', writes: true }, async (cluster) => {
    const ref = await resolveTarget(cluster, options.target);
    const possible = await candidates(cluster, options);
    const configs = await concerned(cluster, ref, possible);
    if (configs.length === 0) throw new InputError(whyNothingToPause(ref, options.config));
    const from = cluster.client.clock.now();
    const pause: Pause = { target: targetOf(ref), from, until: from + durationMs, reason: reason || undefined };
    for (const config of configs) {
      await annotate(cluster.client, config, withPause(config, pause));
      await print([`${nameOfConfig(config)}: ${describeRef(ref)} is paused until ${formatTime(pause.until)}\n`]);
    }

    if (groupKind(ref.resource) === 'Namespace')
      for (const source of await otherSourcesIn(cluster, ref.name, possible)) printError(noteOn(source));

    const silent = await unconfirmed(cluster, configs, pause);
    if (silent.length === 0) return 0;
    printError(
      `warning: the status of ${silent.map(nameOfConfig).join(', ')} does not show the pause yet. ` +
        'The operator may be down or too old, the CRDs may be too old, or your clock may be wrong\n',
    );
    return 1;
  });
}

function whyNothingToPause(ref: ObjectRef, config: string | undefined): string {
  if (isConfigKind(ref.resource.kind)) return 'to stop a whole config, set its spec.suspend to true';
  return config
    ? `${config} neither manages ${describeRef(ref)}, nor selects from its kind`
    : `no config manages ${describeRef(ref)}, or selects from its kind`;
}

export function resumeCommand(options: ResumeOptions): Promise<void> {
  return withCluster(options, { command: 'resume', writes: true }, async (cluster) => {
    const ref = await resolveTarget(cluster, options.target);
    const target = targetOf(ref);
    const now = cluster.client.clock.now();
    const possible = await candidates(cluster, options);
    const configs = possible.filter((config) => hasPauseOn(config, target, now));
    if (configs.length === 0) {
      const source = await pausedSourceOf(cluster, ref, possible);
      const hint = source ? ` itself; its source is, so run nco resume ${spelt(source)}` : '';
      throw new InputError(`${describeRef(ref)} is not paused${options.config ? ` in ${options.config}` : ''}${hint}`);
    }
    for (const config of configs) {
      await annotate(cluster.client, config, withoutPause(config, target, now));
      await print([`${nameOfConfig(config)}: ${describeRef(ref)} is no longer paused\n`]);
    }
  });
}

function noteOn(source: SourceOf): string {
  return `note: ${source.config} goes on writing what it renders there; to stop that, pause ${spelt(source)}\n`;
}

/** The source as a command line names it, such as `secret/token -n shop`. */
function spelt({ type, source }: SourceOf): string {
  const { namespace, name } = parseSourceKey(source);
  return printable(`${type.toLowerCase()}/${name}${namespace ? ` -n ${namespace}` : ''}`);
}

function targetOf({ resource, namespace, name }: ObjectRef): string {
  return identityOf(resource, namespace, name);
}

async function candidates(cluster: Cluster, { config }: ResumeOptions): Promise<Config[]> {
  return config === undefined ? ((await storedConfigs(cluster.client)) ?? []) : [await resolveConfig(cluster, config)];
}

/** The configs that could write to the target, or for it. */
async function concerned(cluster: Cluster, ref: ObjectRef, configs: readonly Config[]): Promise<Config[]> {
  // A config that selects from the target's kind counts even if it does not select the target now, since its labels may
  // change during the pause.
  const selecting = configs.filter((config) => sourcesOf(config) === groupKind(ref.resource));
  const pausing = configs.filter((config) => hasPauseOn(config, targetOf(ref), cluster.client.clock.now()));
  const object = await cluster.client.get(ref);
  if (!object && pausing.length === 0 && !(await hasLeftObjects(cluster, ref, selecting)))
    throw new InputError(`there is no ${describeRef(ref)}`);
  return configs.filter(
    (each) => (object && writesTo(each, object)) || selecting.includes(each) || pausing.includes(each),
  );
}

/** A source that is gone can be paused for the sake of its objects. A misspelt one has none. */
async function hasLeftObjects(cluster: Cluster, ref: ObjectRef, configs: readonly Config[]): Promise<boolean> {
  const keys = configs.map(nameOfConfig);
  const onGap = (gap: string): unknown => printError(`warning: ${gap}\n`);
  const query = { configs, only: undefined, namespace: undefined, orphans: false };
  for await (const rows of listManaged(query, { ...cluster, onGap }))
    if (rows.some(({ config, source }) => keys.includes(config) && source === sourceKey(ref))) return true;
  return false;
}
