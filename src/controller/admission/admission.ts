import { POLICY_CONFIG_ANNOTATION, POLICY_LABEL } from '../../api/markers.ts';
import type { KubeObject } from '../../api/object.ts';
import { retryDelay } from '../../kube/backoff.ts';
import { sleep } from '../../kube/clock.ts';
import { Watch } from '../../kube/watch.ts';
import type { Finalizers } from '../execute/config-lifecycles.ts';
import type { Outcome } from '../model/outcome.ts';
import type { ConfigState } from '../model/rows.ts';
import type { ObserverContext } from '../observe/context.ts';
import { type AdmissionStanding, asksForPolicies, ConfigPolicies } from './config-policies.ts';
import { BINDINGS, POLICIES } from './policy.ts';
import { PolicyClient } from './policy-client.ts';
import { failureTo } from './tools.ts';

type Context = Pick<ObserverContext, 'model' | 'client' | 'signal'>;

/** A config gets a change event for each of its objects, so the events are gathered for at least this long. */
const GATHER_MS = 15;
/** A pass takes time in proportion to the namespaces that wait, so it is made less often when there are many. */
const NAMESPACES_PER_MS = 50;
const MAX_RETRY_MS = 10_000;
const HOLD_MS = 100;

/**
 * Keeps the ValidatingAdmissionPolicies behind `protect` and `gatePods`. It makes no request until some config asks for
 * one of these, or has a policy listed in its status.
 */
export class AdmissionKeeper {
  readonly #context: Context;
  readonly #onChange: (config: ConfigState) => void;
  readonly #api: PolicyClient;
  readonly #configs = new Map<ConfigState, ConfigPolicies>();
  readonly #due = new Set<ConfigState>();
  /** The names of policies whose config is not known. */
  readonly #strays = new Set<string>();
  #watches: readonly Watch[] = [];
  #operator: string | undefined;
  #isConnecting = false;
  #connectFailure: Outcome | undefined;

