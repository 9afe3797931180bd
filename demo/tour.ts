import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import type { Client } from '../test/support/client.ts';
import type { ControlPlane } from '../test/support/control-plane.ts';
import { eventually } from '../test/support/eventually.ts';
import { binding, group, type Manifest, readManifests } from '../test/support/manifests.ts';
import { repoPath } from '../test/support/repo.ts';
import { conditionOf, waitsOn } from '../test/support/waits.ts';
import { ask, heading } from './narration.ts';
import { offboard } from './offboard.ts';
import { refuseEdit } from './refusal.ts';
import { haltRollout } from './waves.ts';

const CONFIG_FILE = 'templates/team-onboarding.yaml';

/** Onboards two teams, tampers with one, asks the usual questions, and offboards the other. Throws if a step does not happen. */
export async function tour(plane: ControlPlane): Promise<void> {
  const { admin, kubeconfig } = plane;
  const config = readManifests(repoPath(CONFIG_FILE))[0] as Manifest;
  await onboard(admin, config);
  await tamper(admin, config);
  await refuseEdit(plane);
  await haltRollout(plane);

  heading('The status of the config');
  const { conditions = [], sources, objects, inSync, failed } = await waitsOn(admin).ready(config);
  console.log(stringify({ sources, objects, inSync, failed }).trimEnd());
  for (const { type, status, reason } of conditions) console.log(`  ${type.padEnd(17)} ${status.padEnd(6)} ${reason}`);

  await ask(kubeconfig(), 'What does this config manage?', `get ${config.metadata.name}`);
  await ask(kubeconfig(), 'Why has finance no namespaces?', 'explain group/finance');
  await ask(kubeconfig(), 'Who undid that change?', 'explain rolebinding/team-admin -n payments-build');
  await offboard(plane, config);
}

async function onboard(admin: Client, config: Manifest): Promise<void> {
  heading('Creating the Groups payments and search, labelled type=devteam, and finance, which is not');
  await admin.applyAll(
    group('payments', { type: 'devteam' }, ['alice']),
    group('search', { type: 'devteam' }, ['bob']),
    group('finance', {}, ['carol']),
  );

  heading(`Applying ${CONFIG_FILE}. These objects appear:`);
  await admin.apply(config);
  const { lockedResourceStatuses = {} } = await waitsOn(admin).ready(config);
  for (const [key, conditions] of Object.entries(lockedResourceStatuses)) {
    const [kind = '', ...path] = key.split('/').slice(-3);
    console.log(`  ${kind.padEnd(14)} ${path.filter(Boolean).join('/').padEnd(30)} ${conditionOf(conditions)?.reason}`);
  }
}

async function tamper(admin: Client, config: Manifest): Promise<void> {
  const target = await admin.get(binding('payments-build/team-admin'));
  const showSubjects = (when: string, { subjects }: Manifest): void =>
    console.log(`  ${when} ${(subjects as Record<string, string>[]).map((s) => `${s.kind} ${s.name}`).join(', ')}`);

  heading('Tampering: an intruder adds itself to the RoleBinding payments-build/team-admin');
  const addIntruder = [{ op: 'add', path: '/subjects/-', value: { kind: 'User', name: 'intruder' } }];
  const tampered = await admin.patch(target, addIntruder, { fieldManager: 'intruder' });
  const start = performance.now();
  const repaired = await eventually(async () => {
    const live = await admin.get(target);
    if (!isDeepStrictEqual(live.subjects, target.subjects)) throw new Error('the RoleBinding was not repaired');
    return live;
  });
  showSubjects('Tampered:', tampered);
  showSubjects(`Repaired within ${Math.ceil(performance.now() - start)} ms:`, repaired);

  const event = await eventually(async () => {
    const [first] = await waitsOn(admin).eventsOf(config, 'Repaired');
    if (!first) throw new Error('the repair raised no Event');
    return first;
  });
  console.log(`  Event: ${event.message}`);
}
