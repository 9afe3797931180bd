import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlane } from '../../../support/control-plane.ts';
import { conditionOf, type Status } from '../../../support/waits.ts';
import type { Case } from './case.ts';

/** A round gives up on its last cases when no case has come right, and no status has changed, for this long. */
const PATIENCE = Number(process.env.NCO_PROPERTY_PATIENCE ?? 30) * 1000;
const LONGEST_ROUND = 120_000;
const QUIET = 400;
/** A recreate takes a refused update, a delete and a create. An adoption or a withdrawal takes two writes. */
export const FEW_WRITES = 5;

/** Takes many cases through the same rounds. A case that fails is reported, and takes no further part. */
export class Rounds {
  readonly failures: string[] = [];
  readonly #cases: Set<Case>;

  constructor(
    readonly plane: ControlPlane,
    cases: Case[],
  ) {
    this.#cases = new Set(cases);
  }

  /** Runs `task` on every case. What it gives or throws is a failure of that case. */
  async each(check: string, task: (one: Case) => Promise<unknown>, cases = [...this.#cases]) {
    const run = async (one: Case) => {
      const faults = await task(one).catch((error) => [`the test itself failed: ${error}`]);
      if (Array.isArray(faults) && faults.length > 0) this.#fail(one, check, faults);
    };
    await Promise.all(cases.map(run));
  }

  /** Does `act`, waits for every case to come right, and counts the writes that this took. */
  async play(act: () => Promise<unknown>, allowed = FEW_WRITES) {
    const since = this.plane.audit.mark();
    for (const one of this.#cases) one.isPromised = false;
    await act();
    await this.#settle();
    const writes = await this.#writesUntilQuiet(since);
    await this.each(allowed === 0 ? 'writes at rest' : 'too many writes', async ({ name, mode, reason }) => {
      const own = writes.filter((write) => write.name === name).map(({ verb, code }) => `${verb} ${code}`);
      // A new operator learns that a field is immutable by being refused. It asks about someone else's object once more
      // when it has begun to follow it.
      if (allowed === 0 && reason === 'Immutable' && /^(create 409,patch 422,)?patch 422$/.test(own.join())) return [];
      // A refused create is how the operator learns that there is an object to adopt.
      const count = own.length - Number(allowed > 0 && mode !== 'Audit' && own[0] === 'create 409');
      return count > (mode === 'Audit' ? 0 : allowed) ? [own.slice(0, 12).join(', ')] : [];
    });
  }

  async #settle() {
    const pending = new Map([...this.#cases].map((one) => [one, ['it has no status']]));
    const deadline = Date.now() + LONGEST_ROUND;
    let [seen, progress] = ['', Date.now()];
    while (pending.size > 0 && Date.now() < Math.min(progress + PATIENCE, deadline)) {
      await sleep(Math.max(200, this.#cases.size * 4));
      const configs = await this.plane.admin.list('redhatcop.redhat.io/v1alpha1', 'NamespaceConfig');
      const byName = new Map(configs.map((config) => [config.metadata.name, config]));
      const judge = async (one: Case) => {
        const { metadata, status = {} as Status } = byName.get(one.name);
        const ready = conditionOf(status.conditions);
        if (!ready || status.observedGeneration !== metadata.generation) return [];
        one.reason = ready.reason;
        const faults = await one.faults(ready.reason);
        if (faults.length > 0 && !(one.isPromised && ready.status === 'True')) {
          pending.set(one, [...faults, `Ready says: ${ready.message}`]);
          return [];
        }
        pending.delete(one);
        return faults;
      };
      await this.each('Ready is untrue', judge, [...pending.keys()]);
      for (const one of pending.keys()) if (!this.#cases.has(one)) pending.delete(one);
      const state = [pending.size, ...configs.map(({ metadata }) => metadata.resourceVersion)].join();
      if (state !== seen) [seen, progress] = [state, Date.now()];
    }
    for (const [one, faults] of pending) this.#fail(one, 'does not come right', faults);
  }

  async #writesUntilQuiet(since: number) {
    const writes = () =>
      this.plane.audit
        .writes({ user: 'operator', since })
        .filter(({ resource }) => resource !== 'namespaceconfigs' && resource !== 'events');
    // A loop never falls quiet, and is caught by its count.
    for (let tries = 0; tries < 10; tries++) {
      const count = writes().length;
      await sleep(QUIET);
      if (writes().length === count) break;
    }
    return writes();
  }

  #fail(one: Case, check: string, faults: string[]) {
    this.#cases.delete(one);
    const title = `seed ${one.seed}, ${one.mode}, ${one.kind.kind} in ${one.source.metadata.name}: ${check}`;
    this.failures.push(
      [title, ...faults.map((fault) => `  ! ${fault}`), ...one.story.map((line) => `  ${line}`)].join('\n'),
    );
  }
}
