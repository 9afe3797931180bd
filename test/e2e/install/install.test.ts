import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import {
  binding,
  group,
  type Manifest,
  manifest,
  namespace,
  readManifests,
  role,
  serviceAccount,
} from '../../support/manifests.ts';
import { podOptions } from '../../support/pod.ts';
import { repoPath } from '../../support/repo.ts';
import { type Tool, toolPath } from '../../support/tools.ts';

const NAME = 'namespace-config-operator';
const HOME = 'namespace-configuration-operator';
const TEMPLATE = 'templates/quota-sizes.yaml';

const cluster = await useCluster({ crds: false, userApi: false, controllers: [] });
const { admin, audit, ready, gone } = cluster;
const config = readManifests(repoPath(TEMPLATE))[0] as Manifest;
const crds = readManifests(repoPath('crds'));
const env = { PATH: process.env.PATH, HOME: cluster.directory, KUBECONFIG: cluster.kubeconfig() };

async function run(command: string, args: string[], cwd = repoPath()) {
  return (await promisify(execFile)(command, args, { cwd, env })).stdout;
}

async function shell(commandLine: string) {
  const [tool, ...args] = commandLine.split(' ');
  return run(await toolPath(tool as Tool), args);
}

/** Does a kubelet's part: admits the Deployment's pod, then runs its command with its own token. */
async function startPod(home: string) {
  const deployment = await admin.get(manifest('apps/v1', 'Deployment', `${home}/${NAME}`));
  const { spec } = deployment.spec.template;
  await admin.patch(namespace(home), { metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } } });
  const admit = (fields: object) =>
    admin.request('POST', `/api/v1/namespaces/${home}/pods?dryRun=All`, manifest('v1', 'Pod', NAME, { spec: fields }));
  await eventually(() => expect(admit({ ...spec, hostPID: true })).rejects.toThrow('restricted:latest'));
  await admit(spec);

  const [container] = spec.containers;
  const operator = await cluster.startOperator(await podOptions(cluster, deployment));
  for (const { httpGet } of [container.livenessProbe, container.readinessProbe]) {
    await eventually(async () => expect(await operator.probe(httpGet.path)).toBe(200));
  }
  return operator;
}

/** Applies the config, and gives the quota that it makes in a new namespace. */
async function rollOut(target: string) {
  await admin.create(namespace(target, { 'quota-size': 'small' }));
  await eventually(() => admin.apply(config));
  await ready(config);
  return cluster.present(manifest('v1', 'ResourceQuota', `${target}/quota-size`));
}

async function expectUninstalled(kept: Manifest) {
  for (const object of [...crds, role(NAME), binding(NAME)]) await gone(object);
  // The garbage collector's part. These policies would refuse the next install, which has another account.
  for (const kind of ['ValidatingAdmissionPolicyBinding', 'ValidatingAdmissionPolicy'])
    for (const each of await admin.list('admissionregistration.k8s.io/v1', kind)) {
      expect(each.metadata.ownerReferences).toHaveLength(1);
      await admin.delete(each);
    }
  expect((await admin.get(kept)).metadata.uid).toBe(kept.metadata.uid);
}

// In order: each route takes the cluster-wide names that the one before has given up.

test('kustomize installs a working operator, and uninstalling keeps its objects', async () => {
  await shell('kubectl apply -k config/default');
  const operator = await startPod(HOME);
  const quota = await rollOut('by-kustomize');
  await admin.get(manifest('coordination.k8s.io/v1', 'Lease', `${HOME}/b0b2f089.redhat.io`));

  const metrics = await operator.metrics();
  const alerts = readFileSync(repoPath('config/monitoring/prometheusrule.yaml'), 'utf8');
  for (const name of alerts.match(/nco_\w+/g) as string[]) expect(metrics).toContain(`# TYPE ${name} `);

  await shell('kubectl delete -f crds/ --timeout=60s');
  expect(await operator.stop()).toBe(0);
  await shell(`kubectl delete -k config/default -l app.kubernetes.io/name=${NAME}`);
  await expectUninstalled(quota);
  await gone(manifest('apps/v1', 'Deployment', `${HOME}/${NAME}`));
  expect(await admin.get(namespace(HOME))).toMatchObject({ status: { phase: 'Active' } });
});

