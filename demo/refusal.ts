import { ApiError } from '../test/support/client.ts';
import type { ControlPlane } from '../test/support/control-plane.ts';
import { binding, type Manifest, namespace, networkPolicy, readManifests } from '../test/support/manifests.ts';
import { repoPath } from '../test/support/repo.ts';
import { waitsOn } from '../test/support/waits.ts';
import { heading } from './narration.ts';

const CONFIG_FILE = 'templates/default-deny.yaml';

/** A tenant tries to open their namespace's protected policy. Leaves nothing behind. */
export async function refuseEdit({ admin, client }: ControlPlane): Promise<void> {
  const config = readManifests(repoPath(CONFIG_FILE))[0] as Manifest;
  const vault = namespace('vault', { network: 'default-deny' });
  await admin.applyAll(vault, binding('vault/alice', 'admin', 'alice'), config);
  await waitsOn(admin).ready(config);

  heading(`Preventing: ${CONFIG_FILE} sets protect. alice, an admin of vault, tries to let all traffic in`);
  const answer = await client({ user: 'alice' })
    .patch(networkPolicy('vault/default-deny'), { spec: { ingress: [{}] } })
    .catch((error: unknown) => error);
  const [, refusal] = (answer instanceof ApiError && /denied request: ([^"]+)/.exec(answer.message)) || [];
  if (!refusal) throw new Error('the edit was not refused');
  console.log(`  Refused by the API server: ${refusal.replaceAll('. ', '.\n  ')}`);
  await admin.delete(config);
  await admin.delete(vault);
}
