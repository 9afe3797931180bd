import type { JsonObject } from '../src/api/object.ts';
import { KUBERNETES_KINDS } from '../src/commands/render/known-kinds.ts';
import { type Shape, shapeOf } from '../src/manifests/schema/shape.ts';
import type { Client } from '../test/support/client.ts';

export const SCHEMAS_FILE = 'src/manifests/schema/kubernetes-schemas.json';

type Schema = JsonObject & { 'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[] };

/** The text of the schemas file, from this server's OpenAPI documents. A line holds one kind or one shape. */
export async function kubernetesSchemas(client: Client): Promise<string> {
  const schemas = await readOpenApi(client);
  const kinds: Record<string, Record<string, string>> = {};
  const shapes: Record<string, Shape> = {};
  const resolve = (ref: string): Shape => {
    const name = ref.replace('#/components/schemas/', '');
    const schema = schemas[name];
    if (name.endsWith('.Quantity')) return 'quantity';
    // Such a type decodes itself, and OpenAPI does not say what it takes.
    if (!schema?.properties) return schema?.type === 'object' ? 'any' : shapeOf(schema);
    const named = shortName(name);
    if (!shapes[named]) {
      // A type may contain itself.
      shapes[named] = 'any';
      shapes[named] = shapeOf(schema, resolve);
    }
    return { named };
  };
  for (const [name, schema] of Object.entries(schemas)) {
    for (const { group, version, kind } of schema['x-kubernetes-group-version-kind'] ?? []) {
      if (!isListable(group, kind)) continue;
      kinds[kind] = { ...kinds[kind], [group ? `${group}/${version}` : version]: shortName(name) };
      resolve(name);
    }
  }
  return `{"kinds":${onePerLine(kinds)},"shapes":${onePerLine(shapes)}}\n`;
}

export async function readOpenApi(client: Client): Promise<Record<string, Schema>> {
  const index: { paths: object } = JSON.parse(await client.request<string>('GET', '/openapi/v3'));
  const paths = Object.keys(index.paths).filter((path) => /^(api|apis\/[^/]+)\/v\d+$/.test(path));
  const documents = paths
    .sort()
    .map((path) => client.request<{ components: { schemas: object } }>('GET', `/openapi/v3/${path}`));
  return Object.assign({}, ...(await Promise.all(documents)).map(({ components }) => components.schemas));
}

function isListable(group: string, kind: string): boolean {
  return Object.values(KUBERNETES_KINDS[group] ?? {}).some((names) => names.split(' ').includes(kind));
}

/** Such as `core.v1.Pod`. */
function shortName(name: string): string {
  return name.split('.').slice(-3).join('.');
}

function onePerLine(map: Readonly<Record<string, unknown>>): string {
  const lines = Object.keys(map)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${JSON.stringify(map[key])}`);
  return `{\n${lines.join(',\n')}\n}`;
}
