import { isObject, type Json, type JsonObject } from '../../api/object.ts';

export type Scalar = 'string' | 'integer' | 'number' | 'boolean' | 'quantity' | 'intOrString' | 'base64';

/** What the checks need of an OpenAPI schema. */
export type Shape =
  | Scalar
  | 'any'
  | { readonly named: string }
  | { readonly oneOf: readonly Json[] }
  | { readonly list: Shape }
  | MapShape;

export interface MapShape {
  readonly fields?: Readonly<Record<string, Shape>>;
  /** The shape under any other key. When absent, other keys are unknown fields. */
  readonly rest?: Shape;
}

export type NamedShapes = Readonly<Record<string, Shape>>;

/** A CRD leaves these out, both of its own objects and of embedded ones. */
const OBJECT_FIELDS: NamedShapes = { apiVersion: 'string', kind: 'string', metadata: { named: 'meta.v1.ObjectMeta' } };

/** Whatever it does not understand is `any`, so a malformed schema raises no false alarm. */
export function shapeOf(schema: Json | undefined, resolve: (ref: string) => Shape = () => 'any'): Shape {
  if (!isObject(schema)) return 'any';
  const { $ref, allOf, type, format } = schema;
  if (typeof $ref === 'string') return resolve($ref);
  if (schema['x-kubernetes-int-or-string'] || format === 'int-or-string') return 'intOrString';
  // Below such a field, an apply lets unknown fields pass at any depth.
  if (schema['x-kubernetes-preserve-unknown-fields']) return type === 'object' ? { rest: 'any' } : 'any';
  if (type === undefined && Array.isArray(allOf)) return shapeOf(allOf[0], resolve);
  if (type === 'object') return mapShapeOf(schema, resolve);
  if (type === 'array') return { list: shapeOf(schema.items, resolve) };
  return scalarShapeOf(schema);
}

function scalarShapeOf({ type, format, enum: oneOf }: JsonObject): Shape {
  if (type === 'string' && Array.isArray(oneOf)) return { oneOf };
  if (type === 'string') return format === 'byte' ? 'base64' : type;
  return type === 'integer' || type === 'number' || type === 'boolean' ? type : 'any';
}

/** For the schema of one version in a CRD. */
export function customShapeOf(schema: Json | undefined): Shape {
  return isObject(schema) ? shapeOf({ ...schema, 'x-kubernetes-embedded-resource': true }) : 'any';
}

function mapShapeOf(schema: JsonObject, resolve: (ref: string) => Shape): MapShape {
  const { properties, additionalProperties } = schema;
  const declared = Object.entries(isObject(properties) ? properties : {});
  const fields = {
    ...Object.fromEntries(declared.map(([name, field]) => [name, shapeOf(field, resolve)])),
    ...(schema['x-kubernetes-embedded-resource'] ? OBJECT_FIELDS : {}),
  };
  // An apply also takes any key where a schema declares none.
  const isOpen = additionalProperties || declared.length === 0;
  return {
    ...(Object.keys(fields).length > 0 && { fields }),
    ...(isOpen ? { rest: shapeOf(additionalProperties, resolve) } : {}),
  };
}
