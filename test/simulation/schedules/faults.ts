import { type Call, type Treatment, userOf } from '../runtime/call.ts';
import type { Exchange } from '../runtime/exchange.ts';
import type { Host } from '../runtime/host.ts';
import type { Simulation } from '../simulation.ts';
import { exported, logIn, put } from '../world/actions.ts';
import { rewriteAsFormat1 } from '../world/format-1.ts';
import { CRDS, crdKeyOf } from '../world/installation.ts';
import { keyOfObject } from '../world/objects.ts';
import { isRemembered, onceWord } from '../world/store.ts';

/** Strikes as a request is sent, and says what becomes of it; or strikes between requests. */
export type Fault = (simulation: Simulation, call?: Call) => Treatment | undefined;

const SLOW_MS = 8000;
const OUTAGE_MS = 20_000;
/** Long enough for a standby to take the Lease. */
const ABSENCE_MS = 22_000;

export const RESOURCES = {
  sources: /^(groups|users|identities|namespaces|serviceaccounts)$/,
  configs: /configs$/,
  objects: /^(configmaps|secrets|serviceaccounts|persistentvolumeclaims|rolebindings|namespaces)$/,
};

function treat(label: string, treatment: Treatment): Fault {
  return (simulation) => {
    simulation.fault(label, Math.max(treatment.requestDelayMs ?? 0, treatment.answerDelayMs ?? 0));
    return treatment;
  };
}

/** Every call that matches is treated alike, for a while. */
export function spell(label: string, matches: (call: Call) => boolean, treatment: Treatment, ms: number): Fault {
  return (simulation) => {
    simulation.fault(label, ms);
    simulation.network.intercept((call) => (matches(call) ? treatment : undefined), ms);
    return undefined;
  };
}

/** The accounts of configs have no rights, for a while. */
export function denyAccounts(ms: number): Fault {
  const isImpersonated = ({ request }: Call): boolean => userOf(request) !== '';
  return spell("403 for each config's account", isImpersonated, { refuse: 403 }, ms);
}

const outage: Fault = (simulation, call) => {
  const isAlike = ({ verb, resource }: Call): boolean => verb === call?.verb && resource === call.resource;
  spell(`503 for each ${call?.verb} of ${call?.resource}`, isAlike, { refuse: 503 }, OUTAGE_MS)(simulation);
  return { refuse: 503 };
};

export const REQUEST_FAULTS = {
  throttled: treat('429', { refuse: 429 }),
  error: treat('500', { refuse: 500 }),
  outage,
  'answer-lost': treat('the connection breaks before the answer', { lose: 'reset' }),
  'answer-504': treat('504, though the request takes effect', { lose: 'timeout' }),
  'answer-never': treat('no answer comes, though the request takes effect', { lose: 'silence' }),
  'slow-request': treat('the request is slow', { requestDelayMs: SLOW_MS }),
  'slow-answer': treat('the answer is slow', { answerDelayMs: SLOW_MS }),
} satisfies Record<string, Fault>;

export const WATCH_TROUBLES = {
  late: (watch: Exchange): void => watch.delay(SLOW_MS),
  silent: (watch: Exchange): void => watch.mute(),
  expired: (watch: Exchange): void => watch.drop(),
};

export function troubleWatches(trouble: keyof typeof WATCH_TROUBLES, resources: RegExp): Fault {
  return (simulation) => {
    const { network, cluster, scheduler } = simulation;
    simulation.fault(`the watches of ${resources.source} are ${trouble}`, trouble === 'expired' ? 3000 : 35_000);
    for (const watch of [...network.watches]) if (resources.test(watch.call.resource)) WATCH_TROUBLES[trouble](watch);
    if (trouble !== 'expired') return undefined;
    // The watch stays away while its version is compacted, so it has to list again, and misses what came between.
    const isResumed = ({ verb, resource }: Call): boolean => verb === 'watch' && resources.test(resource);
    network.intercept((call) => (isResumed(call) ? { requestDelayMs: 2500 } : undefined), 1500);
    scheduler.after(2400, () => {
      churn(simulation, 1);
      cluster.server.compact();
    });
    return undefined;
  };
}

/** Writes that concern nobody, but move the cluster's version on. */
function churn({ cluster }: Simulation, writes: number): void {
  for (let i = 0; i < writes; i++) put('ConfigMap/default/noise', String(cluster.server.version)).run(cluster);
}

function onLeader(strike: (simulation: Simulation, host: Host) => Treatment | undefined): Fault {
  return (simulation, call) => {
    const host = call?.host ?? simulation.fleet.leader;
    return host && strike(simulation, host);
  };
}

export function kill(downMs: number, treatment?: Treatment): Fault {
  return onLeader((simulation, host) => {
    simulation.fault(`kill ${host.name}`, downMs, () => simulation.fleet.scaleTo(1));
    simulation.fleet.kill(host);
    return treatment;
  });
}

