import { hash } from 'node:crypto';
import { encodePause, formatTime, PAUSE_PREFIX, type Pause, readInterventions } from '../../api/interventions.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import type { Client } from '../../kube/client.ts';
import { sleep } from '../../kube/clock.ts';
import { configResource } from '../../kube/resource.ts';
import { marksOf } from '../common/marks.ts';

type Changes = Record<string, string | null>;

const PATIENCE_MS = 10_000;
const POLL_MS = 200;

/** Whether the object's markers say that the config manages it or patches it. */
export function writesTo(config: Config, object: KubeObject): boolean {
  const marks = marksOf(config, object);
  return marks.some((mark) => [mark.config, ...(mark.shared ?? [])].includes(nameOfConfig(config)));
}

export function hasPauseOn(config: Config, target: string, now: number): boolean {
  const { pauses } = readInterventions(config.metadata.annotations);
  return [...pauses.values()].some((pause) => pause.target === target && pause.until > now);
}

/** Removes the target's pauses. The operator never writes annotations, so those that are over go here too. */
export function withoutPause(config: Config, target: string, now: number): Changes {
  const pauses = [...readInterventions(config.metadata.annotations).pauses];
  return Object.fromEntries(
    pauses.filter(([, pause]) => pause.target === target || pause.until <= now).map(([key]) => [key, null]),
  );
}

export function withPause(config: Config, pause: Pause): Changes {
  const key = `${PAUSE_PREFIX}-${hash('sha256', pause.target).slice(0, 16)}`;
  return { ...withoutPause(config, pause.target, pause.from), [key]: encodePause(pause) };
}

/** Waits a little for the status of each config to show the pause. Gives those whose status does not. */
export async function unconfirmed(
  { client, signal }: { readonly client: Client; readonly signal: AbortSignal },
  configs: readonly Config[],
  { target, until }: Pause,
): Promise<Config[]> {
  const { clock } = client;
  const deadline = clock.elapsed() + PATIENCE_MS;
  const silent: Config[] = [];
  for (const config of configs) {
    const ref = { resource: configResource(config.kind), name: config.metadata.name };
    const isShown = async (): Promise<boolean> => {
      const { pauses = [] } = ((await client.get(ref)) as Config | undefined)?.status ?? {};
      return pauses.some((shown) => shown.target === target && shown.until === formatTime(until));
    };
    while (!(await isShown())) {
      if (clock.elapsed() > deadline) {
        silent.push(config);
        break;
      }
      await sleep(clock, POLL_MS, signal);
    }
  }
  return silent;
}
