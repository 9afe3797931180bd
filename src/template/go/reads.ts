import { Flow, type Places } from '../reads/flow.ts';
import type { LookupReads } from '../reads/reads.ts';
import type { Body, Command, Node, Operand, Pipeline, Tree } from './syntax/ast.ts';
import { toUnicode } from './values/bytes.ts';
import { isStr, textOf } from './values/str.ts';

interface Argument {
  readonly places: Places;
  /** When it is a string that the template spells out. */
  readonly text?: string | undefined;
}

/** What the template can read of the objects that it looks up. Nothing when there is no telling. */
export function readsOfGo({ body, definitions }: Tree): LookupReads | undefined {
  return Flow.readsOf((flow) => {
    new Walk(flow, '').body(body, []);
    for (const [name, defined] of definitions) {
      const scope = scopeOf(toUnicode(name));
      new Walk(flow, scope).body(defined, flow.read(`${scope}0`));
    }
  });
}

/** A variable is named by its template and its slot. The dot of a call is slot 0. */
function scopeOf(template: string): string {
  return `${template}$`;
}

class Walk {
  private readonly flow: Flow;
  private readonly scope: string;

  constructor(flow: Flow, scope: string) {
    this.flow = flow;
    this.scope = scope;
  }

  body(body: Body, dot: Places): void {
    for (const node of body) this.node(node, dot);
  }

  private node(node: Node, dot: Places): void {
    if (node.kind === 'action') {
      const value = this.pipeline(node.pipeline, dot);
      if (node.pipeline.targets.length === 0) this.flow.consume(value);
    } else if (node.kind === 'template' && node.pipeline) {
      this.flow.assign(`${scopeOf(toUnicode(node.name))}0`, this.pipeline(node.pipeline, dot));
    } else if (node.kind === 'range') {
      const item = this.flow.child(this.pipeline({ ...node.over, targets: [] }, dot));
      for (const slot of node.over.targets.slice(-1)) this.flow.assign(this.scope + slot, item);
      this.body(node.body, item);
    } else if (node.kind === 'if' || node.kind === 'with') {
      for (const { condition, body } of node.branches) {
        const value = this.pipeline(condition, dot);
        this.body(body, node.kind === 'with' ? value : dot);
      }
    }
    if ('otherwise' in node) this.body(node.otherwise, dot);
  }

  private pipeline({ commands, targets }: Pipeline, dot: Places): Places {
    let piped: Argument[] = [];
    for (const command of commands) piped = [this.command(command, dot, piped)];
    const places = piped[0]?.places ?? [];
    for (const slot of targets) this.flow.assign(this.scope + slot, places);
    return places;
  }

  private command({ head, args }: Command, dot: Places, piped: readonly Argument[]): Argument {
    const given = [...args.map((arg) => this.operand(arg, dot)), ...piped];
    if (head.kind === 'function') return { places: this.call(head.name, given) };
    this.flow.consume(placesOf(given));
    return this.operand(head, dot);
  }

  private operand(operand: Operand, dot: Places): Argument {
    switch (operand.kind) {
      case 'constant':
        return { places: [], text: isStr(operand.value) ? toUnicode(textOf(operand.value)) : undefined };
      case 'dot':
        return { places: dot };
      case 'variable':
        return { places: this.flow.read(this.scope + operand.slot) };
      case 'function':
        return { places: this.call(operand.name, []) };
      case 'group':
        return { places: this.pipeline(operand.pipeline, dot) };
      case 'fields':
        return { places: this.descend(this.operand(operand.of, dot).places, operand.names.map(toUnicode)) };
    }
  }

  private descend(from: Places, keys: readonly (string | undefined)[]): Places {
    return keys.reduce((places: Places, key) => this.flow.child(places, key), from);
  }

  /** A function that is not named here may read all of its arguments. */
  private call(name: string, args: readonly Argument[]): Places {
    const { flow } = this;
    const [first = { places: [] }, ...others] = args;
    const keysIn = (keys: readonly Argument[]): (string | undefined)[] => {
      flow.consume(placesOf(keys));
      return keys.map(({ text }) => text);
    };
    switch (name) {
      case 'lookup':
      case 'mustLookup':
        return flow.lookup(keysIn(args)[1]);
      case 'lookupAll':
        return flow.lookupAll(keysIn(args)[1]);
      case 'index':
      case 'get':
        return this.descend(first.places, keysIn(others));
      case 'dig':
        return [...placesOf(args.slice(-2, -1)), ...this.descend(placesOf(args.slice(-1)), keysIn(args.slice(0, -2)))];
      case 'first':
      case 'last':
        return flow.child(first.places);
      case 'hasKey':
      case 'len':
      case 'keys':
        for (const map of name === 'keys' ? args : [first])
          flow.child(map.places, name === 'hasKey' ? keysIn(others)[0] : undefined);
        return [];
      case 'not':
      case 'empty':
        return [];
      case 'and':
      case 'or':
      case 'default':
      case 'coalesce':
      case 'ternary':
      case 'required':
        return placesOf(args);
      case 'include':
        flow.assign(`${scopeOf(first.text ?? flow.giveUp())}0`, placesOf(others));
        return [];
      default:
        return name === 'tpl' || /lookup/i.test(name) ? flow.giveUp() : flow.consume(placesOf(args));
    }
  }
}

function placesOf(args: readonly Argument[]): Places {
  return args.flatMap(({ places }) => places);
}
