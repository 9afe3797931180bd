import { isObject, type Json, type JsonObject, own } from '../../api/object.ts';
import { describePath, type ManifestPath } from '../../template/output/manifest-error.ts';
import type { Finding } from './finding.ts';
import { SCALARS } from './scalars.ts';
import type { MapShape, NamedShapes, Shape } from './shape.ts';
import { suggestion } from './suggest.ts';

type Resolved = Exclude<Shape, { named: string }>;

/** Finds the unknown and the wrongly typed fields of a manifest. */
export class FieldCheck {
  private readonly shapes: NamedShapes;

  constructor(shapes: NamedShapes) {
    this.shapes = shapes;
  }

  findings(value: Json | undefined, given: Shape, path: ManifestPath = [], parent?: MapShape): Finding[] {
    const shape = this.resolve(given);
    if (shape === 'any' || value === null || value === undefined) return [];
    if (typeof shape === 'string') {
      const problem = SCALARS[shape](value);
      return problem ? [mustBe(path, problem)] : [];
    }
    if ('oneOf' in shape) return choiceFindings(value, shape.oneOf, path);
    if ('list' in shape) {
      if (!Array.isArray(value)) return [mustBe(path, 'a list; start each item with "- "')];
      return value.flatMap((item, index) => this.findings(item, shape.list, [...path, index], parent));
    }
    return isObject(value) ? this.mapFindings(value, shape, path, parent) : [mustBe(path, 'a map')];
  }

  private mapFindings(map: JsonObject, shape: MapShape, path: ManifestPath, parent: MapShape | undefined): Finding[] {
    return Object.entries(map).flatMap(([key, value]) => {
      const at = [...path, key];
      const field = own(shape.fields, key) ?? shape.rest;
      if (field) return this.findings(value, field, at, shape);
      return [{ path: at, message: `unknown field ${describePath(at)}${this.advice(key, shape, path, parent)}` }];
    });
  }

  /** A key is either indented wrongly by a level, or misspelt. */
  private advice(key: string, { fields = {} }: MapShape, path: ManifestPath, parent: MapShape | undefined): string {
    if (own(parent?.fields, key)) return '; it belongs one level up';
    const names = Object.keys(fields);
    const homes = names.filter((name) => name !== 'status' && this.hasField(own(fields, name), key));
    if (homes.length === 1) return `; it belongs under ${describePath([...path, ...homes])}`;
    const meant = suggestion(key, names);
    return meant ? `; did you mean ${meant}?` : '';
  }

  private hasField(given: Shape | undefined, key: string): boolean {
    const shape = this.resolve(given ?? 'any');
    if (typeof shape === 'string' || 'oneOf' in shape) return false;
    return 'list' in shape ? this.hasField(shape.list, key) : own(shape.fields, key) !== undefined;
  }

  private resolve(shape: Shape): Resolved {
    return typeof shape === 'object' && 'named' in shape ? this.resolve(this.shapes[shape.named] ?? 'any') : shape;
  }
}

function choiceFindings(value: Json, choices: readonly Json[], path: ManifestPath): Finding[] {
  const problem = SCALARS.string(value);
  if (problem) return [mustBe(path, problem)];
  // The server takes an empty string for the default, and discards the status of a new object.
  const isAccepted = choices.includes(value) || value === '' || path.includes('status');
  return isAccepted ? [] : [mustBe(path, `one of ${choices.filter(Boolean).join(', ')}`)];
}

function mustBe(path: ManifestPath, what: string): Finding {
  return { path, message: `${describePath(path)} must be ${what}` };
}