test('the chart installs a working operator; removed first, it leaves finalizers that a patch clears', async () => {
  await shell('helm install nco config/helm --namespace helm --create-namespace');
  const operator = await startPod('helm');
  const quota = await rollOut('by-helm');

  await operator.stop();
  await shell('helm uninstall nco --namespace helm');
  await shell('kubectl delete -f crds/ --wait=false');
  await eventually(async () => expect((await admin.get(config)).metadata.deletionTimestamp).toBeDefined());
  await shell('kubectl patch namespaceconfig/quota-sizes --type=merge -p {"metadata":{"finalizers":null}}');
  await expectUninstalled(quota);
});

test('the chart runs, prunes and uninstalls under the role that nco rbac prints', async () => {
  const file = join(cluster.directory, 'role.yaml');
  writeFileSync(file, await run(process.execPath, ['dist/nco.js', 'rbac', '-f', TEMPLATE]));
  await shell(`helm install nco config/helm --namespace narrow --create-namespace --set-file rbac.role=${file}`);
  expect((await admin.get(role(NAME))).rules).toEqual(readManifests(file)[0]?.rules);

  const since = audit.mark();
  await startPod('narrow');
  const quota = await rollOut('by-narrow-role');
  const pruned = await rollOut('unselected');
  await admin.patch(namespace('unselected'), { metadata: { labels: { 'quota-size': null } } });
  await gone(pruned);
  await shell('kubectl delete -f crds/ --timeout=60s');
  expect(audit.requests({ since, code: 403 })).toEqual([]);

  await shell('helm uninstall nco --namespace narrow');
  await expectUninstalled(quota);
});

test("the bundle's permissions and Deployment, laid out as OLM would, work in the target namespaces", async () => {
  const bundled = readManifests(repoPath('config/bundle/manifests'));
  const csv = bundled.find(({ kind }) => kind === 'ClusterServiceVersion') as Manifest;
  const { clusterPermissions, permissions, deployments } = csv.spec.install.spec;
  const account = serviceAccount(`olm/${permissions[0].serviceAccountName}`);
  const grant = (path: string, rules: object[]) => [role(path, rules), binding(path, role(path), account)];
  await admin.applyAll(
    namespace('olm'),
    ...bundled.filter(({ kind }) => kind === 'CustomResourceDefinition'),
    { ...bundled.find(({ kind }) => kind === 'Service'), metadata: { name: 'metrics', namespace: 'olm' } } as Manifest,
    account,
    ...grant('from-csv', clusterPermissions[0].rules),
    ...grant('olm/from-csv', permissions[0].rules),
    manifest('apps/v1', 'Deployment', `olm/${deployments[0].name}`, { spec: deployments[0].spec }),
    namespace('not-targeted', { 'quota-size': 'small' }),
  );

  const template = { metadata: { annotations: { 'olm.targetNamespaces': 'by-olm,olm' } } };
  await admin.patch(manifest('apps/v1', 'Deployment', `olm/${NAME}`), { spec: { template } });
  await startPod('olm');
  await rollOut('by-olm');
  expect(await ready(config)).toMatchObject({ sources: 1, objects: 2 });
});

test('the npm package holds only what it needs, and works outside the checkout with no node_modules', async () => {
  const { directory } = cluster;
  const packed = await run('npm', ['pack', '--json', '--ignore-scripts', `--pack-destination=${directory}`]);
  const [{ filename, files }] = JSON.parse(packed);
  const needed = /^(package\.json|README\.md|LICENSE|(crds|templates)\/.*\.yaml|dist\/.*)$/;
  expect(files.filter(({ path }) => !needed.test(path))).toEqual([]);

  await run('tar', ['-xzf', filename], directory);
  const unpacked = (path: string) => join(directory, 'package', path);
  const notices = readFileSync(unpacked('dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const library of ['@kubernetes/client-node', 'nunjucks', 'pino', 'yaml']) {
    expect(notices).toContain(readFileSync(repoPath('node_modules', library, 'LICENSE'), 'utf8').trim());
  }

  // Nunjucks, because it runs in a process of its own, which has to be found.
  const command = unpacked(JSON.parse(readFileSync(unpacked('package.json'), 'utf8')).bin.nco);
  writeFileSync(join(directory, 'group.json'), JSON.stringify(group('web', { environments: 'true' })));
  const inputs = ['-f', repoPath('templates/team-environments.yaml'), '-f', 'group.json'];
  expect(await run(command, ['render', ...inputs], directory)).toContain('name: web-prod');

  await admin.applyAll(...readManifests(unpacked('crds')), namespace('by-npm', { 'quota-size': 'small' }), config);
  await cluster.startOperator({ command });
  await cluster.present(manifest('v1', 'ResourceQuota', 'by-npm/quota-size'));
});
