import type { Client } from '../test/support/client.ts';
import type { ControlPlane } from '../test/support/control-plane.ts';
import { eventually } from '../test/support/eventually.ts';
import { configMap, group, type Manifest, manifest, namespace } from '../test/support/manifests.ts';
import { waitsOn } from '../test/support/waits.ts';
import { ask, heading } from './narration.ts';

const TEAM = 'search';
const HOME = `${TEAM}-build`;

/** A team leaves, comes back to its data, and leaves for good. Throws if a step does not happen. */
export async function offboard({ admin, kubeconfig }: ControlPlane, config: Manifest): Promise<void> {
  const { gone, objectReports, ready } = waitsOn(admin);
  const { name } = config.metadata;
  const leave = async (): Promise<void> => {
    await setMembership(admin, false);
    await objectReports(config, namespace(HOME), 'Retained');
  };

  heading(`Offboarding: the team ${TEAM} saves its work in ${HOME}, and then its Group loses the label`);
  const work = await admin.create(configMap(`${HOME}/synonyms`, { sofa: 'couch' }));
  await leave();
  await showWork(admin, work);
  await ask(kubeconfig(), 'What is left of the team?', `get ${name} -n ${HOME}`);

  heading('The label comes back');
  await setMembership(admin, true);
  await objectReports(config, namespace(HOME), 'InSync');
  await showWork(admin, work);

  heading('The label goes again, this time for good');
  await leave();
  await ready(config);
  await ask(kubeconfig(), 'Who may delete the data? A person.', `approve ${name} --source ${TEAM} --yes`);
  await gone(namespace(HOME));
  console.log(`  The Namespace ${HOME} is gone, with all that was in it.`);
}

/** Sets or removes the Group's label, and waits until the API server treats the team accordingly. */
async function setMembership(admin: Client, isTeam: boolean): Promise<void> {
  const resourceAttributes = { namespace: HOME, verb: 'get', resource: 'configmaps' };
  const review = manifest('authorization.k8s.io/v1', 'SubjectAccessReview', '', {
    spec: { user: 'bob', groups: [TEAM], resourceAttributes },
  });
  await admin.patch(group(TEAM), { metadata: { labels: { type: isTeam ? 'devteam' : null } } });
  const start = performance.now();
  await eventually(async () => {
    const { status } = await admin.create(review);
    if ((status as { allowed: boolean }).allowed !== isTeam) throw new Error(`the access of ${TEAM} did not change`);
  });
  console.log(`  Access: ${isTeam ? 'back' : 'ended'} within ${Math.ceil(performance.now() - start)} ms`);
}

async function showWork(admin: Client, work: Manifest): Promise<void> {
  const { metadata, data } = await admin.get(work);
  if (metadata.uid !== work.metadata.uid) throw new Error("the team's ConfigMap was replaced");
  console.log(`  Data:   the ConfigMap ${metadata.name} still holds ${JSON.stringify(data)}`);
}
