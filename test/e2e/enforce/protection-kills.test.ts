import { afterAll, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { FaultProxy } from '../../support/fault-proxy.ts';
import { configMap, type Manifest, namespace, namespaceConfig, template } from '../../support/manifests.ts';
import { conditionOf } from '../../support/waits.ts';
import { addTenants, bindingOf, idOf, PREFIX, policyOf, tryDelete, tryPod } from './protection/kit.ts';

const cluster = await useCluster({ controllers: ['clusterrole-aggregation'] });
const { admin, audit, ready } = cluster;
const alice = cluster.client({ user: 'alice' });
const proxy = await FaultProxy.start(cluster);
afterAll(() => proxy.close());

const PURPOSES = ['protect', 'latch', 'gate'];
const OPEN = `${PREFIX}open-${idOf('steps')}`;
/** A write to a policy, a binding, a managed object or a Namespace. The status is written in between. */
const STEP = /^(POST|PUT|PATCH|DELETE) [^?]*\/(validatingadmissionpolic|configmaps|namespaces\/\w+\?)(?!.*dryRun=)/;
const WRITE = /^(POST|PUT|PATCH|DELETE) /;

const picky = '{{ if not .Labels.size }}{{ reject "no size" }}{{ end }}';
const configWith = (isOn: boolean): Manifest =>
  namespaceConfig('steps', { steps: 'yes' }, [template(configMap('good/notes'), { protect: isOn }), picky], {
    gatePods: isOn,
  });

await addTenants(cluster, 'good', { steps: 'yes', size: 's' });
// This one is not in order, and its tenant has opened it beforehand.
const bad = await addTenants(cluster, 'bad', { steps: 'yes' });
await admin.patch(bad, { metadata: { labels: { [OPEN]: bad.metadata.uid } } });
const first = await cluster.startOperator();
const config = await admin.apply(configWith(false));
await ready(config);
await first.kill();
const notes = await admin.get(configMap('good/notes'));

const exists = async (object: Manifest) => (await admin.find(object)) !== undefined;
const isOpen = async (name: string) => OPEN in Object((await admin.get(namespace(name))).metadata.labels);

async function isReady(): Promise<boolean> {
  const { metadata, status } = await admin.get(config);
  return status.observedGeneration === metadata.generation && conditionOf(status.conditions)?.status === 'True';
}

function stepsSince(since: number): string[] {
  return audit
    .writes({ user: 'operator', since })
    .filter(({ resource = '' }) => /^(validatingadmissionpolic|configmaps|namespaces$)/.test(resource))
    .map(({ verb, resource, name = '' }) => `${verb} ${resource} ${name.replace(`-${idOf('steps')}`, '')}`);
}

async function expectNoHarm(): Promise<void> {
  expect(await tryPod(alice, 'good')).toBe('allowed');
  expect((await admin.get(notes)).metadata.uid).toBe(notes.metadata.uid);
  if (await exists(policyOf('gate', 'steps'))) {
    expect([await isOpen('good'), await isOpen('bad')]).toEqual([true, false]);
    expect(await exists(bindingOf('latch', 'steps'))).toBe(true);
  }
  // Or the next process would not know to look for it.
  const { admissionPolicies = [] } = (await admin.get(config)).status;
  for (const policy of PURPOSES.map((purpose) => policyOf(purpose, 'steps')))
    if (await exists(policy)) expect(admissionPolicies).toContain(policy.metadata.name);
}

/** Runs an operator until its first step, and kills it just before or just after that. */
async function runOneStep(takesEffect: boolean): Promise<void> {
  const since = audit.mark();
  const step = proxy.inject(STEP, takesEffect ? 'lose answer' : 'silence', { times: 1 });
  const rest = proxy.inject(WRITE, 'silence', { when: () => step.hits.length > 0 });
  const operator = await cluster.startOperator({ server: proxy.server, wait: false });
  await eventually(() => (step.hits.length === 0 ? isReady() : !takesEffect || stepsSince(since).length > 0));
  await operator.kill();
  for (const injection of [step, rest]) injection.lift();
}

/** Gives the steps, each of which a process of its own has made. */
async function turn(isOn: boolean): Promise<string[]> {
  const since = audit.mark();
  await admin.apply(configWith(isOn));
  for (let kills = 0; !(await isReady()); kills++) {
    expect(kills, stepsSince(since).join('\n')).toBeLessThan(30);
    await runOneStep(kills % 2 === 1);
    await expectNoHarm();
  }
  return stepsSince(since).sort();
}

const onEachPolicy = (verb: string): string[] =>
  ['policies', 'policybindings'].flatMap((kind) =>
    PURPOSES.map((purpose) => `${verb} validatingadmission${kind} nco-${purpose}`).sort(),
  );

test('both features come on, though the operator is killed before and after each step', async () => {
  const labels = ['patch configmaps notes', 'patch namespaces bad', 'patch namespaces good'];
  expect(await turn(true)).toEqual([...onEachPolicy('create'), ...labels]);
  expect(await tryDelete(alice, notes)).toContain('protects');
  expect(await tryPod(alice, 'bad')).toContain('accepts no Pod');
});

test('and go off, leaving nothing behind', async () => {
  expect(await turn(false)).toEqual([...onEachPolicy('delete'), 'patch configmaps notes', 'patch namespaces good']);
  expect((await admin.get(notes)).metadata.labels).toEqual(notes.metadata.labels);
  expect([await isOpen('good'), await isOpen('bad')]).toEqual([false, false]);
  expect((await admin.get(config)).status.admissionPolicies).toBeUndefined();
  await eventually(async () => (await tryDelete(alice, notes)) === 'allowed');
  await eventually(async () => (await tryPod(alice, 'bad')) === 'allowed');
});
