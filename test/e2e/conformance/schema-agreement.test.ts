import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { kubernetesSchemas, readOpenApi, SCHEMAS_FILE } from '../../../scripts/kubernetes-schemas.ts';
import { plainTypeError } from '../../../src/kube/server-wording.ts';
import { useCluster } from '../../support/cluster.ts';
import { crd, manifest, namespace, namespaceConfig, serviceAccount, withMetadata } from '../../support/manifests.ts';
import { IS_PINNED_RELEASE } from '../../support/releases.ts';
import { repoPath } from '../../support/repo.ts';
import { generate, mutate, randomOf, VALID, WIDGET_SCHEMA } from './schemas/samples.ts';

const ROUNDS = Number(process.env.NCO_SCHEMA_ROUNDS ?? 2);
const WIDGETS = crd('example.com', 'Widget', WIDGET_SCHEMA);

const { admin } = await useCluster({ controllers: [], crds: false, userApi: false, audit: false });
await admin.applyAll(WIDGETS, namespace('space'), serviceAccount('space/default'));

/** What `nco render` and the server's strict dry run say of each object. Either is empty when it finds no fault. */
async function verdicts(objects) {
  const [ours, theirs] = await Promise.all([complaintsOfRender(objects), Promise.all(objects.map(refusalOfServer))]);
  return objects.map((object, index) => ({ object, nco: ours[index], server: theirs[index] }));
}

async function complaintsOfRender(objects) {
  // Audit templates do not conflict over a name.
  const templates = objects.map((object) => ({ mode: 'Audit', objectTemplate: JSON.stringify(object) }));
  const command = spawn(process.execPath, [repoPath('dist/nco.js'), 'render', '-f', '-', '-o', 'json'], { env: {} });
  command.stdin.end(JSON.stringify([namespaceConfig('c', {}, templates), namespace('source'), WIDGETS]));
  const [stdout, stderr] = await Promise.all([text(command.stdout), text(command.stderr)]);
  expect(stdout, stderr).toContain('"kind": "List"');
  const complaints = objects.map(() => '');
  for (const [line, index] of stderr.matchAll(/^.*?: template (\d+),.*$/gm)) complaints[index] += `${line}\n`;
  return complaints;
}

async function refusalOfServer(object) {
  const path = `${await admin.pathOf(object)}?dryRun=All&fieldValidation=Strict&fieldManager=test`;
  return admin.request('PATCH', path, object, 'application/apply-patch+yaml').then(
    () => '',
    ({ message }) => JSON.parse(message.slice(message.indexOf(' {'))).message,
  );
}

const isTypeError = (message) => plainTypeError(message) !== undefined || /in body must be of type/.test(message);

const testOnPinned = test.runIf(IS_PINNED_RELEASE);

testOnPinned('the built-in schemas are those of this server; if not, run "npm run generate:kubernetes"', async () => {
  expect(readFileSync(repoPath(SCHEMAS_FILE), 'utf8')).toBe(await kubernetesSchemas(admin));
});

testOnPinned('nco warns of the types that the server refuses, in every kind and its mutants', async () => {
  const schemas = await readOpenApi(admin);
  const { kinds } = JSON.parse(readFileSync(repoPath(SCHEMAS_FILE), 'utf8'));
  const types = Object.values(schemas).flatMap((schema) =>
    (schema['x-kubernetes-group-version-kind'] ?? [])
      // A ComponentStatus cannot be written.
      .filter(({ kind }) => kind in kinds && kind !== 'ComponentStatus')
      .map(({ group, version, kind }) => ({ apiVersion: group ? `${group}/${version}` : version, kind, schema })),
  );
  const widgets = Array(8).fill({ apiVersion: 'example.com/v1', kind: 'Widget', schema: WIDGET_SCHEMA });
  for (let seed = 1; seed <= ROUNDS; seed++) {
    const random = randomOf(seed);
    const sound = [...types, ...widgets].map(({ apiVersion, kind, schema }) => ({
      ...generate(schema, schemas, random),
      ...manifest(apiVersion, kind, 'space/sample'),
    }));
    const results = await verdicts([...sound, ...[...sound, ...sound].map((object) => mutate(object, random))]);
    expect(results.slice(0, sound.length).filter(({ nco }) => nco)).toEqual([]);

    // Most of these objects break some other rule too, so only a type error bears out a warning of a type.
    const isBorneOut = ({ nco, server }) => isTypeError(server) || (server && /must be one of|the key of/.test(nco));
    expect(results.filter((result) => result.nco && !isBorneOut(result))).toEqual([]);
    const refused = results.filter(({ server }) => isTypeError(server));
    expect(refused.filter(({ nco }) => nco).length / refused.length).toBeGreaterThan(0.9);
  }
});

test('a valid object draws no complaint, and a mutant of it only if the server refuses it', async () => {
  const random = randomOf(1);
  const mutants = VALID.flatMap((object) => Array.from({ length: 3 * ROUNDS }, () => mutate(object, random)));
  const results = await verdicts([...VALID, ...mutants]);
  expect(results.slice(0, VALID.length).filter(({ nco, server }) => nco || server)).toEqual([]);
  expect(results.filter(({ nco, server }) => nco && !server)).toEqual([]);
  expect(results.filter(({ nco }) => nco).length).toBeGreaterThan(mutants.length / 2);
});

test('a name is an error only if the server refuses it', async () => {
  const names = ['Upper', 'a b', 'a.b', 'a:b', 'a-', 'a%b', '1a', ...[53, 64, 254].map((size) => 'a'.repeat(size))];
  const results = await verdicts(VALID.flatMap((object) => names.map((name) => withMetadata(object, { name }))));
  expect(results.filter(({ nco, server }) => nco && !(nco.startsWith('error') && /name/i.test(server)))).toEqual([]);
  // Newer servers let a Service's name start with a digit, and a Job's name is limited through a label.
  const missed = results.filter(({ nco, server }) => server && !nco).map(({ object }) => object.kind);
  expect(missed).toEqual(['Service', 'Job']);
});

test('a label, an annotation or a data key is an error exactly if the server refuses it', async () => {
  const texts = ['', 'A_b.c', 'a b', '-a', 'é', 'a/b', 'A/b', 'a/b/c', '.', '..a', '.a', 'a\n', 'a'.repeat(64)];
  const objects = texts.flatMap((text) =>
    [
      { metadata: { labels: { [text]: 'a' } } },
      { metadata: { labels: { a: text } } },
      { metadata: { annotations: { [text]: 'a' } } },
      { data: { [text]: 'a' } },
    ].map((fields) => manifest('v1', 'ConfigMap', 'space/keys', fields)),
  );
  const results = await verdicts(objects);
  expect(results.filter(({ nco, server }) => nco.startsWith('error') !== Boolean(server))).toEqual([]);
});
