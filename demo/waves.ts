import type { ControlPlane } from '../test/support/control-plane.ts';
import { type Manifest, namespace, namespaceConfig, quota } from '../test/support/manifests.ts';
import { waitsOn } from '../test/support/waits.ts';
import { ask, heading } from './narration.ts';

const ENVIRONMENTS = ['dev', 'prod'];
const WAVES = ENVIRONMENTS.map((name) => ({ name, labelSelector: { matchLabels: { environment: name } } }));
const HOMES = ENVIRONMENTS.map((environment) => namespace(`billing-${environment}`, { app: 'billing', environment }));

function configWith(memory: string): Manifest {
  const template = quota('{{ .Name }}/memory', { 'requests.memory': memory });
  return namespaceConfig('billing', { app: 'billing' }, [template], { rollout: { waves: WAVES } });
}

/** A bad edit halts in dev and spares prod, and a revert ends it. Leaves nothing behind. */
export async function haltRollout({ admin, kubeconfig }: ControlPlane): Promise<void> {
  const { ready, reports, gone } = waitsOn(admin);
  const [good, bad] = [configWith('8Gi'), configWith('16GB')];
  await admin.applyAll(...HOMES, good);
  await ready(good);

  heading('Rolling out in waves: an edit raises a quota from 8Gi to 16GB, a unit that Kubernetes does not know');
  await admin.apply(bad);
  await reports(bad, 'RolloutHalted');
  await ask(kubeconfig(), 'How far did it get?', 'rollout status billing', 1);
  await admin.apply(good);
  await ready(good);
  console.log('\n  It never reached billing-prod. After a revert, the config is Ready again.');

  await admin.delete(good);
  await gone(good);
  for (const home of HOMES) await admin.delete(home);
}
