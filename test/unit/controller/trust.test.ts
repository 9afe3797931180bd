import { expect, test } from 'vitest';
import { TrustStore } from '../../../src/controller/store/trust.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { World } from './world.ts';

/** Both arguments are lists of `namespace/plural`. Gives the kinds that are noted, and the lists that were asked for. */
async function begin(allowed, marked) {
  const [kinds, lists] = [[], []];
  const json = async ({ body }) => {
    const { namespace, resource } = body.spec.resourceAttributes;
    return { status: { allowed: allowed.includes(`${namespace}/${resource}`) } };
  };
  const list = async ({ plural }, { namespace }, each) => {
    const place = `${namespace}/${plural}`;
    lists.push(place);
    if (!allowed.includes(place)) throw new ApiError(403, {});
    if (marked.includes(place)) each({});
  };
  const store = { documents: () => ({ put: async (_, { type }) => kinds.push(type.kind) }) };
  await new TrustStore(store, new World().model.seals).begin([], { client: { json, list }, namespaces: ['a', 'b'] });
  return { kinds, lists };
}

test.each(['a', 'b'])('a kind of access that may be listed only in %s is neither listed nor noted', async (only) => {
  const roles = [`${only}/roles`];
  expect(await begin(roles, roles)).toEqual({ kinds: ['Namespace'], lists: [] });
});

test.each([
  [['a/roles'], ['Namespace', 'Role']],
  [['b/roles'], ['Namespace', 'Role']],
  [[], ['Namespace']],
])('with the right in every watched namespace, marked objects in %j note %j', async (marked, kinds) => {
  expect((await begin(['a/roles', 'b/roles', 'a/secrets'], marked)).kinds).toEqual(kinds);
});
