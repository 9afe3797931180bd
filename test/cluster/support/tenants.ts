import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { configMap, namespace, namespaceConfig, secret, template } from '../../support/manifests.ts';
import { admin, gone, present, ready } from './connection.ts';
import { TEST_LABEL } from './installs.ts';

const SELECTED = { [TEST_LABEL]: 'tenant' };

export const CONFIG = namespaceConfig('tenants', SELECTED, [
  configMap('{{ .Name }}/settings', { round: '{{ .Annotations.round }}' }),
  configMap('{{ .Name }}/scratch', { of: '{{ .Name }}' }),
  template(secret('{{ .Name }}/password', { password: '{{ randAlphaNum 24 }}' }), {
    excludedPaths: ['.data.password'],
  }),
]);

/** Namespaces, and a config that gives each a setting that follows it, an object to delete, and a generated password. */
export class Tenants {
  readonly names: string[];
  #round = 0;

  private constructor(count: number) {
    this.names = Array.from({ length: count }, (_, index) => `${TEST_LABEL}-${index}`);
  }

  static async create(count: number): Promise<Tenants> {
    const tenants = new Tenants(count);
    await admin.applyAll(...tenants.names.map((name) => namespace(name, SELECTED, { round: '0' })), CONFIG);
    await ready(CONFIG);
    return tenants;
  }

  /** What no install, restart or upgrade may change. */
  lasting(): Promise<object[]> {
    return Promise.all(
      this.names.map(async (name) => {
        const settings = await admin.get(configMap(`${name}/settings`));
        const { metadata, data } = await admin.get(secret(`${name}/password`));
        expect(atob(data.password)).toHaveLength(24);
        return { name, uids: [settings.metadata.uid, metadata.uid], data };
      }),
    );
  }

  /** Proves that an operator is at work now. */
  async expectServed(): Promise<void> {
    await this.#disturb();
    await this.#expectInOrder();
  }

  /** Keeps changing every source and deleting objects meanwhile. Nothing that was changed may be missed. */
  async underLoad(action: () => Promise<void>): Promise<void> {
    let isOver = false;
    const load = async () => {
      for (; !isOver; await sleep(500)) await this.#disturb();
    };
    const stop = () => {
      isOver = true;
    };
    await Promise.all([load(), action().finally(stop)]);
    await this.#expectInOrder();
  }

  /** Deselects the last namespace, and waits for what can be made again to go. */
  async expectPruned(): Promise<void> {
    const name = this.names.pop() as string;
    await admin.patch(namespace(name), { metadata: { labels: { [TEST_LABEL]: 'former' } } });
    await gone(configMap(`${name}/settings`));
  }

  async #disturb(): Promise<void> {
    const annotations = { round: String(++this.#round) };
    for (const name of this.names) {
      await admin.patch(namespace(name), { metadata: { annotations } });
      await admin.delete(configMap(`${name}/scratch`));
    }
  }

  async #expectInOrder(): Promise<void> {
    for (const name of this.names) {
      const data = { round: String(this.#round) };
      await eventually(async () => expect(await admin.get(configMap(`${name}/settings`))).toMatchObject({ data }));
      await present(configMap(`${name}/scratch`));
    }
    await ready(CONFIG);
  }
}
