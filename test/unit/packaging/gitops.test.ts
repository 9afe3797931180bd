import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { API_GROUP, API_VERSION, CONFIG_KIND_NAMES } from '../../../src/api/kinds.ts';
import { readManifests } from '../../support/manifests.ts';
import { snippet } from '../../support/manual.ts';
import { repoPath } from '../../support/repo.ts';

test("the manual's Flux Kustomization checks the health of every kind, and passes suspension and drift", () => {
  const documents = parseAllDocuments(snippet('docs/guides/gitops.md', 'healthCheckExprs'), { merge: true });
  const { healthCheckExprs } = documents[1].toJS().spec;
  const current = expect.stringMatching(/'Suspended', 'Drifted'/);
  expect(healthCheckExprs).toMatchObject(CONFIG_KIND_NAMES.map((kind) => ({ apiVersion: API_VERSION, kind, current })));
});

test('OpenShift GitOps gets the same health check as Argo CD, for every kind', () => {
  const [{ data }] = readManifests(repoPath('config/argocd/argocd-cm.yaml'));
  const [{ spec }] = readManifests(repoPath('config/argocd/openshift-gitops.yaml'));
  const checkOf = (kind: string) => data[`resource.customizations.health.${API_GROUP}_${kind}`];
  expect(checkOf('NamespaceConfig')).toContain('"Healthy"');
  expect(spec.resourceHealthChecks).toEqual(
    CONFIG_KIND_NAMES.map((kind) => ({ group: API_GROUP, kind, check: checkOf(kind) })),
  );
});