  constructor(context: Context, onChange: (config: ConfigState) => void) {
    const { model, client } = context;
    this.#context = context;
    this.#onChange = onChange;
    this.#api = new PolicyClient(client.for({ lane: 'admission' }));
    model.events.on('config', (config) => this.#noticed(config));
    model.events.on('pair', ({ config, source }, urgency) =>
      this.#configs.get(config)?.labels.check(source, urgency !== 'bulk'),
    );
    model.events.on('pairDropped', ({ config, source }) => this.#configs.get(config)?.labels.check(source, false));
    // A late watch can show our label only after its namespace has stopped being a source.
    model.events.on('namespaceRelabelled', (name) => {
      for (const [config, { labels }] of this.#configs) {
        if (config.pairs.has(name) || !labels.isPresentOn(name)) continue;
        labels.check(name, false);
        this.#wake(config);
      }
    });
    model.events.on('configRemoved', (config) => this.#forget(config));
    // One config's pauses and account can be part of another's policy.
    model.events.on('topic', (topic) => {
      if (this.#configs.size > 0 && typeof topic === 'string' && /^(config |interventions$)/.test(topic))
        for (const config of this.#configs.keys()) this.#wake(config);
    });
  }

  /** Undefined for a config that has no policies. */
  standingOf(config: ConfigState): AdmissionStanding | undefined {
    const standing = this.#configs.get(config)?.standing(this.#operator);
    if (!standing || !asksForPolicies(config)) return standing;
    const error = this.#watches.find((watch) => watch.error)?.error;
    const problem = this.#connectFailure ?? (error && failureTo('watch the admission policies', error));
    return problem ? { ...standing, problems: [problem, ...standing.problems] } : standing;
  }

  /** Makes a deleted config keep its finalizer until its policies have gone. */
  before(finalizers: Finalizers): Finalizers {
    return {
      setFinalizers: async (config, names) => (this.#holds(config) ? HOLD_MS : finalizers.setFinalizers(config, names)),
    };
  }

  /** A config whose policies cannot be deleted goes all the same, and the garbage collector takes their bindings. */
  #holds(config: ConfigState): boolean {
    const policies = config.life === 'done' ? this.#configs.get(config) : undefined;
    return !!policies?.all.some(({ mayExist }) => mayExist) && policies.failures.every(({ transient }) => transient);
  }

  #noticed(config: ConfigState): void {
    if (!this.#configs.has(config) && !asksForPolicies(config) && !config.object.status?.admissionPolicies) return;
    if (!this.#context.model.configs.has(config)) return;
    this.#policiesOf(config).noteLife();
    this.#wake(config);
  }

  #policiesOf(config: ConfigState): ConfigPolicies {
    const { model, client, signal } = this.#context;
    const changed = (): void => {
      this.#wake(config);
      this.#onChange(config);
    };
    const policies =
      this.#configs.get(config) ??
      new ConfigPolicies(config, { model, api: this.#api, clock: client.clock, signal, changed });
    this.#configs.set(config, policies);
    return policies;
  }

  #wake(config: ConfigState): void {
    const policies = this.#configs.get(config);
    if (!policies || this.#due.has(config)) return;
    this.#due.add(config);
    this.#context.client.clock.after(GATHER_MS + policies.labels.size / NAMESPACES_PER_MS, () => {
      this.#due.delete(config);
      if (this.#context.signal.aborted || !this.#configs.has(config)) return;
      if (asksForPolicies(config) && !this.#isConnecting) void this.#connect();
      policies.steer(this.#operator);
      this.#onChange(config);
    });
  }

  /** Goes on trying for as long as some config needs it. */
  async #connect(): Promise<void> {
    const { client, signal } = this.#context;
    this.#isConnecting = true;
    for (let failures = 1; !signal.aborted && [...this.#configs.keys()].some(asksForPolicies); failures++) {
      try {
        this.#operator = await this.#api.connect();
        this.#connectFailure = undefined;
        this.#watch();
        return this.#doubtAll();
      } catch (error) {
        this.#connectFailure = failureTo('keep admission policies', error);
        for (const config of this.#configs.keys()) this.#onChange(config);
        await sleep(client.clock, retryDelay(client.clock, failures, MAX_RETRY_MS), signal);
      }
    }
    this.#isConnecting = false;
  }

  /** The watches only say what to read again. */
  #watch(): void {
    const { client, signal } = this.#context;
    const sink = {
      put: (object: KubeObject): void => this.#saw(object, true),
      remove: (object: KubeObject): void => this.#saw(object, false),
      listEnded: (): void => this.#doubtAll(),
      stateChanged: (): void => {
        for (const config of this.#configs.keys()) this.#onChange(config);
      },
    };
    this.#watches = [POLICIES, BINDINGS].map(
      (resource) => new Watch(client, { resolve: () => resource, labelSelector: POLICY_LABEL }, sink, signal),
    );
  }

  #doubtAll(): void {
    for (const [config, policies] of this.#configs) {
      if (config.life === 'active') for (const policy of policies.all) policy.doubt(false);
      this.#wake(config);
    }
  }

  #saw({ metadata: { name, annotations } }: KubeObject, exists: boolean): void {
    for (const [config, policies] of this.#configs) {
      const policy = policies.all.find((each) => each.name === name);
      if (!policy) continue;
      // A foreground deletion of the config takes its bindings first, and they must stay gone.
      if (config.life === 'active') policy.doubt(exists);
      this.#wake(config);
      return;
    }
    const key = annotations?.[POLICY_CONFIG_ANNOTATION];
    if (exists && key) void this.#placeStray(name, key);
  }

  #forget(config: ConfigState): void {
    const left = this.#configs.get(config)?.all.filter(({ mayExist }) => mayExist) ?? [];
    this.#configs.delete(config);
    for (const { name } of left) void this.#placeStray(name, config.key);
  }

  /** Hands the policy to its config, or deletes it once that is known not to exist. */
  async #placeStray(name: string, key: string): Promise<void> {
    const { model, client, signal } = this.#context;
    if (this.#strays.has(name)) return;
    this.#strays.add(name);
    for (let attempt = 1; this.#strays.has(name); attempt++) {
      await sleep(client.clock, retryDelay(client.clock, attempt), signal);
      const found = model.configs.find(key);
      if (signal.aborted) return;
      if (!found.known) continue;
      if (found.value) {
        this.#policiesOf(found.value)
          .all.find((policy) => policy.name === name)
          ?.doubt(true);
        this.#wake(found.value);
        this.#strays.delete(name);
      } else
        await this.#api.remove(name).then(
          () => this.#strays.delete(name),
          () => {},
        );
    }
  }
}
