import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Cluster } from '../../support/cluster.ts';
import { manifest, namespace, readManifests } from '../../support/manifests.ts';
import { snippet } from '../../support/manual.ts';
import { reservePort } from '../../support/ports.ts';
import { shell } from '../../support/shell.ts';
import { givenProgram } from './given-programs.ts';
import { OPERATOR_VERIFY, OPM } from './go-programs.ts';
import { startProgram } from './programs.ts';

export const OLM_API = 'operators.coreos.com/v1alpha1';
export const MARKETPLACE = 'openshift-marketplace';

/** The last commit at version 0.1.0. */
const FIRST_RELEASE = 'ac3e370';

export async function startOlm(cluster: Cluster): Promise<void> {
  const { admin } = cluster;
  await admin.applyAll(namespace(MARKETPLACE), ...readManifests(join(OPERATOR_VERIFY.source, 'crds')));
  await admin.apply(manifest('operators.coreos.com/v1', 'OLMConfig', 'cluster'));
  const olm = [givenProgram('NCO_TEST_OLM'), '--writePackageServerStatusName='];
  await startProgram(cluster, { name: 'olm', command: olm, port: 8080 });
  // It wants port 8080 too, and carries on without.
  const catalog = [givenProgram('NCO_TEST_OLM_CATALOG'), `--namespace=${MARKETPLACE}`, '--writeStatusName='];
  await startProgram(cluster, { name: 'catalog', command: catalog, port: 8080 });
}

/** Makes a catalog by the manual's commands and serves it. With a folder for the bundle's image, none is pulled. */
async function serve(cluster: Cluster, name: string, cwd: string): Promise<void> {
  const env = { BUNDLE: './config/bundle' };
  await shell(cluster, snippet('docs/guides/install.md', 'opm render'), { cwd, env, programs: [OPM.binary] });
  const { port } = await reservePort();
  const command = [
    OPM.binary,
    'serve',
    join(cwd, 'my-catalog'),
    `--port=${port}`,
    '--pprof-addr=',
    '-t',
    join(cwd, 'end'),
  ];
  await startProgram(cluster, { name: `catalog-${name}`, command, port });
  const spec = { sourceType: 'grpc', address: `127.0.0.1:${port}` };
  await cluster.admin.apply(manifest(OLM_API, 'CatalogSource', `${MARKETPLACE}/${name}`, { spec }));
}

const scratch = ({ directory }: Cluster): string => mkdtempSync(join(directory, 'catalog-'));

export async function serveThisRelease(cluster: Cluster, name: string): Promise<void> {
  const cwd = scratch(cluster);
  await shell(cluster, `cp -r config ${cwd}`);
  await serve(cluster, name, cwd);
}

/** Gives the folder of the first release's `config/`, with a catalog in which its bundle has these names. */
async function firstRelease(cluster: Cluster, packageName: string, version: string): Promise<string> {
  const cwd = scratch(cluster);
  await shell(cluster, `git archive ${FIRST_RELEASE} config/bundle | tar -xC ${cwd}`);
  const channel = { package: packageName, name: 'alpha', entries: [{ name: `${packageName}.v${version}` }] };
  mkdirSync(join(cwd, 'config/catalog'));
  const entries = [
    { schema: 'olm.package', name: packageName, defaultChannel: 'alpha' },
    { schema: 'olm.channel', ...channel },
  ];
  writeFileSync(join(cwd, 'config/catalog/channels.json'), entries.map((entry) => JSON.stringify(entry)).join('\n'));
  return cwd;
}

export async function serveFirstRelease(cluster: Cluster, name: string): Promise<void> {
  await serve(cluster, name, await firstRelease(cluster, 'namespace-config-operator', '0.1.0'));
}

/** Upstream's own bundle is in no package registry. This one has its package, version and CRD names, which OLM goes by. */
export async function serveUpstreamStandIn(cluster: Cluster, name: string): Promise<void> {
  const cwd = await firstRelease(cluster, 'namespace-configuration-operator', '1.2.6');
  const rename = 's/namespace-config-operator/namespace-configuration-operator/g; s/0\\.1\\.0/1.2.6/g';
  await shell(cluster, `sed -i '${rename}' config/bundle/*/*.yaml`, { cwd });
  await serve(cluster, name, cwd);
}
