import { describe, expect, test } from 'vitest';
import { deployment, manifest, readManifests } from '../../support/manifests.ts';
import { repoPath } from '../../support/repo.ts';
import { useEngine } from './rendering.ts';

const { compile } = useEngine('Go');
const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

/** Renders the config's first template. Each lookup has to wait, as after a start of the operator. */
function render(name: string, object, lookup) {
  const [{ spec }] = readManifests(repoPath(`templates/${name}.yaml`));
  const template = compile(spec.templates[0].objectTemplate, spec.definitions);
  return template.render({ kind: 'Object', object }, async (query) => lookup(query));
}

describe.for(['Secret', 'ConfigMap'])('sharing a %s', (kind) => {
  async function recipients(names: string, data = {}) {
    const original = manifest('v1', kind, 'owner/db', { data, metadata: { annotations: { 'share/with': names } } });
    const consenting = ({ name }) => (name === 'share-consent' ? { data: { owner: '*' } } : {});
    const { failure, objects } = await render(`share-${kind.toLowerCase()}s`, original, consenting);
    expect(failure).toBeUndefined();
    return objects.map(({ metadata }) => metadata.namespace);
  }

  test('reaches 100 namespaces with the longest names', async () => {
    const names = times(100, (i) => String(i).padEnd(63, 'x'));
    expect(await recipients(names.join(', '))).toEqual(names);
  });

  test('drops a name that the limit cuts short, and keeps one that ends at it', async () => {
    const endingAt = (bytes: number, last: string) => `first,${`,${last}`.padStart(bytes - 6, '_')}`;
    expect(await recipients(`${endingAt(6500, 'team')}-blue`)).toEqual(['first']);
    expect(await recipients(`${endingAt(6500, 'team')},more`)).toEqual(['first', 'team']);
  });

  test('makes no copy of an original that is too large to print', async () => {
    expect(await recipients('first', { text: '\u0001'.repeat(800_000) })).toEqual([]);
  });
});

describe('restart-on-secret-change', () => {
  const using = (variables: number, secrets: number, data = {}, resourceVersion = '1') => {
    const env = times(variables, (i) => ({ name: `V${i}`, valueFrom: { secretKeyRef: { name: `s${i % secrets}` } } }));
    const found = { metadata: { uid: 'a', resourceVersion }, data };
    return render('restart-on-secret-change', deployment('shop/web', {}, { env }), () => found);
  };

  test('takes a Deployment at its limits, and rejects one past them', async () => {
    expect((await using(499, 50)).failure).toBeUndefined();
    for (const { failure } of [await using(51, 51), await using(20_000, 1)]) expect(failure?.cause).toBe('rejected');
  });

  test('follows Secrets that are too large to print by their version', async () => {
    const data = { key: 'YWFh'.repeat(340_000) };
    const [first, second] = [await using(4, 4, data), await using(4, 4, data, '2')];
    expect(first.failure).toBeUndefined();
    expect(second.objects).not.toEqual(first.objects);
  });
});