export const PROCESS_FAULTS = {
  'kill-before': kill(2000, { swallow: true }),
  'kill-after': kill(2000),
  restart: onLeader((simulation, host) => {
    simulation.fault(`stop ${host.name}`, 7000, () => simulation.fleet.scaleTo(1));
    simulation.fleet.stop(host);
    return undefined;
  }),
} satisfies Record<string, Fault>;

function loseLead(label: string, strike: (host: Host, now: number) => void): Fault {
  return onLeader((simulation, host) => {
    simulation.fault(`${host.name} ${label}`, ABSENCE_MS);
    if (simulation.fleet.deployment.elected) simulation.fleet.scaleTo(2);
    strike(host, simulation.scheduler.now);
    return undefined;
  });
}

/** Under leader election, a standby takes over. */
export const LEADER_FAULTS = {
  'leader-cut-off': loseLead('is cut off', (host, now) => Object.assign(host, { cutOffUntil: now + ABSENCE_MS })),
  'leader-frozen': loseLead('is frozen', (host) => host.freeze(ABSENCE_MS)),
} satisfies Record<string, Fault>;

/** The CRD is deleted and later installed again. Then, unless they are lost, its objects are restored one by one. */
export function loseCrd(kind: string, restored = true): Fault {
  return (simulation) => {
    const { cluster, scheduler } = simulation;
    const key = crdKeyOf(kind);
    const objects = cluster.all(kind).filter(({ metadata }) => restored && !metadata.deletionTimestamp);
    const restoreNext = (): void => {
      const object = objects.shift();
      if (!object) return;
      const { name } = object.metadata;
      simulation.act({ label: `restore ${keyOfObject(object)}`, run: () => cluster.create(exported(object)) });
      if (kind === 'User') simulation.act(logIn(name));
      simulation.fault('more may be restored', 3000, restoreNext);
    };
    const install = (): void => {
      const crd = CRDS.find((crd) => keyOfObject(crd) === key);
      if (cluster.isLosingCrd(kind)) {
        scheduler.after(5000, install);
        return;
      }
      if (crd) simulation.act({ label: `install ${key}`, run: () => cluster.create(crd) });
      simulation.fault(`the ${kind} CRD is empty`, 6000, restoreNext);
    };
    simulation.fault(`the ${kind} CRD goes`, 15_000, install);
    cluster.delete(key);
    return undefined;
  };
}

/** The operator is restarted with a `WATCH_NAMESPACE` that leaves something out, and later without it. */
export function narrowScope(namespaces: readonly string[]): Fault {
  return (simulation) => {
    simulation.fault(`run with WATCH_NAMESPACE=${namespaces}`, OUTAGE_MS, () => simulation.fleet.redeploy([]));
    simulation.fleet.redeploy(namespaces);
    return undefined;
  };
}

/** etcd goes back to the last backup. If the cluster is busy, its versions pass the old mark before anyone looks. */
export function restore(busy: boolean): Fault {
  return (simulation) => {
    const { server } = simulation.cluster;
    const mark = server.version;
    simulation.fault(`etcd is restored${busy ? ', and its versions pass the old mark' : ''}`, 30_000);
    simulation.restore();
    if (busy) churn(simulation, mark - server.version + 5);
    return undefined;
  };
}

/** While no replica runs, the cluster becomes what the release before format 2 would have left. So does the backup. */
export const backToFormat1: Fault = (simulation) => {
  const { cluster, oracle } = simulation;
  if (simulation.fleet.leader) return undefined;
  const once = (key: string): string | undefined => {
    const claims = oracle.history.present.configs.get(key)?.claims.filter(({ template }) => template.mode === 'Once');
    return claims?.length
      ? claims
          .filter((claim) => isRemembered(cluster, claim))
          .map(onceWord)
          .join(' ')
      : undefined;
  };
  simulation.fault('all that is stored is in format 1');
  rewriteAsFormat1(cluster, once);
  oracle.origins.wereInFormat1(cluster.everything(), oracle.now);
  simulation.restore = simulation.backUp();
  return undefined;
};

/** Every fault of the sweep, by name. */
export const FAULTS: Readonly<Record<string, Fault>> = {
  ...REQUEST_FAULTS,
  ...Object.fromEntries(
    Object.entries(RESOURCES).flatMap(([name, resources]) =>
      (['late', 'silent', 'expired'] as const).map((trouble) => [
        `${trouble}-${name}`,
        troubleWatches(trouble, resources),
      ]),
    ),
  ),
  ...PROCESS_FAULTS,
  ...LEADER_FAULTS,
  'group-crd-goes': loseCrd('Group'),
  'config-crd-goes': loseCrd('GroupConfig'),
  restore: restore(false),
  'restore-busy': restore(true),
};
